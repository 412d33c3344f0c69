"""Keeping what a session once marked `<private>` hidden, without keeping that text.

For each marked piece a file holds a short checksum of its start, its length and a hash. Any later text is searched
for a stretch with all three.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

from gitmem.home import Home
from gitmem.memory.names import suffix
from gitmem.redact import private_spans, redact

MAX_PIECES = 5000  # from one text
_START_BYTES = 3


class Marks:
    """What one session has marked so far."""

    def __init__(self, home: Home, session: str) -> None:
        self._home = home
        self._session = session
        self._file = home.local / "sessions" / f"{suffix(session or '-', 16)}.private"
        self._lines: set[str] = set()
        with suppress(FileNotFoundError, NotADirectoryError):
            self._lines.update(self._file.read_text("ascii", "replace").splitlines())

    def note(self, text: str) -> None:
        """Take in what the text marks."""
        spans = private_spans(text)[:MAX_PIECES] if "private" in text.lower() else []
        # A password also turns up inside a URL or a JSON string.
        spellings = {_plain(each) for span in spans for each in (span, quote(span, safe=""), json.dumps(span)[1:-1])}
        lines = {f"{_checksum(piece, 0)} {len(piece)} {self._digest(piece)}" for piece in spellings}
        if new := lines - self._lines:
            self._lines |= new
            self._home.create()
            self._file.parent.mkdir(exist_ok=True)
            with open(self._file, "a", encoding="ascii") as file:
                file.write("".join(f"\n{line}" for line in new))

    def hide(self, text: str) -> str:
        """The text without secrets, and without anything that is marked."""
        text = redact(text)
        return redact(text, set(self._recurring(text))) if self._lines else text

    def _recurring(self, text: str) -> Iterator[str]:
        by_start: dict[int, list[tuple[int, str]]] = {}
        for line in self._lines:
            with suppress(ValueError):  # A line that a crash cut short.
                checksum, length, digest = line.split()
                by_start.setdefault(int(checksum), []).append((int(length), digest))
        plain = _plain(text)
        for at in range(len(plain)):
            for size, digest in by_start.get(_checksum(plain, at), ()):
                if self._digest(plain[at : at + size]) == digest:
                    yield plain[at : at + size].decode()

    def _digest(self, piece: bytes) -> str:
        return hashlib.sha256(self._session.encode(errors="replace") + piece).hexdigest()[:24]


def _plain(text: str) -> bytes:
    return " ".join(text.lower().split()).encode(errors="replace")


def _checksum(plain: bytes, at: int) -> int:
    """Ten bits rule out nearly every position, and say little of the text."""
    return zlib.crc32(plain[at : at + _START_BYTES]) % 1024
