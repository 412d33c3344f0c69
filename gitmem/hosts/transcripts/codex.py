"""Codex's rollouts, in four generations.

The first was one JSON document of API items, and the second had those a line each. The third wraps each row in a
`payload` and adds `user_message` and `agent_message` events. The fourth has an `item_completed` event for everything.
"""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from gitmem.events import Action, Event, Kind, Tool
from gitmem.hosts import request
from gitmem.hosts.payload import Payload, integer, items, pick, string, text_of
from gitmem.hosts.transcripts.rows import Format, Lines, parse, turn_end
from gitmem.hosts.translate import called, finished

_SHELLS = ("shell", "container.exec", "shell_command", "exec_command")
_FOLDER = re.compile(r"<environment_context>.{0,200}?(?:<cwd>|Current working directory: )([^<\n]+)", re.DOTALL)
_OUTPUT = re.compile(
    r"(?:[A-Z][^\n]{0,80}\n){0,3}?(?:Exit code:|Process exited with code) (-?\d{1,9})\n.{0,200}?Output:\n?", re.S
)


class Codex(Format):
    signature = (
        rb'\A[^\n]{0,200}"type": ?"session_meta"'
        rb'|\A\{"id": ?"[^"\n]*", ?"timestamp": ?"[^"\n]*"(?:, ?"(?:instructions|git|cwd)"|\}\s*\{"(?:record_)?type")'
        rb'|\A\{\s*"session":\s*\{[^{}]*?"timestamp"'
    )

    def __init__(self, base: Event, head: bytes) -> None:
        super().__init__(base, head)
        # Each generation also keeps the rows of the one before, which would tell everything twice.
        self._has_items = bool(re.search(rb'"history_mode": ?"paginated"|"type": ?"UserMessage"', head))
        self._has_events = self._has_items or bool(re.search(rb'"type": ?"user_message"', head))
        self._has_header = False
        self._forked_from = ""

    def read(self, row: Payload) -> Iterator[Event]:
        data, event = row.get("payload", row), self.stamped(row)
        match row.get("type"), pick(data, "type"):
            case ("session_meta", _) | (None, None) if pick(data, "id") and not self._has_header:
                self._header(row, data)  # A fork goes on with a copy of its parent's header and rows.
            case "compacted", _:
                yield event._replace(kind=Kind.AFTER_COMPACT, text=string(data, "message"))
            case "event_msg", "task_complete":
                yield turn_end(event, string(data, "last_agent_message"))
            case "event_msg", "user_message":
                yield self._prompt(event, string(data, "message"))
            case "event_msg", "agent_message":
                yield event._replace(kind=Kind.ANSWER, text=string(data, "message"))
            case "event_msg", "item_completed":
                yield from self._item(event._replace(turn=string(data, "turn_id")), pick(data, "item"))
            case _, "message" if not self._has_events:
                yield from self._api_message(event, string(data, "role"), text_of(pick(data, "content")))
            case _, "function_call" | "custom_tool_call" | "local_shell_call":
                self._api_call(event, data)
            case _ if self._has_items and string(data, "call_id") not in self.unanswered:
                pass  # An item tells of this result.
            case _, "function_call_output" | "custom_tool_call_output" | "local_shell_call_output":
                output, exit_code = _output_and_exit_code(text_of(pick(data, "output")))
                failed = output.startswith("apply_patch verification failed")
                yield from self.result(event, string(data, "call_id"), output, failed, exit_code)

    def abandoned(self, lines: Lines, offset: int) -> set[int]:
        if not any(b'"thread_rolled_back"' in line for _, line in lines(offset)):
            return set()
        turns: list[list[int]] = [[]]  # the rows of each, after those that come before the first
        gone: set[int] = set()
        for position, line in lines(0):
            row = parse(line) or {}
            if any(event.kind is Kind.PROMPT and request.typed(event.text) for event in self.read(row)):
                turns.append([])
            turns[-1].append(position)
            if pick(row, "payload.type") == "thread_rolled_back":
                for _ in range(min(integer(row, "payload.num_turns") or 0, len(turns) - 1)):
                    gone.update(turns.pop())
        return gone

    def rows_of(self, document: Payload) -> list[Any]:
        return [document.get("session"), *items(document.get("items"))]

    def _header(self, row: Payload, data: Payload) -> None:
        id, folder, origin = string(data, "id"), string(data, "cwd"), pick(data, "source.subagent")
        named = (string(data, "session_id"), string(origin, "thread_spawn.parent_thread_id"))
        session = next((each for each in named if each not in ("", id)), id)  # A subagent's is its parent's.
        self._has_header, self._forked_from = True, string(data, "forked_from_id")
        self.is_housekeeping = bool(
            origin in ("compact", "memory_consolidation")
            or pick(data, "source.subagent.other|source.internal")
            or re.search(r"\.codex[/\\]memories\w*$", folder)
        )
        agent = id if session != id or origin else ""
        self.base = self.stamped(row)._replace(
            session=session, agent=agent, folder=folder, branch=string(data, "git.branch")
        )

    def _prompt(self, event: Event, text: str) -> Event:
        return event._replace(kind=Kind.PROMPT, text=text, reason=self._forked_from)

    def _item(self, event: Event, item: Any) -> Iterator[Event]:
        if pick(item, "type") == "UserMessage":
            yield self._prompt(event, text_of(pick(item, "content")))
        elif pick(item, "type") == "AgentMessage":
            yield event._replace(kind=Kind.ANSWER, text=text_of(pick(item, "content")))
        elif tool := self._item_tool(item):
            output = text_of(pick(item, "aggregated_output|result|error") or item)
            done = finished(self.host, tool, output, pick(item, "status") == "failed")
            yield event._replace(kind=Kind.TOOL, tool=done._replace(exit_code=integer(item, "exit_code")))

    def _item_tool(self, item: Any) -> Tool | None:
        call = string(item, "id")
        match pick(item, "type"), pick(item, "command|changes"):
            case "CommandExecution", [*_, str(command)]:
                return Tool("Bash", Action.SHELL, command, call=call)
            case "FileChange", dict(changes):
                return Tool("apply_patch", Action.EDIT, " ".join(changes), tuple(changes), call=call)
            case "McpToolCall", _:
                name = f"mcp__{string(item, 'server')}__{string(item, 'tool')}"
                return called(self.host, name, pick(item, "arguments"), call)
        return None

    def _api_message(self, event: Event, role: str, text: str) -> Iterator[Event]:
        if role == "assistant":
            yield event._replace(kind=Kind.ANSWER, text=text)
        elif role == "user" and not self.base.folder and (folder := _FOLDER.match(text)):
            self.base = self.base._replace(folder=folder[1].strip())
        elif role == "user":
            yield self._prompt(event, text)

    def _api_call(self, event: Event, data: Payload) -> None:
        name = string(data, "name") or "shell"
        arguments = parse(string(data, "arguments")) or pick(data, "input|action")
        if name in _SHELLS:
            command = _command_line(pick(arguments, "command|cmd"))
            is_patch = command.startswith("apply_patch") and "*** Begin Patch" in command
            name, arguments = "apply_patch" if is_patch else "Bash", {"command": command}
        if name == "update_plan" or not self._has_items:
            self.call(event, string(data, "call_id"), name, arguments)


def _command_line(command: Any) -> str:
    match command:
        case [_, "-c" | "-lc" | "-Command", str(line)] | str(line):
            return line
        case ["apply_patch", str(patch)]:
            return f"apply_patch\n{patch}"
    return shlex.join(word for word in items(command) if isinstance(word, str))


def _output_and_exit_code(text: str) -> tuple[str, int | None]:
    if text.startswith('{"output"') and (result := parse(text)):
        return string(result, "output"), integer(result, "metadata.exit_code")
    heading = _OUTPUT.match(text)
    return (text[heading.end() :], int(heading[1])) if heading else (text, None)
