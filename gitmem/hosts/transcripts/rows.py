"""What the readers of all row-by-row formats share."""

from collections.abc import Callable, Iterator
from datetime import datetime
from json import loads
from typing import Any, ClassVar

from gitmem import hosts
from gitmem.events import Event, Kind, Tool
from gitmem.hosts import todos
from gitmem.hosts.payload import Payload, items, string, text_of
from gitmem.hosts.translate import called, finished

Lines = Callable[[int], Iterator[tuple[int, bytes]]]  # from an offset, each line and where it starts
LOOK_BACK = 1 << 18  # bytes before the last read's end, in which a new row's call or parent is looked for first


class Format:
    """Turns the rows of one file into events."""

    signature: ClassVar[bytes]  # found near the start of such a file, and of no other

    def __init__(self, base: Event, head: bytes) -> None:
        self.base = base  # what the header said
        self.host = hosts.get(base.host)
        self.is_housekeeping = False  # the host ran this session for its own ends
        self.unanswered: dict[str, tuple[Event, Tool, Any]] = {}  # calls by id, with their arguments
        self.missed_call = False  # a result came whose call was not read

    def read(self, row: Payload) -> Iterator[Event]:
        raise NotImplementedError

    def abandoned(self, lines: Lines, offset: int) -> set[int]:
        """Where the rows start that the user has taken back; empty unless that happened after `offset`."""
        return set()

    def rows_of(self, document: Payload) -> list[Any]:
        """For a generation that wrote one JSON document and not a row a line."""
        return [document]

    def stamped(self, row: Payload, key: str = "timestamp") -> Event:
        try:
            return self.base._replace(time=datetime.fromisoformat(string(row, key)).timestamp())
        except (ValueError, OverflowError):
            return self.base

    def call(self, event: Event, id: str, name: str, arguments: Any) -> None:
        self.unanswered[id] = event, called(self.host, name, arguments, id), arguments

    def result(self, event: Event, id: str, output: str, failed: bool, exit_code: int | None = None) -> Iterator[Event]:
        if id in self.unanswered:
            _, tool, arguments = self.unanswered.pop(id)
            yield tool_event(event, finished(self.host, tool, output, failed, exit_code), arguments)
        else:
            self.missed_call = True

    def message(self, event: Event, role: str, content: Any, ends_turn: bool) -> Iterator[Event]:
        """A message in the shape of Anthropic's API."""
        text = content if isinstance(content, str) else text_of(blocks(content, "text"))
        results = blocks(content, "tool_result")
        if text and role == "assistant":
            yield event._replace(kind=Kind.ANSWER, text=text)
            if ends_turn:
                yield turn_end(event, text)
        elif text and role == "user" and not results:  # Text beside a result was added by the host or a hook.
            yield event._replace(kind=Kind.PROMPT, text=text)
        for block in blocks(content, "tool_use"):
            self.call(event, string(block, "id"), string(block, "name"), block.get("input"))
        for block in results:
            output, failed = text_of(block.get("content")), block.get("is_error") is True
            yield from self.result(event, string(block, "tool_use_id"), output, failed)


def tool_event(event: Event, tool: Tool, arguments: Any) -> Event:
    listed = None if tool.failed else todos.as_event(event, tool.name, arguments, tool.output)
    return listed or event._replace(kind=Kind.TOOL, tool=tool)


def turn_end(event: Event, text: str) -> Event:
    return event._replace(kind=Kind.SUBAGENT_STOP if event.agent else Kind.STOP, text=text)


def blocks(content: Any, type: str) -> list[dict[str, Any]]:
    return [block for block in items(content) if isinstance(block, dict) and block.get("type") == type]


def parse(text: bytes | str) -> dict[str, Any] | None:
    try:
        row = loads(text)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
