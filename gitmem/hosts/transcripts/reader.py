"""Streaming a transcript from where the last read ended."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from gitmem import hosts
from gitmem.events import Event, Kind
from gitmem.hosts.transcripts import opencode
from gitmem.hosts.transcripts.formats import FORMATS
from gitmem.hosts.translate import finished, tidy

MAX_ROW = 64 << 20  # A longer row counts as damaged.
_HEADER_ROWS = 20  # The session and its folder are named within these.
_MAX_HELD = 200  # A call with this many events after it will never get its result.
_ENDS_WAITING = (Kind.PROMPT, Kind.ANSWER, Kind.STOP)


def detect(path: Path | str) -> str | None:
    """The host that wrote this transcript, judging by its start."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        head = file.read(1 << 18)
    if opencode.recognises(Path(path), head):
        return "opencode"
    if not head.startswith(b"{"):
        return None
    return next((name for name, format in FORMATS.items() if re.search(format.signature, head)), None)


class Reader:
    """Iterate, then keep `offset` for next time: every event comes exactly once across such reads.

    A missing file, or a host with no known format, gives no events.
    """

    def __init__(self, host: str, path: Path | str, offset: int = 0) -> None:
        self.offset = offset
        self.damaged = 0
        self._host = hosts.get(host)
        self._path = Path(path)
        self._base = Event(Kind.SESSION_START, self._host.name, session=self._path.stem, transcript=str(path))
        self._calls: dict[str, Event] = {}

    def __iter__(self) -> Iterator[Event]:
        if not os.path.isfile(self._path):
            return
        if self._host.name == "opencode":
            yield from self._steps()
        elif self._host.name in FORMATS:
            with open(self._path, "rb", buffering=1 << 16) as file:
                yield from self._lines(file)

    def _steps(self) -> Iterator[Event]:
        for position, events in opencode.steps(self._path, self.offset, self._base):
            self.damaged += events is None
            yield from filter(None, (tidy(self._host, event) for event in events or ()))
            self.offset = position

    def _lines(self, file: BinaryIO) -> Iterator[Event]:
        position = self._resume(file)
        wanted = re.compile(FORMATS[self._host.name].wanted).search
        held: list[Event] = []  # Events behind a call that has no result yet; the next read will start before them.
        while line := file.readline(MAX_ROW):
            whole = line.endswith(b"\n")
            if whole and line.startswith(b"{") and line.endswith((b"}\n", b"}\r\n")) and not wanted(line):
                pass
            elif (row := _parse(line)) is not None:
                held += self._events(row)
            elif not whole and len(line) < MAX_ROW:
                return  # Still being written.
            elif whole and line.strip():
                self.damaged += 1
            position += len(line)
            if len(held) > _MAX_HELD:
                self._calls.clear()
            if not self._calls:
                yield from held
                held.clear()
                self.offset = position

    def _resume(self, file: BinaryIO) -> int:
        if self.offset > os.fstat(file.fileno()).st_size:  # The file was replaced.
            self.offset = 0
        for _ in range(_HEADER_ROWS):
            if self._base.folder or file.tell() >= self.offset:
                break
            self._events(_parse(file.readline(MAX_ROW)) or {})
        self._calls.clear()
        return file.seek(self.offset)

    def _events(self, row: dict[str, Any]) -> list[Event]:
        joined = (self._join(event) for event in FORMATS[self._host.name].read(row, self._base))
        return [event for each in joined if each and (event := tidy(self._host, each))]

    def _join(self, event: Event) -> Event | None:
        """Formats give a header as SESSION_START, a call as BEFORE_TOOL and its result as a TOOL with no name."""
        tool = event.tool
        if event.kind is Kind.SESSION_START:
            self._base = event
        elif tool and event.kind is Kind.BEFORE_TOOL:
            self._calls[tool.call] = event
        elif tool and not tool.name:
            if (call := self._calls.pop(tool.call, None)) and call.tool:
                return event._replace(tool=finished(self._host, call.tool, tool.output, tool.failed, tool.exit_code))
        else:
            if event.kind in _ENDS_WAITING and self._calls:  # The agent has moved on, so its calls were abandoned.
                self._calls = {key: call for key, call in self._calls.items() if call.agent != event.agent}
            return event
        return None


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
