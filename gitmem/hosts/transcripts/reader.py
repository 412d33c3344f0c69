"""Streaming a transcript from where the last read ended."""

import codecs
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO, cast

from gitmem.errors import GitmemError
from gitmem.events import Event, Kind
from gitmem.hosts.payload import Payload
from gitmem.hosts.transcripts import chat_logs, opencode
from gitmem.hosts.transcripts.formats import FORMATS
from gitmem.hosts.transcripts.rows import LOOK_BACK, Format, parse
from gitmem.hosts.translate import tidy

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_ROW = 64 << 20  # A longer row counts as damaged.
MAX_DOCUMENT = 256 << 20  # for a file that can only be read whole
_HEAD_BYTES = 1 << 18
_HEADER_ROWS = 20  # The session and its folder are named within these.


def detect(path: Path | str) -> str | None:
    """The program that wrote this transcript, judging by its start."""
    if not os.path.isfile(path):
        return None
    head = _head(Path(path))
    if head.startswith(opencode.SQLITE) and Path(path).name.startswith("opencode"):
        return "opencode"
    signatures = {name: format.signature for name, format in FORMATS.items()}
    candidates = signatures if head.startswith(b"{") else chat_logs.SIGNATURES
    return next((name for name, signature in candidates.items() if re.search(signature, head)), None)


class Reader:
    """Iterate, then keep `offset` for next time: every event comes exactly once across such reads.

    A missing file, or a host with no known format, gives no events.
    Markdown, and a file that is one JSON document, is always read from its start.
    """

    def __init__(self, host: str, path: Path | str, offset: int = 0) -> None:
        self.offset = offset
        self.damaged = 0
        self.is_housekeeping = False  # the host ran this session for its own ends
        self._path = Path(path)
        self._base = Event(Kind.SESSION_START, host, session=self._path.stem, transcript=str(path))

    def __iter__(self) -> Iterator[Event]:
        name = self._base.host
        if not os.path.isfile(self._path):
            return
        if name in chat_logs.READERS:
            text = self._whole().decode("utf-8-sig", "replace").replace("\r\n", "\n")
            events = chat_logs.READERS[name](text, self._base)
            yield from (event for event in events if event.text or event.tool or event.kind is Kind.STOP)
        elif name == "opencode" and _head(self._path).startswith(opencode.SQLITE):
            yield from self._database()
        elif name == "opencode" or (name in FORMATS and self._path.suffix == ".json"):
            yield from self._document()
        elif name in FORMATS:
            with _opened(self._path) as file:
                yield from self._rows(file)

    def _database(self) -> Iterator[Event]:
        format = opencode.OpenCode(self._base, b"")
        try:
            for position, row in opencode.database_rows(self._path, self.offset):
                self.damaged += row is None
                yield from _events(format, row) if row else ()
                self.offset = position
        except sqlite3.Error as error:
            raise GitmemError(f"it is no OpenCode database that can be read ({error}); try its `export`.") from error

    def _document(self) -> Iterator[Event]:
        format = FORMATS[self._base.host](self._base, b"")
        if (document := parse(self._whole())) is None:
            raise GitmemError("it is not whole JSON; if its session is still running, try again later.")
        for row in format.rows_of(document):
            yield from _events(format, row if isinstance(row, dict) else {})

    def _whole(self) -> bytes:
        if self._path.stat().st_size > MAX_DOCUMENT:
            raise GitmemError(f"it is larger than {MAX_DOCUMENT >> 20} MB, the limit for this format; split it.")
        return self._path.read_bytes()

    def _rows(self, file: BinaryIO) -> Iterator[Event]:
        if self._path.suffix != ".zst" and self.offset > self._path.stat().st_size:  # The file was replaced.
            self.offset = 0
        new_format = partial(FORMATS[self._base.host], self._base, file.read(_HEAD_BYTES))
        abandoned = new_format().abandoned(partial(_lines, file), self.offset)
        if abandoned:
            yield from _rewinds(_past_header(new_format(), file, sys.maxsize), file, abandoned)
        yield from self._rows_from(max(self.offset - LOOK_BACK, 0), file, new_format, abandoned)

    def _rows_from(
        self, start: int, file: BinaryIO, new_format: Callable[[], Format], abandoned: set[int]
    ) -> Iterator[Event]:
        format = _past_header(new_format(), file, start)
        for position, line in _lines(file, start):
            row, format.missed_call = parse(line), False
            events = _events(format, row) if row and position not in abandoned else []
            if format.is_housekeeping:
                self.is_housekeeping = True
                return
            if position < self.offset:  # Given out already, and read again only for its calls.
                continue
            if format.missed_call and start:  # It began further back, as behind a screenshot.
                yield from self._rows_from(0, file, new_format, abandoned)
                return
            if row is None and line.endswith(b"\n"):
                self.damaged += bool(line.strip())
            elif row is None and len(line) < MAX_ROW:
                return  # Still being written.
            yield from events
            self.offset = position + len(line)


def _events(format: Format, row: Payload) -> list[Event]:
    return [event for raw in format.read(row) if (event := tidy(format.host, raw))]


def _past_header(format: Format, file: BinaryIO, end: int) -> Format:
    """The format, having learned from the rows before `end` which session and folder this is."""
    for position, line in islice(_lines(file, 0), _HEADER_ROWS):
        if format.base.folder or position >= end:
            break
        _events(format, parse(line) or {})
    return format


def _rewinds(format: Format, file: BinaryIO, abandoned: set[int]) -> list[Event]:
    """Hooks, or an earlier read, may have recorded those turns."""
    rows = (parse(line) or {} for position, line in _lines(file, min(abandoned)) if position in abandoned)
    prompts = (event for row in rows for event in _events(format, row) if event.kind is Kind.PROMPT)
    return [prompt._replace(kind=Kind.REWIND) for prompt in prompts]


def _lines(file: BinaryIO, position: int) -> Iterator[tuple[int, bytes]]:
    file.seek(position)
    while line := file.readline(MAX_ROW):
        yield position, line
        position += len(line)


def _head(path: Path) -> bytes:
    with _opened(path) as file:
        return file.read(_HEAD_BYTES).removeprefix(codecs.BOM_UTF8)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with zstd.ZstdFile(path) if path.suffix == ".zst" else open(path, "rb", buffering=1 << 16) as file:
            yield cast(BinaryIO, file)
    except (zstd.ZstdError, EOFError) as error:
        raise GitmemError(f"it cannot be unpacked ({error}).") from None
