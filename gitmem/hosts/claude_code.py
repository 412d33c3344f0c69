"""Claude Code."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from gitmem.events import Event, Kind, Reply
from gitmem.hosts import copilot, replies
from gitmem.hosts.base import ROOM, Env, Files, Hook, Host, Setting, Tools
from gitmem.hosts.payload import Payload, string
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, mcp_server, rules_block

HOOKS = {
    "SessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "UserPromptSubmit": Hook(Kind.PROMPT, "prompt", ROOM),
    "PreToolUse": Hook(Kind.BEFORE_TOOL),
    "PostToolUse": Hook(Kind.TOOL, room=ROOM),
    "PostToolUseFailure": Hook(Kind.TOOL, room=ROOM),
    "Notification": Hook(Kind.NOTIFICATION, "message"),
    "SubagentStart": Hook(Kind.SUBAGENT_START, "agent_type", ROOM),
    "SubagentStop": Hook(Kind.SUBAGENT_STOP, "last_assistant_message"),
    "Stop": Hook(Kind.STOP, "last_assistant_message"),
    "PreCompact": Hook(Kind.BEFORE_COMPACT, "custom_instructions"),
    "PostCompact": Hook(Kind.AFTER_COMPACT, "compact_summary"),
    "SessionEnd": Hook(Kind.SESSION_END),
}
_SETTINGS = ("settings.json", ".claude/settings.json .claude/settings.local.json")


def guest(event: str, payload: Payload, env: Env) -> str:
    """Other hosts run Claude Code's hooks or plugins. Nested agents inherit variables, so the payload leads."""
    transcript = string(payload, "transcript_path")
    if "cursor_version" in payload:
        return "cursor"
    if "timestamp" in payload and (not transcript or "copilot" in transcript.lower() or "events.jsonl" in transcript):
        return copilot.guest("", payload, env) or "copilot"
    if os.path.basename(transcript).startswith("rollout-") or (not transcript and env.get("PLUGIN_ROOT")):
        return "codex"
    return "windsurf" if not transcript and env.get("DEVIN_PROJECT_DIR") else ""


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if event.kind is Kind.SUBAGENT_STOP and payload.get("agent_type") == "":  # The summariser of a compaction.
        return None
    if event.tool and payload.get("is_interrupt") is True:  # The user pressed Esc; nothing went wrong.
        event = event._replace(tool=event.tool._replace(failed=False))
    unattended = env.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" or env.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
    return event._replace(scripted=unattended)


def reply(event: Event, answer: Reply) -> str:
    if event.kind is Kind.BEFORE_COMPACT and answer.refusal:
        return replies.as_json(decision="block", reason=answer.refusal)
    return replies.nested(event, answer)


def variables(config: Path, env: Env) -> Env:
    try:
        return {"AUTO_MEMORY": string(json.loads((config / "settings.json").read_bytes()), "autoMemoryDirectory")}
    except (OSError, ValueError):
        return {}


def wiring(site: Site) -> Iterator[Entry]:
    settings = site.file("settings.json", ".claude/settings.json")
    for event in HOOKS:
        # Cursor runs these too. If gitmem is gone it takes silence for a refusal, and lets a failure pass.
        asks_leave = event in ("PreToolUse", "SubagentStart")
        command = site.command(event, 'test -z "$CURSOR_VERSION"' if asks_leave else "true")
        # On Windows it uses Git Bash if it can, which reads a plain command as PowerShell does.
        shell = {"shell": "powershell"} if site.shell == "powershell" and command[0] in "$&" else {}
        hook = {"type": "command", "command": command, **shell, "timeout": TIMEOUT}
        yield Entry("item", settings, {"hooks": [hook]}, ("hooks", event), event)
    yield Entry("item", settings, "mcp__gitmem", ("permissions", "allow"))
    yield mcp_server(site, ".claude.json" if site.moved else "~/.claude.json", type="stdio")
    # Not CLAUDE.md: creating one switches off a project's AGENTS.md.
    yield rules_block(site, "rules/gitmem.md", ".claude/rules/gitmem.md")


HOST = Host(
    name="claude-code",
    title="Claude Code",
    version="2.1.358",
    programs=("claude",),
    folder=".claude",
    folder_variable="CLAUDE_CONFIG_DIR",
    project_variable="CLAUDE_PROJECT_DIR",
    hooks=HOOKS,
    tools=Tools(
        shell="bash powershell monitor",
        read="read",
        edit="write edit multiedit notebookedit",
        skip="todowrite todoread taskcreate taskupdate tasklist taskget toolsearch",
        exit_code=r"\AExit code (\d{1,9})\n?",
    ),
    files=Files(
        transcripts="projects/*/*.jsonl projects/*/*/subagents/*.jsonl",
        memory="projects/*/memory/*.md $AUTO_MEMORY/*.md",
        rules="CLAUDE.md rules/**/*.md",
        project_rules="CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md .claude/rules/**/*.md",
        fallback_rules="AGENTS.md",
    ),
    hooks_off=(Setting(*_SETTINGS, "disableAllHooks"),),
    plugins=Setting(*_SETTINGS, "enabledPlugins"),
    variables=variables,
    project_approval="Trust this folder and its gitmem MCP server when Claude Code asks.",
    guest=guest,
    refine=refine,
    reply=reply,
    wiring=wiring,
)
