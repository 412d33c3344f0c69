"""Claude Code."""

import json
from collections.abc import Iterator
from pathlib import Path

from gitmem.events import Event, Kind
from gitmem.hosts.base import Env, Files, Host, Setting, Tools, standard_hooks
from gitmem.hosts.payload import Payload, string
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, mcp_server, rules_block

HOOKS = standard_hooks()
_SETTINGS = ("settings.json", ".claude/settings.json .claude/settings.local.json")


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if event.kind is Kind.SUBAGENT_STOP and payload.get("agent_type") == "":  # The summariser of a compaction.
        return None
    if event.tool and payload.get("is_interrupt") is True:  # The user pressed Esc; nothing went wrong.
        event = event._replace(tool=event.tool._replace(failed=False))
    unattended = env.get("CLAUDE_CODE_SESSION_ATTENDED") == "0" or env.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"
    return event._replace(scripted=unattended)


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
        shell = {"shell": "powershell"} if command.startswith(("$env:", "& ")) else {}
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
    decisions={Kind.BEFORE_COMPACT: "block"},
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
    refine=refine,
    wiring=wiring,
)
