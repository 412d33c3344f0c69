"""Reading and changing the trees of a commit."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping

from dulwich.objects import ObjectID, Tree

from gitmem.git.objects import Batch, Objects
from gitmem.git.worktree import FILE_MODE, MAX_DEPTH, folded

EMPTY = Tree().id.decode()


class Trees:
    """Keeps the latest tree seen for each folder. A kept tree is never changed, so threads may share it."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._folders: dict[bytes, tuple[str, Tree]] = {}

    def fork(self) -> "Trees":
        other = Trees(self._objects)
        other._folders = self._folders.copy()
        return other

    def blob_id(self, tree: str, path: str) -> str | None:
        """None unless a regular file is there."""
        *folders, name = os.fsencode(path).split(b"/")
        folder = b""
        for step in folders:
            tree = _subtree(self._load(folder, tree), step)
            folder += step + b"/"
        entries = self._load(folder, tree)
        return entries[name][1].decode() if name in entries and stat.S_ISREG(entries[name][0]) else None

    def files(self, tree: str, folder: bytes = b"") -> Iterator[tuple[bytes, str]]:
        """The path and blob id of every regular file."""
        for name, mode, id in self._load(folder, tree).iteritems():
            if stat.S_ISDIR(mode) and folder.count(b"/") < MAX_DEPTH:
                yield from self.files(id.decode(), folder + name + b"/")
            elif stat.S_ISREG(mode):
                yield folder + name, id.decode()

    def spellings(self, tree: str, paths: Iterable[bytes], folder: bytes = b"") -> Iterator[bytes]:
        """The files that a disk which ignores case would take for one of these paths."""
        wanted: dict[str, list[bytes]] = {}
        for path in paths:
            name, _, rest = path.partition(b"/")
            wanted.setdefault(folded(name), []).append(rest)
        entries = self._load(folder, tree)
        for name in entries:
            if below := wanted.get(folded(name)):
                if stat.S_ISDIR(entries[name][0]):
                    yield from self.spellings(_subtree(entries, name), below, folder + name + b"/")
                elif b"" in below:
                    yield folder + name

    def changed(self, tree: str, blobs: Mapping[str, str | None], batch: Batch) -> str:
        """The tree with these files set or, for None, removed. New trees go into `batch`."""
        return self._changed(b"", tree, {os.fsencode(path): blob for path, blob in blobs.items()}, batch)

    def _changed(self, folder: bytes, tree: str, blobs: Mapping[bytes, str | None], batch: Batch) -> str:
        # dulwich's `commit_tree_changes` fails where a file and a folder trade places, or a removed file is absent.
        entries = Tree.from_string(self._load(folder, tree).as_raw_string())
        below: dict[bytes, dict[bytes, str | None]] = {}
        for path, blob in blobs.items():
            name, slash, rest = path.partition(b"/")
            if slash:
                below.setdefault(name, {})[rest] = blob
            else:
                _put(entries, name, FILE_MODE, blob)
        for name, inner in below.items():
            subtree = self._changed(folder + name + b"/", _subtree(entries, name), inner, batch)
            _put(entries, name, stat.S_IFDIR, None if subtree == EMPTY else subtree)
        tree = batch.add_object(entries)
        self._folders[folder] = tree, entries
        return tree

    def _load(self, folder: bytes, tree: str) -> Tree:
        if tree == EMPTY:
            return Tree()
        known = self._folders.get(folder)
        if not known or known[0] != tree:
            known = self._folders[folder] = tree, Tree.from_string(self._objects.read(tree))
        return known[1]


def _subtree(tree: Tree, name: bytes) -> str:
    return tree[name][1].decode() if name in tree and stat.S_ISDIR(tree[name][0]) else EMPTY


def _put(tree: Tree, name: bytes, mode: int, id: str | None) -> None:
    """A file replaces a folder of its name, and the other way round. A removal touches only its own kind."""
    if id:
        tree.add(name, mode, ObjectID(id.encode()))
    elif name in tree and stat.S_ISDIR(tree[name][0]) == stat.S_ISDIR(mode):
        del tree[name]
