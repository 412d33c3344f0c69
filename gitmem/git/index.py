"""git's index file (gitformat-index(5), versions 2 and 3) as a sorted list of its entries' bytes.

dulwich decodes and encodes every entry, which at 10,000 files takes many times what a whole commit may.
"""

import hashlib
import os
import struct
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.files import flush_to_disk
from gitmem.git.worktree import FILE_MODE, Files

_STAT = struct.Struct(">10I")
_NO_STAT = _STAT.pack(0, 0, 0, 0, 0, 0, FILE_MODE, 0, 0, 0)
_MODIFIED, _SIZE, _BLOB = slice(8, 12), slice(36, 40), slice(40, 60)  # in an entry
_EXTENDED = 0x40  # in byte 60 of an entry
_SKIP_WORKTREE = 0x40  # in byte 62 of an extended one

Stamp = tuple[int, int, bytes]


class Unsupported(GitmemError):
    """A compressed, split or sparse index."""

    def __init__(self) -> None:
        super().__init__("gitmem cannot write this store's git index; run `git sparse-checkout disable` in it.")


class Index(NamedTuple):
    entries: list[bytes]
    stamp: Stamp
    version: int = 2
    recent: Sequence[bytes] = ()  # the files that may have been written in the same second as the index

    @classmethod
    def read(cls, path: Path) -> "Index":
        """Raises `ValueError` if the file is damaged."""
        # Stamped first: if git replaces the file meanwhile, what we hold merely looks stale.
        stamp = stamp_of(path)
        data = path.read_bytes()
        try:
            _, version, count = struct.unpack_from(">4sII", data)
            if version == 4:
                raise Unsupported
            entries, second = _split(data, count), _second(stamp)
        except (struct.error, IndexError) as error:
            raise ValueError("the index is truncated") from error
        return cls(entries, stamp, version, [_name(entry) for entry in entries if entry[_MODIFIED] >= second])

    def clean_blob(self, name: bytes, stat: os.stat_result) -> str | None:
        """The file's blob id, if its stat data proves that it has not changed since it was hashed."""
        entry = self._entry(name)
        # A file written in the same clock tick as the index could have changed again unnoticed.
        is_older = stat.st_mtime_ns < self.stamp[0]
        return entry[_BLOB].hex() if entry and is_older and _describes(entry, stat) else None

    def leaves_out(self, name: bytes) -> bool:
        """Whether git keeps this file off the disk on purpose, as in a sparse checkout."""
        entry = self._entry(name)
        return bool(entry and entry[60] & _EXTENDED and entry[62] & _SKIP_WORKTREE)

    def changed(self, files: Files, new: Mapping[bytes, bytes | None]) -> "Index":
        """With these entries set or, for None, removed."""
        recent = {name for name in self.recent if self._entry(name)[_MODIFIED] >= _second(self.stamp)}
        entries = self.entries.copy()
        # git compares whole seconds, so it hashes any file as young as the index. Under a newer index it would miss
        # an edit to one of those. So, as git does, we clear the size of any that has changed.
        for name in recent - new.keys():
            old, stat = self._entry(name), files.stat(name)
            if not stat or not _describes(old, stat):
                entries[_between(entries, name, name + b"\0")] = [old[: _SIZE.start] + bytes(4) + old[_SIZE.stop :]]
        # A file replaces a folder of its name, and the other way round.
        for folder in _ancestors({os.path.dirname(name) for name, entry in new.items() if entry}):
            entries[_between(entries, folder, folder + b"\0")] = []
        for name, entry in new.items():
            if entry:
                entries[_between(entries, name + b"/", name + b"0")] = []
            entries[_between(entries, name, name + b"\0")] = [entry] if entry else []
        return self._replace(entries=entries, recent=[*recent, *new])

    def write(self, path: Path) -> "Index":
        """Extensions are left out: each is a cache that our change would make wrong, and git rebuilds it."""
        data = b"".join([struct.pack(">4sII", b"DIRC", self.version, len(self.entries)), *self.entries])
        with open(path, "xb") as file:
            file.write(data)
            file.write(hashlib.sha1(data, usedforsecurity=False).digest())
            file.flush()
            flush_to_disk(file.fileno())  # The last flush of a commit. On macOS it covers the earlier ones.
        return self._replace(stamp=stamp_of(path))

    def _entry(self, name: bytes) -> bytes:
        return b"".join(self.entries[_between(self.entries, name, name + b"\0")][:1])


def entry_for(name: bytes, blob: str, stat: os.stat_result | None) -> bytes:
    """Without `stat`, git and we will hash the file to learn whether it matches."""
    entry = (
        (_packed(stat) if stat else _NO_STAT) + bytes.fromhex(blob) + struct.pack(">H", min(len(name), 0xFFF)) + name
    )
    return entry + bytes(8 - len(entry) % 8)


def stamp_of(path: Path) -> Stamp:
    """The time, size and checksum, which tell whether git has rewritten the file."""
    with open(path, "rb", buffering=0) as file:
        stat = os.fstat(file.fileno())
        file.seek(max(stat.st_size - 20, 0))
        return stat.st_mtime_ns, stat.st_size, file.read(20)


def _second(stamp: Stamp) -> bytes:
    """As an entry holds it, so that the two compare as bytes."""
    return struct.pack(">I", stamp[0] // 10**9 & 0xFFFFFFFF)


def _split(data: bytes, count: int) -> list[bytes]:
    entries, at = [], 12
    for _ in range(count):
        end = data.index(b"\0", at + (64 if data[at + 60] & _EXTENDED else 62))
        end += 8 - (end - at) % 8
        entries.append(data[at:end])
        at = end
    while at < len(data) - 20:
        signature, size = struct.unpack_from(">4sI", data, at)
        if signature in (b"link", b"sdir"):
            raise Unsupported
        at += 8 + size
    if at != len(data) - 20:
        raise ValueError("the index is truncated")
    return entries


def _name(entry: bytes) -> bytes:
    return entry[64 if entry[60] & _EXTENDED else 62 :].rstrip(b"\0")


def _ancestors(folders: set[bytes]) -> set[bytes]:
    return {folder.rsplit(b"/", up)[0] for folder in folders for up in range(folder.count(b"/") + 1)}


def _between(entries: list[bytes], first: bytes, after: bytes) -> slice:
    start = end = bisect_left(entries, first, key=_name)
    while end < len(entries) and _name(entries[end]) < after:
        end += 1
    return slice(start, end)


def _packed(stat: os.stat_result) -> bytes:
    times = (*divmod(stat.st_ctime_ns, 10**9), *divmod(stat.st_mtime_ns, 10**9))
    fields = (*times, stat.st_dev, stat.st_ino, FILE_MODE, stat.st_uid, stat.st_gid, stat.st_size)
    return _STAT.pack(*[field & 0xFFFFFFFF for field in fields])


def _describes(entry: bytes, stat: os.stat_result) -> bool:
    now = _packed(stat)
    return entry[:16] == now[:16] and entry[20:24] == now[20:24] and entry[_SIZE] == now[_SIZE]
