"""What changed in the text of memories, as unified diffs that are safe to print."""

import difflib
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import NotFound
from gitmem.git import log
from gitmem.git.program import run
from gitmem.history import revisions
from gitmem.memory.markdown import MAX_FILE_BYTES
from gitmem.redact import redact
from gitmem.store import Store
from gitmem.store.tree import Tree
from gitmem.text import clean, one_line

_SHORT = 200  # lines; difflib's time grows with the square of a text, so longer ones are worth starting git for
_PLAIN = ("--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=3")


class Difference(NamedTuple):
    store: str
    old_path: str | None
    new_path: str | None
    patch: str


def latest(store: Store, ref: str = "", *, session: str = "", everywhere: bool = False) -> Iterator[Difference]:
    """The last change, or the net effect of a session."""
    found = revisions.entries(store, ref, session=session, everywhere=everywhere, limit=None if session else 1)
    for tree in dict.fromkeys(entry.tree for entry in found):
        yield from of_files(tree, [file for file, _ in revisions.net([e.change for e in found if e.tree is tree])])


def between(store: Store, ref: str, old: str, new: str, *, everywhere: bool = False) -> Iterator[Difference]:
    for tree, paths in revisions.places(store, ref, everywhere):
        if (first := revisions.commit_named(tree, old)) and (last := revisions.commit_named(tree, new)):
            files = log.between(tree.git, first, last, paths)
            return of_files(tree, [file for file in files if log.is_memory(file.path)])
    raise NotFound(f"There is no revision range {old[:80]}..{new[:80]}; take revisions from `gitmem log`.")


def of_files(tree: Tree, files: Sequence[log.File]) -> Iterator[Difference]:
    for origin, file in log.by_origin(files).items():
        old, new = one_line(origin, 500) if file.old else None, one_line(file.path, 500) if file.new else None
        hunks = _hunks(_lines(tree, file.old), _lines(tree, file.new))
        patch = "\n".join([f"--- {old or '/dev/null'}", f"+++ {new or '/dev/null'}", *hunks])
        yield Difference(tree.name, old, new, patch)


def _hunks(old: list[str], new: list[str]) -> list[str]:
    if min(len(old), len(new)) <= _SHORT:
        return list(difflib.unified_diff(old, new, lineterm=""))[2:]
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in (("old", old), ("new", new)):
            Path(folder, name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        patch = run(Path(folder), "diff", *_PLAIN, "old", "new").stdout
    return patch.decode(errors="replace").splitlines()[4:]


def _lines(tree: Tree, blob: str | None) -> list[str]:
    # Plain git can commit anything, and this may be read by an agent.
    data = tree.git.read(blob) if blob else b""
    if len(data) > MAX_FILE_BYTES:
        return [f"[{len(data):,} bytes, too large to show]"]
    return redact(clean(data.decode(errors="replace"))).splitlines()
