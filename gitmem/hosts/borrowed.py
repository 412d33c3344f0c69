"""Some hosts run the hooks or the plugin that were written for another."""

import os

from gitmem.hosts.base import Env
from gitmem.hosts.payload import Payload, string

# Whose hooks each of them runs, the preferred first.
RUNS_HOOKS_OF = {
    "copilot": ("copilot", "claude-code"),
    "vscode": ("copilot",),
    "cursor": ("cursor", "claude-code"),
    "windsurf": ("windsurf", "claude-code"),
}


def real_host(written_for: str, event: str, payload: Payload, env: Env) -> str:
    """Which host is calling. Nested agents inherit variables, so the payload counts for more than they do."""
    if written_for == "copilot":
        return _copilot_or_vscode(event, payload)
    if written_for != "claude-code":
        return written_for
    transcript = string(payload, "transcript_path")
    if "cursor_version" in payload:
        return "cursor"
    if "timestamp" in payload and (not transcript or "copilot" in transcript.lower() or "events.jsonl" in transcript):
        return _copilot_or_vscode(event="", payload=payload)
    if os.path.basename(transcript).startswith("rollout-") or (not transcript and env.get("PLUGIN_ROOT")):
        return "codex"
    return "windsurf" if not transcript and env.get("DEVIN_PROJECT_DIR") else written_for


def _copilot_or_vscode(event: str, payload: Payload) -> str:
    """VS Code sends Claude Code's dialect, whichever the hook was written in."""
    other_dialect = (
        event[:1].islower() and string(payload, "hook_event_name")[:1].isupper() and "sessionId" not in payload
    )
    transcript = string(payload, "transcript_path")
    other_transcript = transcript and not transcript.endswith("events.jsonl")
    return "vscode" if other_dialect or other_transcript or "hookEventName" in payload else "copilot"
