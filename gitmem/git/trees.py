"""Reading and changing the trees of a commit."""

import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from dulwich.objects import ObjectID, Tree, TreeEntry

from gitmem.git.objects import Batch, EncodedTree, Objects
from gitmem.git.worktree import FILE_MODE, MAX_DEPTH, folded

EMPTY = Tree().id.decode()


class Listing:
    """A folder's tree, as one dulwich `Tree` for each first byte of a name. Their bytes end to end are git's tree.

    A commit then encodes only the piece that it changes. A whole folder of 10,000 would take most of its time.
    """

    def __init__(self, pieces: dict[bytes, Tree]) -> None:
        self._pieces = pieces

    @classmethod
    def of(cls, tree: Tree) -> "Listing":
        return cls({first: _tree(entries) for first, entries in groupby(tree.iteritems(), lambda each: each.path[:1])})

    def __iter__(self) -> Iterator[TreeEntry]:
        return (entry for first in sorted(self._pieces) for entry in self._pieces[first].iteritems())

    def get(self, name: bytes) -> tuple[int, str]:
        """The mode and id. The mode is 0 if nothing has this name."""
        piece = self._pieces.get(name[:1])
        return (piece[name][0], piece[name][1].decode()) if piece and name in piece else (0, "")

    def subtree(self, name: bytes) -> str:
        mode, id = self.get(name)
        return id if stat.S_ISDIR(mode) else EMPTY

    def changed(self, changes: list[tuple[bytes, int, str | None]]) -> "Listing":
        """A file replaces a folder of its name, and the other way round. A removal touches only its own kind."""
        firsts = {name[:1] for name, _, _ in changes}
        copies = {first: _tree(self._pieces.get(first, Tree()).iteritems()) for first in firsts}
        for name, mode, id in changes:
            piece = copies[name[:1]]
            if id:
                piece.add(name, mode, ObjectID(id.encode()))
            elif name in piece and stat.S_ISDIR(piece[name][0]) == stat.S_ISDIR(mode):
                del piece[name]
        return Listing(self._pieces | copies)

    def encoded(self) -> EncodedTree:
        return EncodedTree.from_string(b"".join(self._pieces[first].as_raw_string() for first in sorted(self._pieces)))


class Trees:
    """Keeps the latest listing seen for each folder. A kept one is never changed, so threads may share it."""

    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._folders: dict[bytes, tuple[str, Listing]] = {}

    def fork(self) -> "Trees":
        other = Trees(self._objects)
        other._folders = self._folders.copy()
        return other

    def blob_id(self, tree: str, path: str) -> str | None:
        """None unless a regular file is there."""
        *folders, name = os.fsencode(path).split(b"/")
        folder = b""
        for step in folders:
            tree = self._load(folder, tree).subtree(step)
            folder += step + b"/"
        mode, id = self._load(folder, tree).get(name)
        return id if stat.S_ISREG(mode) else None

    def files(self, tree: str, folder: bytes = b"") -> Iterator[tuple[bytes, str]]:
        """The path and blob id of every regular file."""
        for name, mode, id in self._load(folder, tree):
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
        for name, mode, id in self._load(folder, tree):
            if below := wanted.get(folded(name)):
                if stat.S_ISDIR(mode):
                    yield from self.spellings(id.decode(), below, folder + name + b"/")
                elif b"" in below:
                    yield folder + name

    def changed(self, tree: str, blobs: Mapping[str, str | None], batch: Batch) -> str:
        """The tree with these files set or, for None, removed. New trees go into `batch`."""
        return self._changed(b"", tree, {os.fsencode(path): blob for path, blob in blobs.items()}, batch)

    def _changed(self, folder: bytes, tree: str, blobs: Mapping[bytes, str | None], batch: Batch) -> str:
        # dulwich's `commit_tree_changes` fails where a file and a folder trade places, or a removed file is absent.
        listing = self._load(folder, tree)
        changes: list[tuple[bytes, int, str | None]] = []
        below: dict[bytes, dict[bytes, str | None]] = {}
        for path, blob in blobs.items():
            name, slash, rest = path.partition(b"/")
            if slash:
                below.setdefault(name, {})[rest] = blob
            else:
                changes.append((name, FILE_MODE, blob))
        for name, inner in below.items():
            subtree = self._changed(folder + name + b"/", listing.subtree(name), inner, batch)
            changes.append((name, stat.S_IFDIR, None if subtree == EMPTY else subtree))
        listing = listing.changed(changes)
        tree = batch.add_object(listing.encoded())
        self._folders[folder] = tree, listing
        return tree

    def _load(self, folder: bytes, tree: str) -> Listing:
        if tree == EMPTY:
            return Listing({})
        known = self._folders.get(folder)
        if not known or known[0] != tree:
            known = self._folders[folder] = tree, Listing.of(Tree.from_string(self._objects.read(tree)))
        return known[1]


def _tree(entries: Iterable[TreeEntry]) -> Tree:
    tree = Tree()
    for entry in entries:
        tree.add(*entry)
    return tree
