"""What the user typed, out of all that a host sends as a prompt."""

import re

from gitmem.hosts.payload import between, without

_ADDED_BY_HOSTS = (
    *("hook_context", "session_context", "system-reminder", "ide_opened_file", "ide_selection", "ide_diagnostics"),
    *("environment_context", "user_instructions", "local-command-caveat", "user-prompt-submit-hook"),
)
_WRITTEN_BY_HOSTS = (
    *("<task-notification>", "<teammate-message", "<subagent_notification>", "<system_notification>", "<hook_prompt"),
    *("<local-command-", "<bash-", "<session_context>", "<turn_aborted>", "<skill>", "<user_shell_command>"),
    *("[Request interrupted by user", "Stop hook feedback:", "# AGENTS.md instructions for "),
    *("<user_action>", "<permissions instructions>", "<collaboration_mode>", "<recommended_plugins>"),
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
_CODEX_IMAGE = r"<image name=\[Image #\d+\][^>\n]{0,500}>\s*</image>"
_CODEX_REQUEST = r"(?m)^#+ My request(?: for Codex)?:"
_GEMINI_FILES = "--- Content from referenced files ---"


def typed(prompt: str) -> str:
    """Empty if the host wrote all of it."""
    text = re.sub(_CODEX_IMAGE, "", without(prompt, *_ADDED_BY_HOSTS)).strip()
    if text.startswith(("<command-name>", "<command-message>")):
        return _slash_command(text)
    # Codex keeps adding kinds of context. A person might write "My request:" too, but hardly "for Codex".
    if text.startswith(_CODEX_CONTEXT) or (text.startswith("#") and "## My request for Codex:" in text):
        text = re.split(_CODEX_REQUEST, text)[-1]
    elif text.startswith("<") and text.endswith(">"):  # Some hosts put it among elements of their own.
        text = between(text, "user_query") or between(text, "userRequest") or between(text, "user-memory-input") or text
    text = text.partition(_GEMINI_FILES)[0].strip()
    return "" if text.startswith(_WRITTEN_BY_HOSTS) else text


def _slash_command(text: str) -> str:
    """As the prompt hook gives it: `/name arguments`."""
    name = between(text, "command-name").removeprefix("/")
    return f"/{name} {between(text, 'command-args')}".strip() if name and name not in _HOUSEKEEPING else ""
