"""The agent in VS Code, from its documentation and source. It runs the hooks that are written for Copilot CLI."""

import re
from collections.abc import Iterator

from gitmem.events import Event, Kind
from gitmem.hosts import copilot, replies
from gitmem.hosts.base import ROOM, Env, Fields, Files, Hook, Host, Tools
from gitmem.hosts.payload import Payload
from gitmem.hosts.wiring import APPLICATIONS, Entry, Site, rules_block

HOOKS = {
    "SessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "UserPromptSubmit": Hook(Kind.PROMPT, "prompt", ROOM),
    "PreToolUse": Hook(Kind.BEFORE_TOOL),
    "PostToolUse": Hook(Kind.TOOL, room=ROOM),
    "SubagentStart": Hook(Kind.SUBAGENT_START, "agent_type", ROOM),
    "SubagentStop": Hook(Kind.SUBAGENT_STOP),
    "Stop": Hook(Kind.STOP),
    "PreCompact": Hook(Kind.BEFORE_COMPACT),
}


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if event.tool:  # Its transcript has a call's id without this ending.
        return event._replace(tool=event.tool._replace(call=re.sub(r"__vscode-\d+\Z", "", event.tool.call)))
    return event._replace(reason="startup") if event.reason == "new" else event


def wiring(site: Site) -> Iterator[Entry]:
    yield from copilot.hook_entries(site._replace(host="copilot", config=site.home / ".copilot"))
    yield Entry("key", site.file("mcp.json", ".vscode/mcp.json"), site.server(type="stdio"), ("servers", "gitmem"))
    if site.project:  # For the user, the server's instructions carry the same rules.
        yield rules_block(site, "")


HOST = Host(
    name="vscode",
    title="VS Code",
    version="",
    programs=("code",),
    folder=f"{APPLICATIONS}/Code/User",
    hooks=HOOKS,
    aliases={"userpromptsubmitted": "UserPromptSubmit", "agentstop": "Stop"},
    fields=Fields(event="hook_event_name|hookEventName", session="session_id|sessionId"),
    tools=Tools(
        shell="run_in_terminal",
        read="read_file",
        edit="create_file replace_string_in_file multi_replace_string_in_file insert_edit_into_file apply_patch",
        skip="manage_todo_list tool_search",
        exit_code=r"\nCommand exited with code (\d{1,9})\s*\Z",
    ),
    files=Files(
        transcripts="workspaceStorage/*/GitHub.copilot-chat/transcripts/*.jsonl",
        project_rules="AGENTS.md .github/copilot-instructions.md .github/instructions/**/*.instructions.md",
    ),
    refine=refine,
    reply=replies.nested,
    wiring=wiring,
)
