"""Running the program that reads past sessions. What it reads is untrusted, so it gets no tools."""

import json
import re
import shlex
import shutil

from gitmem import hosts, lifecycle
from gitmem.errors import GitmemError
from gitmem.store import drafts
from gitmem.store.memories import Memories
from gitmem.text import one_line

TIMEOUT_SECONDS = 300
# Neither leaves a transcript for `import` to find.
PRESETS = {
    "claude": 'claude -p --tools "" --strict-mcp-config --no-session-persistence',
    "codex": "codex exec --skip-git-repo-check --ephemeral --sandbox read-only -c web_search=disabled",
}
_CODEX_TOOLS = re.compile(
    r"(?m)^(shell_tool|unified_exec|js_repl|apps|plugins|browser_use|computer_use|image_generation|view_image"
    r"|multi_agent\w*|tool_suggest|memories) .*\btrue$"
)


def chosen(memories: Memories) -> str:
    """The `extractor` setting, or else an agent program that is installed. Empty if there is neither."""
    installed = (name for name in PRESETS if shutil.which(name, path=memories.caller.env.get("PATH")))
    return memories.settings.extractor or next(installed, "")


def command_of(extractor: str) -> str:
    """The shell command that a name such as `claude` stands for."""
    name, _, model = extractor.partition(":")
    if name == "ollama" and model:
        return f"ollama run --nowordwrap {shlex.quote(model)}"  # It would break lines even when writing to a file.
    return PRESETS.get(extractor, extractor)


def ask(memories: Memories, extractor: str, question: str) -> str:
    command = command_of(extractor)
    if extractor == "codex":
        command = f"{command} {_codex_without_tools(memories)} -"
    return _run(memories, command, question)


def _codex_without_tools(memories: Memories) -> str:
    """Codex has no one switch for this, and refuses the name of a feature or server that it does not have."""
    features = _CODEX_TOOLS.findall(_run(memories, "codex features list"))
    switches = " ".join(f"--disable {name}" for name in features)
    try:
        servers = [server["name"] for server in json.loads(_run(memories, f"codex {switches} mcp list --json"))]
    except (ValueError, TypeError, KeyError):
        raise GitmemError("Codex did not list its MCP servers, so they cannot be turned off; update Codex.") from None
    return " ".join([switches, *(f"-c {shlex.quote(f'mcp_servers.{name}.enabled=false')}" for name in servers)])


def _run(memories: Memories, command: str, given: str = "") -> str:
    # The child is a session of its own, and none of our hooks may take it for work to remember.
    markers = {hosts.ANY_AGENT, *(name for names in hosts.MARKERS.values() for name in names)}
    env = {name: value for name, value in memories.caller.env.items() if name not in markers}
    env |= {"GITMEM_HOOKS_DISABLED": "1", "GITMEM_HOME": str(memories.home.path)}
    outcome = lifecycle.run(command, given, TIMEOUT_SECONDS, memories.home, env)
    if outcome.failure:
        cause = one_line(drafts.scrub(outcome.failure)[-200:], 200)
        raise GitmemError(f"The extractor failed ({cause}); make it work in a terminal, or choose another.")
    return outcome.output
