"""The agent in VS Code, from its documentation and source. It runs the hooks that are written for Copilot CLI."""

import re
from collections.abc import Iterator

from gitmem.events import Event
from gitmem.hosts import copilot
from gitmem.hosts.base import Env, Fields, Files, Host, Tools, standard_hooks
from gitmem.hosts.payload import Payload
from gitmem.hosts.wiring import APPLICATIONS, Entry, Site, rules_block


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if event.tool:  # Its transcript has a call's id without this ending.
        return event._replace(tool=event.tool._replace(call=re.sub(r"__vscode-\d+\Z", "", event.tool.call)))
    return event


def wiring(site: Site) -> Iterator[Entry]:
    yield from copilot.hook_entries(site._replace(host="copilot", config=site.home / ".copilot"))
    yield Entry("key", site.file("mcp.json", ".vscode/mcp.json"), site.server(type="stdio"), ("servers", "gitmem"))
    if site.project:  # For the user, the server's instructions carry the same rules.
        yield rules_block(site, "")


HOST = Host(
    name="vscode",
    title="VS Code",
    programs=("code",),
    folder=f"{APPLICATIONS}/Code/User",
    hooks=standard_hooks(without=("PostToolUseFailure", "Notification", "PostCompact", "SessionEnd")),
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
    wiring=wiring,
)
