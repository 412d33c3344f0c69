"""Windsurf (Devin Desktop), from its documentation. Its two agents, Devin Local and Cascade, share nothing."""

import sys
from collections.abc import Iterator

from gitmem.events import Event, Kind
from gitmem.hosts.base import ROOM, Env, Fields, Files, Hook, Host, Tools
from gitmem.hosts.payload import Payload, pick
from gitmem.hosts.wiring import Entry, Site, grouped_hooks, mcp_server, rules_block

DEVIN_LOCAL = {
    "SessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "UserPromptSubmit": Hook(Kind.PROMPT, "prompt", ROOM),
    "PreToolUse": Hook(Kind.BEFORE_TOOL),
    "PostToolUse": Hook(Kind.TOOL, room=ROOM),
    "Stop": Hook(Kind.STOP, "last_assistant_message"),
    "PostCompaction": Hook(Kind.AFTER_COMPACT, "summary"),
    "SessionEnd": Hook(Kind.SESSION_END),
}
CASCADE = {  # It accepts no context, and denies only by exit code, which the installed command never passes on.
    "pre_user_prompt": Hook(Kind.PROMPT, "tool_info.user_prompt"),
    "post_run_command": Hook(Kind.TOOL),
    "post_read_code": Hook(Kind.TOOL),
    "post_write_code": Hook(Kind.TOOL),
    "post_mcp_tool_use": Hook(Kind.TOOL),
    "post_cascade_response": Hook(Kind.STOP, "tool_info.response"),
}
_DEVIN_FOLDER = "AppData/Roaming/devin" if sys.platform == "win32" else ".config/devin"


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if pick(payload, "tool_info.mcp_server_name") == "gitmem":
        return None
    if event.name in CASCADE and not event.folder:  # Cascade names no project, but runs its hooks there.
        return event._replace(folder=env.get("PWD", ""))
    return event


def wiring(site: Site) -> Iterator[Entry]:
    devin = site._replace(config=site.home / _DEVIN_FOLDER)
    local = devin.file("config.json", ".devin/hooks.v1.json")
    yield from grouped_hooks(site, local, DEVIN_LOCAL, under=() if site.project else ("hooks",))
    # .devin/hooks.json would hide a project's older .windsurf/hooks.json.
    older = site.project and (site.project / ".windsurf/hooks.json").exists()
    newer = site.project and (site.project / ".devin/hooks.json").exists()
    cascade = site.file("hooks.json", ".windsurf/hooks.json" if older and not newer else ".devin/hooks.json")
    for event in CASCADE:
        yield Entry("item", cascade, {"command": site.command(event)}, ("hooks", event), event)
    yield mcp_server(devin, "mcp_config.json", ".devin/mcp_config.json")
    yield rules_block(devin, "AGENTS.md")
    if not site.project:
        yield Entry("block", site.config / "memories/global_rules.md", site.rules)


HOST = Host(
    name="windsurf",
    title="Windsurf",
    programs=("windsurf", "devin"),
    folder=".codeium/windsurf",
    project_variable="DEVIN_PROJECT_DIR",
    hooks={**DEVIN_LOCAL, **CASCADE},
    decisions={Kind.BEFORE_TOOL: "block"},
    notices=(),
    fields=Fields(
        event="hook_event_name|agent_action_name",
        session="session_id|trajectory_id",
        cwd="cwd|tool_info.cwd",
        tool="tool_name|tool_info.mcp_tool_name",
        arguments="tool_input|tool_info.mcp_tool_arguments|tool_info",
        output="tool_response|tool_info.mcp_result",
        error="tool_response.error",
        success="tool_response.success",
    ),
    tools=Tools(
        shell="exec bash post_run_command",
        read="read post_read_code",
        edit="edit write apply_patch post_write_code",
        skip="todo_write",
    ),
    files=Files(
        transcripts="~/.windsurf/transcripts/*.jsonl",
        rules="memories/global_rules.md ~/.config/devin/AGENTS.md $APPDATA/devin/AGENTS.md",
        project_rules="AGENTS.md .devin/rules/*.md .windsurf/rules/*.md .windsurfrules",
    ),
    refine=refine,
    wiring=wiring,
)
