"""Telling an agent's shell from the user's own, by the variables that hosts set."""

from collections.abc import Mapping

# Each host, with the variables it sets for the commands that its agent runs.
MARKERS: Mapping[str, tuple[str, ...]] = {
    "claude-code": ("CLAUDE_CODE_CHILD_SESSION", "CLAUDECODE"),
    "codex": ("CODEX_THREAD_ID", "CODEX_SANDBOX"),
    "gemini": ("GEMINI_CLI",),
    "copilot": ("COPILOT_CLI",),
    "vscode": ("COPILOT_AGENT",),
    "opencode": ("OPENCODE",),
    "command-code": ("COMMANDCODE_SCRATCHPAD", "COMMANDCODE_PROJECT_DIR"),
    "cursor": ("CURSOR_AGENT",),
    "windsurf": ("DEVIN_PROJECT_DIR", "WINDSURF_CASCADE_TERMINAL"),
    "kiro": ("KIRO_SESSION_ID",),
}
ANY_AGENT = "AI_AGENT"  # set by many hosts, also ones that gitmem has no adapter for


def agent_marker(env: Mapping[str, str]) -> str:
    """The variable which shows that an agent makes this command-line call; empty if the user does."""
    markers = [marker for markers in (*MARKERS.values(), [ANY_AGENT]) for marker in markers if env.get(marker)]
    if markers[:1] == ["CLAUDECODE"] and _is_editors_terminal(env):
        del markers[0]
    return markers[0] if markers else ""


def agent_of(env: Mapping[str, str]) -> str | None:
    """The host whose agent makes this command-line call, or `agent` for a host that has no adapter."""
    marker = agent_marker(env)
    return next((name for name, markers in MARKERS.items() if marker in markers), "agent") if marker else None


def _is_editors_terminal(env: Mapping[str, str]) -> bool:
    """Claude Code's editor extensions set CLAUDECODE in the user's terminal too. Its own shell has an entry point."""
    in_editor = env.get("CLAUDE_CODE_SSE_PORT") or env.get("TERMINAL_EMULATOR") or env.get("TERM_PROGRAM") == "vscode"
    return bool(in_editor) and not env.get("CLAUDE_CODE_ENTRYPOINT")
