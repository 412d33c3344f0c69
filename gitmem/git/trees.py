"""Trees as sorted lists of their entries' bytes. Changing one of 10,000 entries is then a bisect and a join."""

import os
import re
from bisect import bisect_left, insort
from collections.abc import Iterator, Mapping

from gitmem.git.objects import Batch, Objects
from gitmem.git.worktree import MAX_DEPTH

EMPTY = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

_ENTRY = re.compile(rb"[0-7]+ [^\0]+\0.{20}", re.DOTALL)
_FOLDER, _FILE = b"40000 ", b"100644 "


class Trees:
    """Keeps the latest tree seen for each folder. Lists are never changed in place, so threads may share them."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._folders: dict[bytes, tuple[str, list[bytes]]] = {}

    def fork(self) -> "Trees":
        other = Trees(self._objects)
        other._folders = self._folders.copy()
        return other

    def blob_id(self, tree: str, path: str) -> str | None:
        """None unless a regular file is there."""
        *folders, name = os.fsencode(path).split(b"/")
        folder = b""
        for step in folders:
            tree = _id(_find(self._entries(folder, tree), step + b"/")) or EMPTY
            folder += step + b"/"
        entry = _find(self._entries(folder, tree), name)
        return _id(entry) if entry.startswith(b"100") else None

    def files(self, tree: str, folder: bytes = b"") -> Iterator[tuple[bytes, str]]:
        """The path and blob id of every regular file."""
        for entry in self._entries(folder, tree):
            if entry.startswith(_FOLDER) and folder.count(b"/") < MAX_DEPTH:
                yield from self.files(entry[-20:].hex(), folder + _key(entry))
            elif entry.startswith(b"100"):
                yield folder + _key(entry), entry[-20:].hex()

    def changed(self, tree: str, blobs: Mapping[str, str | None], batch: Batch) -> str:
        """The tree with these files set or, for None, removed. New trees go into `batch`."""
        return self._changed(b"", tree, {os.fsencode(path): blob for path, blob in blobs.items()}, batch)

    def _changed(self, folder: bytes, tree: str, blobs: Mapping[bytes, str | None], batch: Batch) -> str:
        entries = self._entries(folder, tree).copy()
        below: dict[bytes, dict[bytes, str | None]] = {}
        for path, blob in blobs.items():
            name, slash, rest = path.partition(b"/")
            if slash:
                below.setdefault(name, {})[rest] = blob
            else:
                _put(entries, name, _FILE, blob)
        for name, inner in below.items():
            subtree = self._changed(folder + name + b"/", _id(_find(entries, name + b"/")) or EMPTY, inner, batch)
            _put(entries, name, _FOLDER, None if subtree == EMPTY else subtree)
        tree = batch.add("tree", b"".join(entries))
        self._folders[folder] = tree, entries
        return tree

    def _entries(self, folder: bytes, tree: str) -> list[bytes]:
        if tree == EMPTY:
            return []
        known = self._folders.get(folder)
        if not known or known[0] != tree:
            known = self._folders[folder] = tree, _ENTRY.findall(self._objects.read(tree))
        return known[1]


def _key(entry: bytes) -> bytes:
    """git sorts a folder as if its name ended in a slash."""
    return entry[6:-21] + b"/" if entry.startswith(_FOLDER) else entry[7:-21]


def _id(entry: bytes) -> str | None:
    return entry[-20:].hex() or None


def _find(entries: list[bytes], key: bytes) -> bytes:
    at = bisect_left(entries, key, key=_key)
    return entries[at] if at < len(entries) and _key(entries[at]) == key else b""


def _put(entries: list[bytes], name: bytes, mode: bytes, id: str | None) -> None:
    # A file replaces a folder of its name, and the other way round; a removal touches only its own kind.
    for key in (name, name + b"/") if id else (name + b"/" if mode == _FOLDER else name,):
        if _find(entries, key):
            del entries[bisect_left(entries, key, key=_key)]
    if id:
        insort(entries, mode + name + b"\0" + bytes.fromhex(id), key=_key)
