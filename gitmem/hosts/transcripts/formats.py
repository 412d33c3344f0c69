"""One function for each JSON Lines format, from a row to its events. `base` holds what the header row said."""

import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from gitmem import hosts
from gitmem.events import Action, Event, Kind, Tool
from gitmem.hosts.gemini import unwrapped
from gitmem.hosts.payload import Payload, integer, items, pick, string, text_of
from gitmem.hosts.translate import called, finished


class Format(NamedTuple):
    signature: bytes  # found near the start of such a file, and of no other
    wanted: bytes  # found in every row worth parsing
    read: Callable[[Payload, Event], Iterator[Event]]


def claude_code(row: Payload, base: Event) -> Iterator[Event]:
    if row.get("type") not in ("user", "assistant") or row.get("isMeta") or row.get("isApiErrorMessage"):
        return
    folder = string(row, "cwd")
    if not base.folder:  # `cwd` follows the agent's `cd`; the first one is the project.
        yield (base := base._replace(folder=folder))
    agent = (string(row, "agentId") or "sidechain") if row.get("isSidechain") else ""
    session = string(row, "sessionId") or base.session
    event = _stamped(base, row)._replace(session=session, agent=agent, cwd=folder if folder != base.folder else "")
    if row.get("isCompactSummary"):
        yield event._replace(kind=Kind.AFTER_COMPACT, text=text_of(pick(row, "message.content")))
        return
    yield from _message(
        event, row["type"], pick(row, "message.content"), pick(row, "message.stop_reason") == "end_turn"
    )


def command_code(row: Payload, base: Event) -> Iterator[Event]:
    if row.get("type") == "session":
        yield base._replace(session=string(row, "id"), folder=string(row, "cwd"))
    elif row.get("type") == "message" and pick(row, "message.meta.source") in (None, "user", "model", "tool"):
        content = pick(row, "message.content")
        last = not any(pick(block, "type") == "tool_use" for block in items(content))
        yield from _message(_stamped(base, row), string(row, "message.role"), content, last)


def cursor(row: Payload, base: Event) -> Iterator[Event]:
    for event in _message(base, string(row, "role"), pick(row, "message.content"), False):
        if event.kind is Kind.PROMPT:
            query = event.text.partition("<user_query>")[2].rpartition("</user_query>")[0]
            yield event._replace(text=query or event.text)
        else:  # It records calls but no results.
            yield event._replace(kind=Kind.TOOL) if event.tool else event


def codex(row: Payload, base: Event) -> Iterator[Event]:
    data, event = row.get("payload"), _stamped(base, row)
    match row.get("type"), pick(data, "type"):
        case "session_meta", _:
            session = string(data, "session_id|id")
            agent = string(data, "id") if string(data, "id") != session or pick(data, "source.subagent") else ""
            yield base._replace(session=session, agent=agent, folder=string(data, "cwd"))
        case "compacted", _:
            yield event._replace(kind=Kind.AFTER_COMPACT, text=string(data, "message"))
        case "event_msg", "task_complete":
            yield _turn_end(event, string(data, "last_agent_message"))
        case "event_msg", "item_completed":
            item = pick(data, "item")
            if kind := {"UserMessage": Kind.PROMPT, "AgentMessage": Kind.ANSWER}.get(string(item, "type")):
                yield event._replace(kind=kind, text=text_of(pick(item, "content")))
            elif tool := _codex_tool(item):
                output = text_of(pick(item, "aggregated_output|result|error") or item)
                done = finished(hosts.get("codex"), tool, output, pick(item, "status") == "failed")
                yield event._replace(kind=Kind.TOOL, tool=done._replace(exit_code=integer(item, "exit_code")))


def _codex_tool(item: Any) -> Tool | None:
    call = string(item, "id")
    match pick(item, "type"), pick(item, "command|changes"):
        case "CommandExecution", [*_, str(command)]:
            return Tool("Bash", Action.SHELL, command, call=call)
        case "FileChange", dict(changes):
            return Tool("apply_patch", Action.EDIT, " ".join(changes), tuple(changes), call=call)
        case "McpToolCall", _:
            name = f"mcp__{string(item, 'server')}__{string(item, 'tool')}"
            return called(hosts.get("codex"), name, pick(item, "arguments"), call)
    return None


def gemini(row: Payload, base: Event) -> Iterator[Event]:
    """A message is written once with its text, and again as its calls progress; they count when all have finished."""
    event, calls = _stamped(base, row), items(row.get("toolCalls"))
    if "projectHash" in row:
        agent = string(row, "sessionId") if row.get("kind") == "subagent" else ""
        yield base._replace(session=string(row, "sessionId"), agent=agent, folder=_gemini_project(base.transcript))
    elif row.get("type") == "user":
        yield event._replace(kind=Kind.PROMPT, text=text_of(pick(row, "displayContent|content")))
    elif row.get("type") == "gemini" and not calls and (text := text_of(row.get("content"))):
        yield event._replace(kind=Kind.ANSWER, text=text)
    elif all(pick(call, "status") in ("success", "error", "cancelled") for call in calls):
        for call in calls:
            host, response = hosts.get("gemini"), pick(call, "result.0.functionResponse.response")
            tool = called(host, string(call, "name") or "tool", pick(call, "args"))
            tool = finished(host, tool, string(response, "error|output"), pick(call, "status") == "error")
            yield event._replace(kind=Kind.TOOL, tool=unwrapped(tool))


def _gemini_project(transcript: str) -> str:
    """The header has only a hash of the project's folder; a file beside `chats/` has the path."""
    marker = os.path.join(os.path.dirname(os.path.dirname(transcript)), ".project_root")
    if not os.path.isfile(marker):
        return ""
    with open(marker, encoding="utf-8", errors="replace") as file:
        return file.read().strip()


def copilot(row: Payload, base: Event) -> Iterator[Event]:
    data, event = row.get("data"), _stamped(base, row)._replace(agent=string(row, "agentId"))
    call = string(data, "toolCallId")
    match row.get("type"):
        case "session.start":
            yield base._replace(session=string(data, "sessionId"), folder=string(data, "context.cwd"))
        case "user.message" if not pick(data, "source"):  # Only what the user typed has no source.
            yield event._replace(kind=Kind.PROMPT, text=string(data, "content"))
        case "assistant.message" if text := string(data, "content"):
            yield event._replace(kind=Kind.ANSWER, text=text)
            if not pick(data, "toolRequests"):
                yield _turn_end(event, text)
        case "tool.execution_start":
            tool = called(hosts.get("copilot"), string(data, "toolName"), pick(data, "arguments"), call)
            yield event._replace(kind=Kind.BEFORE_TOOL, tool=tool)
        case "tool.execution_complete":
            output, code = string(data, "error.message|result.content"), integer(data, "shellExecution.exitCode")
            output = re.split(r'\n\nTool "[^"\n]*" \w+\. Additional guidance ', output, maxsplit=1)[0]  # From hooks.
            result = Tool("", output=output, failed=pick(data, "success") is False, exit_code=code, call=call)
            yield event._replace(kind=Kind.TOOL, tool=result)
        case "session.compaction_complete" if pick(data, "success"):
            yield event._replace(kind=Kind.AFTER_COMPACT, text=string(data, "summaryContent"))


def windsurf(row: Payload, base: Event) -> Iterator[Event]:
    if text := string(row, "user_input.user_response"):
        yield base._replace(kind=Kind.PROMPT, text=text)
    elif text := string(row, "planner_response.response"):
        yield base._replace(kind=Kind.ANSWER, text=text)
    elif path := string(row, "code_action.path"):
        yield base._replace(kind=Kind.TOOL, tool=Tool("post_write_code", Action.EDIT, path, (path,)))


def _message(event: Event, role: str, content: Any, ends_turn: bool) -> Iterator[Event]:
    """A message in the shape of Anthropic's API."""
    blocks = [block for block in items(content) if isinstance(block, dict)]
    text = content if isinstance(content, str) else text_of([each for each in blocks if each.get("type") == "text"])
    results = [block for block in blocks if block.get("type") == "tool_result"]
    if text and role == "assistant":
        yield event._replace(kind=Kind.ANSWER, text=text)
        if ends_turn:
            yield _turn_end(event, text)
    elif text and role == "user" and not results:  # Text beside a result was added by the host or a hook.
        yield event._replace(kind=Kind.PROMPT, text=text)
    for block in blocks:
        if block.get("type") == "tool_use":
            tool = called(hosts.get(event.host), string(block, "name"), block.get("input"), string(block, "id"))
            yield event._replace(kind=Kind.BEFORE_TOOL, tool=tool)
    for block in results:
        output, failed = text_of(block.get("content")), block.get("is_error") is True
        yield event._replace(
            kind=Kind.TOOL, tool=Tool("", output=output, failed=failed, call=string(block, "tool_use_id"))
        )


def _turn_end(event: Event, text: str) -> Event:
    return event._replace(kind=Kind.SUBAGENT_STOP if event.agent else Kind.STOP, text=text)


def _stamped(base: Event, row: Payload) -> Event:
    try:
        return base._replace(time=datetime.fromisoformat(string(row, "timestamp")).timestamp())
    except (ValueError, OverflowError):
        return base


FORMATS = {
    "codex": Format(
        rb'\A[^\n]{0,200}"type": ?"session_meta"', rb'"(?:session_meta|compacted|task_complete|item_completed)"', codex
    ),
    "gemini": Format(rb'\A[^\n]{0,200}"projectHash"', rb'"(?:projectHash|type)"', gemini),
    "copilot": Format(
        rb'\A[^\n]{0,200}"type": ?"session\.start"',
        rb'"type": ?"(?:session\.[sc]|user\.m|assistant\.m|tool\.)',
        copilot,
    ),
    "command-code": Format(rb'\A\{"type": ?"session",', rb'"type": ?"(?:session|message)"', command_code),
    "cursor": Format(rb'\A\{"role": ?"(?:user|assistant)", ?"message"', rb'"role"', cursor),
    "windsurf": Format(rb'"type": ?"(?:user_input|planner_response)"', rb'"type"', windsurf),
    "claude-code": Format(
        rb'"(?:parentUuid|leafUuid|isSidechain)": ?|"type": ?"(?:user|assistant)", ?"(?:message|sessionId|uuid|cwd)"',
        rb'"type": ?"(?:user|assistant)"',
        claude_code,
    ),
}
