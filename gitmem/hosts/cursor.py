"""Cursor, from its documentation."""

import json
from collections.abc import Iterator

from gitmem.events import Action, Event, Kind, Reply
from gitmem.hosts import replies
from gitmem.hosts.base import ROOM, Env, Fields, Files, Hook, Host, Tools
from gitmem.hosts.payload import Payload, integer, string, text_of
from gitmem.hosts.translate import called, finished
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, mcp_server

HOOKS = {
    "sessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "beforeSubmitPrompt": Hook(Kind.PROMPT, "prompt", ROOM),  # Context here is reported to work from 3.20 on.
    "preToolUse": Hook(Kind.BEFORE_TOOL),
    "postToolUse": Hook(Kind.TOOL, room=ROOM),
    "postToolUseFailure": Hook(Kind.TOOL, room=ROOM),  # Likewise.
    "afterFileEdit": Hook(Kind.TOOL),
    "afterAgentResponse": Hook(Kind.ANSWER, "text"),
    "subagentStart": Hook(Kind.SUBAGENT_START, "subagent_type"),
    "subagentStop": Hook(Kind.SUBAGENT_STOP, "summary"),
    "stop": Hook(Kind.STOP),
    "preCompact": Hook(Kind.BEFORE_COMPACT),
    "sessionEnd": Hook(Kind.SESSION_END),
}


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if event.name == "afterFileEdit":
        return event._replace(tool=called(HOST, "Write", {"path": string(payload, "file_path")}))
    if event.name != "postToolUse" or not event.tool:
        return event
    if event.tool.action is Action.EDIT:  # afterFileEdit reports the same edit, with a documented path.
        return None
    try:
        result = json.loads(string(payload, "tool_output"))
    except (ValueError, RecursionError):
        return event
    return event._replace(tool=finished(HOST, event.tool, text_of(result), exit_code=integer(result, "exitCode")))


def reply(event: Event, answer: Reply) -> str:
    if answer.refusal:
        return replies.as_json(permission="deny", agent_message=answer.refusal, user_message=answer.notice)
    if answer.context and event.kind is Kind.PROMPT:
        return json.dumps({"continue": True, "additional_context": answer.context})
    return replies.as_json(additional_context=answer.context)


def wiring(site: Site) -> Iterator[Entry]:
    hooks = site.file("hooks.json", ".cursor/hooks.json")
    yield Entry("default", hooks, 1, ("version",))
    for event in HOOKS:
        # Silence counts as a refusal, also once gitmem is gone.
        command = site.command(event, otherwise="""echo '{"permission": "allow", "continue": true}'""")
        yield Entry("item", hooks, {"command": command, "timeout": TIMEOUT}, ("hooks", event), event)
    yield mcp_server(site, "mcp.json", ".cursor/mcp.json")
    if site.project:  # User rules live in Cursor's settings, not in a file.
        yield Entry("file", site.project / ".cursor/rules/gitmem.mdc", f"---\nalwaysApply: true\n---\n{site.rules}")


HOST = Host(
    name="cursor",
    title="Cursor",
    programs=("cursor", "cursor-agent"),
    folder=".cursor",
    project_variable="CURSOR_PROJECT_DIR",
    hooks=HOOKS,
    aliases={"userpromptsubmit": "beforeSubmitPrompt"},
    notices=(Kind.BEFORE_TOOL,),  # with a refusal only
    fields=Fields(
        session="conversation_id|session_id",
        folder="workspace_roots.0",
        agent="subagent_id",
        output="tool_output",
        error="error_message",
    ),
    tools=Tools(shell="shell", read="read", edit="write strreplace delete", skip="todowrite"),
    files=Files(
        transcripts="projects/*/agent-transcripts/*/*.jsonl",
        project_rules="AGENTS.md .cursor/rules/**/*.mdc .cursorrules",
    ),
    project_approval="Trust this workspace in Cursor.",
    refine=refine,
    reply=reply,
    wiring=wiring,
)
