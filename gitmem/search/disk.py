"""A shelf's folder: one file a segment, and a manifest that names them and their dead memories.

Every manifest describes a whole, consistent shelf, so the last process to save simply wins: whatever its view lacks
shows up as a changed stamp at the next scan. Files carry a checksum, and nothing unchecked is ever decoded.
"""

import marshal
import struct
import sys
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gitmem.files import TEMP_PREFIX, write_atomically
from gitmem.locks import Lock
from gitmem.memory.model import Card
from gitmem.search.segment import LINK, ROW, Part, Segment
from gitmem.search.table import TermTable

FORMAT = 4  # Raise it when tokens, sections or rows change: older files then fail their checksum and are rebuilt.
_SEED = zlib.crc32(f"{FORMAT} {Card._fields} {sys.byteorder} {marshal.version}".encode())
_HEADER = struct.Struct("<QI")  # the size and checksum of what follows
_MANIFEST = "manifest"


class Damaged(Exception):
    """A file is missing or is not what was written."""


def lock(folder: Path) -> Lock:
    return Lock(folder / "lock")


def read_parts(folder: Path) -> list[Part]:
    """Empty if anything is damaged."""
    for _ in range(3):  # Another process may be replacing segments between our reads.
        try:
            return [_read_part(folder / f"{name}.segment", dead) for name, dead in read(folder / _MANIFEST)]
        except Damaged:
            continue
    return []


def write_parts(folder: Path, parts: Sequence[Part]) -> None:
    with lock(folder).held():
        files = {folder / f"{part.segment.name}.segment": part for part in parts}
        for path, (segment, _) in files.items():
            if not _is_whole(path):
                write(path, _flatten(segment))
        manifest = [(segment.name, np.flatnonzero(~alive).tolist()) for segment, alive in parts]
        write(folder / _MANIFEST, manifest)
        for path in {*folder.glob("*.segment"), *folder.glob(f"{TEMP_PREFIX}*")} - files.keys():
            path.unlink(missing_ok=True)


def _flatten(segment: Segment) -> tuple[Any, ...]:
    assert isinstance(segment.postings, TermTable)
    cards = list(zip(*segment.cards, strict=True))  # by field, so that reading makes no tuples to throw away
    return segment.keys, segment.stamps, cards, segment.rows.tobytes(), segment.links.tobytes(), segment.postings.data


def _read_part(path: Path, dead: list[int]) -> Part:
    keys, stamps, cards, rows, links, table = read(path)
    cards = list(map(Card._make, zip(*cards, strict=True)))
    arrays = np.frombuffer(rows, ROW), np.frombuffer(links, LINK)
    part = Part.whole(Segment(keys, stamps, cards, *arrays, TermTable(table), path.stem))
    part.alive[dead] = False
    return part


def write(path: Path, value: Any) -> None:
    data = marshal.dumps(value)
    write_atomically(path, _HEADER.pack(len(data), zlib.crc32(data, _SEED)) + data)


def _is_whole(path: Path) -> bool:
    """By its size alone, which is cheap enough to ask at every save."""
    try:
        with path.open("rb") as file:
            return bool(_HEADER.unpack(file.read(_HEADER.size))[0] + _HEADER.size == path.stat().st_size)
    except (OSError, struct.error):
        return False


def read(path: Path) -> Any:
    try:
        data = memoryview(path.read_bytes())
    except OSError as error:
        raise Damaged from error
    body = data[_HEADER.size :]
    if data[: _HEADER.size] != _HEADER.pack(len(body), zlib.crc32(body, _SEED)):
        raise Damaged
    return marshal.loads(body)
