"""What the user typed, out of all that a host sends as a prompt."""

import re

from gitmem.hosts.payload import between, without

_ADDED_BY_HOSTS = (
    *("hook_context", "session_context", "system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"),
    *("environment_context", "user_instructions", "local-command-caveat"),
)
_WRITTEN_BY_HOSTS = (
    *("<task-notification>", "<teammate-message", "<subagent_notification>", "<system_notification>", "<hook_prompt"),
    *("<local-command-", "<bash-", "<session_context>", "<turn_aborted>", "<skill>", "<user_shell_command>"),
    *("[Request interrupted by user", "Stop hook feedback:", "# AGENTS.md instructions for "),
)
# Slash commands that work the host and ask nothing of the agent.
_HOUSEKEEPING = frozenset(
    """add-dir agents clear compact config context copy cost doctor effort exit export fast help hooks ide login logout
    mcp memory model permissions plugin plugins quit release-notes reload-plugins remote-env rename resume rewind
    sandbox skills stats status tasks terminal-setup theme todos upgrade usage vim""".split()
)
_CODEX_CONTEXT = (
    "# Context from my IDE setup",
    "# Files mentioned by the user",
    "# Selected text",
    "# Review findings",
)
_CODEX_REQUEST = r"(?m)^#+ My request(?: for Codex)?:"
_GEMINI_FILES = "--- Content from referenced files ---"


def typed(prompt: str) -> str:
    """Empty if the host wrote all of it."""
    text = without(prompt, *_ADDED_BY_HOSTS).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        return _slash_command(text)
    if text.startswith(_CODEX_CONTEXT):
        text = re.split(_CODEX_REQUEST, text)[-1]
    elif text.startswith("<") and text.endswith(">"):  # Cursor and VS Code put it among their own elements.
        text = between(text, "user_query") or between(text, "userRequest") or text
    text = text.partition(_GEMINI_FILES)[0].strip()
    return "" if text.startswith(_WRITTEN_BY_HOSTS) else text


def _slash_command(text: str) -> str:
    """As the prompt hook gives it: `/name arguments`."""
    name = between(text, "command-name").removeprefix("/")
    return f"/{name} {between(text, 'command-args')}".strip() if name and name not in _HOUSEKEEPING else ""
