"""Google's Gemini CLI."""

import re
from collections.abc import Iterator

from gitmem.events import Action, Event, Kind, Tool
from gitmem.hosts.base import ROOM, Env, Fields, Files, Hook, Host, Setting, Tools
from gitmem.hosts.payload import Payload, pick
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, grouped_hooks, mcp_server, rules_block

HOOKS = {
    # Context given at the start is lost after `/clear`, and stops `-p /command` from expanding. The prompt brings it.
    "SessionStart": Hook(Kind.SESSION_START),
    "BeforeAgent": Hook(Kind.PROMPT, "prompt", 2 * ROOM),
    "BeforeTool": Hook(Kind.BEFORE_TOOL),
    "AfterTool": Hook(Kind.TOOL, room=ROOM),
    "Notification": Hook(Kind.NOTIFICATION, "message"),
    "AfterAgent": Hook(Kind.STOP, "prompt_response"),
    "PreCompress": Hook(Kind.BEFORE_COMPACT),
    "SessionEnd": Hook(Kind.SESSION_END),
}
_SETTINGS = ("settings.json", ".gemini/settings.json")


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    match event.kind, event.reason:
        case Kind.BEFORE_COMPACT, "auto":  # Fires before every turn, compressing or not.
            return None
        case Kind.SESSION_START, "resume":  # Names a transcript that is about to be deleted.
            return event._replace(transcript="")
        case Kind.TOOL, _ if event.tool:
            return event._replace(tool=unwrapped(event.tool), room=0 if pick(payload, "tool_response.error") else ROOM)
    return event


def unwrapped(tool: Tool) -> Tool:
    output = tool.output.removeprefix("<untrusted_context>").removesuffix("</untrusted_context>").strip()
    if tool.action is Action.SHELL:
        output = re.sub(r"\nProcess Group PGID: \d+\Z", "", output.removeprefix("Output: "))
    elif tool.name == "invoke_agent":
        output = output.partition("\nResult:\n")[2] or output
    return tool._replace(output=output)


def wiring(site: Site) -> Iterator[Entry]:
    yield from grouped_hooks(site, site.file(*_SETTINGS), HOOKS, TIMEOUT * 1000)
    yield mcp_server(site, *_SETTINGS, trust=True)
    yield rules_block(site, "GEMINI.md", "GEMINI.md")


HOST = Host(
    name="gemini",
    title="Gemini CLI",
    version="0.72.0",
    programs=("gemini",),
    folder="$GEMINI_CLI_HOME/.gemini",
    project_variable="GEMINI_PROJECT_DIR",
    hooks=HOOKS,
    decisions={Kind.BEFORE_TOOL: "deny"},
    fields=Fields(output="tool_response.llmContent", error="tool_response.error"),
    tools=Tools(
        shell="run_shell_command",
        read="read_file",
        edit="write_file replace",
        skip="write_todos complete_task",
        subagent="invoke_agent",
        exit_code=r"\nExit Code: (\d{1,9})(?=(?:\n(?:Signal|Background PIDs|Process Group PGID|</untrusted).*){0,4}\Z)",
    ),
    files=Files(
        transcripts="tmp/*/chats/session-*.json*",
        memory="tmp/*/memory/*.md",
        rules="GEMINI.md",
        project_rules="GEMINI.md",
    ),
    hooks_off=(
        Setting(*_SETTINGS, "hooksConfig.enabled", False),
        Setting(*_SETTINGS, "hooksConfig.disabled", "gitmem"),
    ),
    plugins=Setting("extensions/gitmem/gemini-extension.json", "", "name"),
    project_approval="Trust this folder when Gemini CLI asks.",
    refine=refine,
    wiring=wiring,
)
