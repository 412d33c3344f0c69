"""Plain values in a file with a checksum, so that nothing damaged or of another layout is ever decoded."""

import marshal
import struct
import sys
import zlib
from pathlib import Path
from typing import Any

from gitmem.files import write_atomically
from gitmem.memory.model import MARKS, Card

FORMAT = 4  # Raise it when tokens, sections or rows change: older files then fail their checksum and are rebuilt.
_SEED = zlib.crc32(f"{FORMAT} {Card._fields} {MARKS} {sys.byteorder} {marshal.version}".encode())
_HEADER = struct.Struct("<QI")  # the size and checksum of what follows


class Damaged(Exception):
    """A file is missing or is not what was written."""


def read(path: Path) -> Any:
    try:
        data = memoryview(path.read_bytes())
    except OSError as error:
        raise Damaged from error
    body = data[_HEADER.size :]
    if data[: _HEADER.size] != _HEADER.pack(len(body), zlib.crc32(body, _SEED)):
        raise Damaged
    return marshal.loads(body)


def write(path: Path, value: Any) -> None:
    data = marshal.dumps(value)
    write_atomically(path, _HEADER.pack(len(data), zlib.crc32(data, _SEED)) + data)


def is_whole(path: Path) -> bool:
    """By its size alone, which is cheap enough to ask at every save."""
    try:
        with path.open("rb") as file:
            return bool(_HEADER.unpack(file.read(_HEADER.size))[0] + _HEADER.size == path.stat().st_size)
    except (OSError, struct.error):
        return False
