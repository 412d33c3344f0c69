"""Plain values with a checksum, so that nothing damaged is ever decoded."""

import marshal
import zlib
from pathlib import Path
from typing import Any

from gitmem.files import write_atomically


class Damaged(Exception):
    """Something in the cache is missing or is not what was written."""


def encode(value: Any) -> bytes:
    data = marshal.dumps(value)
    return _checksum(data) + data


def decode(data: bytes) -> Any:
    if data[:4] != _checksum(data[4:]):
        raise Damaged
    return marshal.loads(data[4:])


def read(path: Path) -> Any:
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise Damaged from error


def write(path: Path, value: Any) -> None:
    write_atomically(path, encode(value))


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data, marshal.version).to_bytes(4)
