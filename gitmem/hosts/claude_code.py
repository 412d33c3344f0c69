"""Claude Code."""

from collections.abc import Iterator

from gitmem.events import Event, Kind, Reply
from gitmem.hosts import replies
from gitmem.hosts.base import ROOM, Env, Files, Hook, Host, Tools
from gitmem.hosts.payload import Payload, string
from gitmem.hosts.wiring import Entry, Site, grouped_hooks, mcp_server, rules_block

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


def guest(payload: Payload, env: Env) -> str:
    """Three other hosts run Claude Code's hooks. Variables are inherited by nested agents, so the payload leads."""
    transcript = string(payload, "transcript_path")
    if "cursor_version" in payload:
        return "cursor"
    if "timestamp" in payload and (not transcript or transcript.endswith("events.jsonl")):
        return "copilot"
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


def wiring(site: Site) -> Iterator[Entry]:
    settings = site.file("settings.json", ".claude/settings.json")
    yield from grouped_hooks(site, settings, HOOKS)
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
        shell="bash powershell",
        read="read",
        edit="write edit multiedit notebookedit",
        skip="todowrite todoread taskcreate taskupdate tasklist taskget toolsearch",
        exit_code=r"\AExit code (\d{1,9})\n?",
    ),
    files=Files(
        transcripts="projects/*/*.jsonl projects/*/*/subagents/*.jsonl",
        memory="projects/*/memory/*.md",
        rules="CLAUDE.md rules/**/*.md",
        project_rules="CLAUDE.md CLAUDE.local.md .claude/CLAUDE.md .claude/rules/**/*.md",
        fallback_rules="AGENTS.md",
    ),
    project_approval="Trust this folder and its gitmem MCP server when Claude Code asks.",
    guest=guest,
    refine=refine,
    reply=reply,
    wiring=wiring,
)
