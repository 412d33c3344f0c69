"""Keeping what a session once marked `<private>` hidden, without keeping that text.

For each marked piece a file holds a short checksum of its start, its length and a hash. Any later text is searched
for a stretch with all three.
"""

import hashlib
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from gitmem.home import Home
from gitmem.memory.names import suffix
from gitmem.redact import private_spans, redact

MAX_PIECES = 5000  # from one text
_START_BYTES = 3


def note(home: Home, session: str, text: str) -> None:
    """Take in what the text marks."""
    spans = private_spans(text)[:MAX_PIECES] if "private" in text.lower() else []
    # A password also turns up inside a URL or a JSON string.
    spellings = {_plain(each) for span in spans for each in (span, quote(span, safe=""), json.dumps(span)[1:-1])}
    lines = {f"{_checksum(piece, 0)} {len(piece)} {_digest(session, piece)}" for piece in spellings}
    if new := lines and lines - set(_noted(home, session)):
        home.create()
        _file(home, session).parent.mkdir(exist_ok=True)
        with open(_file(home, session), "a", encoding="ascii") as file:
            file.write("".join(f"\n{line}" for line in new))


def hide(home: Home, session: str, text: str) -> str:
    """The text without secrets, and without anything that the session has marked so far."""
    text = redact(text)
    hidden = set(_recurring(home, session, text)) if text else ()
    return redact(text, hidden) if hidden else text


def _recurring(home: Home, session: str, text: str) -> Iterator[str]:
    by_start: dict[int, list[tuple[int, str]]] = {}
    for line in _noted(home, session):
        with suppress(ValueError):  # A line that a crash cut short.
            checksum, length, digest = line.split()
            by_start.setdefault(int(checksum), []).append((int(length), digest))
    plain = _plain(text) if by_start else b""
    for at in range(len(plain)):
        for size, digest in by_start.get(_checksum(plain, at), ()):
            if _digest(session, plain[at : at + size]) == digest:
                yield plain[at : at + size].decode()


def _noted(home: Home, session: str) -> list[str]:
    try:
        return _file(home, session).read_text("ascii", "replace").splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return []


def _file(home: Home, session: str) -> Path:
    return home.local / "sessions" / f"{suffix(session or '-', 16)}.private"


def _plain(text: str) -> bytes:
    return " ".join(text.lower().split()).encode(errors="replace")


def _checksum(plain: bytes, at: int) -> int:
    """Ten bits rule out nearly every position, and say little of the text."""
    return zlib.crc32(plain[at : at + _START_BYTES]) % 1024


def _digest(session: str, piece: bytes) -> str:
    return hashlib.sha256(session.encode(errors="replace") + piece).hexdigest()[:24]
