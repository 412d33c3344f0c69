"""What changed in the text of memories, as unified diffs that are safe to print."""

import difflib
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import NotFound
from gitmem.git import log
from gitmem.git.program import commit_named, run
from gitmem.history import revisions
from gitmem.memory.markdown import MAX_FILE_BYTES
from gitmem.redact import redact
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.text import clean, one_line

MAX_DIFF_BYTES = 16 << 20
_SHORT = 200  # lines; difflib's time grows with the square of a text, so longer ones are worth starting git for
_PLAIN = ("--no-index", "--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=3")


class Difference(NamedTuple):
    store: str
    old_path: str | None
    new_path: str | None
    patch: str


def diff(
    store: Memories, ref: str = "", *, old: str = "", new: str = "", session: str = "", everywhere: bool = False
) -> list[Difference]:
    """The latest change, the net effect of a session, or what changed between two revisions."""
    if old or new:
        return _between(store, ref, old or f"{new}~1", new or "HEAD", everywhere)
    found = revisions.entries(store, ref, session=session, everywhere=everywhere, limit=None if session else 1)
    differences: list[Difference] = []
    for name in dict.fromkeys(revision.store for revision in found):
        effects = revisions.net([revision.change for revision in found if revision.store == name])
        differences += of_moves(store.store_dir(name), log.by_origin([file for file, _ in effects]))
    return differences


def patch(store: Memories, revision: revisions.Revision) -> list[Difference]:
    return list(of_moves(store.store_dir(revision.store), log.by_origin(revision.change.files)))


def _between(store: Memories, ref: str, old: str, new: str, everywhere: bool) -> list[Difference]:
    for store_dir, paths in revisions.places(store, ref, everywhere):
        if (first := commit_named(store_dir.root, old)) and (last := commit_named(store_dir.root, new)):
            return list(of_moves(store_dir, log.memories_between(store_dir.git, first, last, paths)))
    raise NotFound(f"There is no revision range {old[:80]}..{new[:80]}; take revisions from `gitmem log`.")


def of_moves(store_dir: StoreDir, files: Mapping[str, log.File]) -> Iterator[Difference]:
    """`files` are by the path that each had before."""
    sizes = log.sizes(store_dir.root, {blob for file in files.values() for blob in (file.old, file.new) if blob})
    room = MAX_DIFF_BYTES
    for origin, file in files.items():
        old, new = one_line(origin, 500) if file.old else None, one_line(file.path, 500) if file.new else None
        if room > 0:
            hunks = _hunks(_lines(store_dir, file.old, sizes), _lines(store_dir, file.new, sizes))
            room -= sum(map(len, hunks))
        else:
            hunks = [f"[not shown, since the diff is past {MAX_DIFF_BYTES >> 20} MB; ask for this memory alone]"]
        patch = "\n".join([f"--- {old or '/dev/null'}", f"+++ {new or '/dev/null'}", *hunks])
        yield Difference(store_dir.name, old, new, patch)


def _hunks(old: list[str], new: list[str]) -> list[str]:
    if min(len(old), len(new)) <= _SHORT:
        return list(difflib.unified_diff(old, new, lineterm=""))[2:]
    with tempfile.TemporaryDirectory() as folder:
        for name, lines in (("old", old), ("new", new)):
            Path(folder, name).write_bytes("".join(f"{line}\n" for line in lines).encode())
        patch = run(Path(folder), "diff", *_PLAIN, "old", "new").stdout
    return patch.decode(errors="replace").splitlines()[4:]


def _lines(store_dir: StoreDir, blob: str | None, sizes: Mapping[str, int]) -> list[str]:
    # Plain git can commit anything, and this may be read by an agent.
    if not blob:
        return []
    if sizes[blob] > MAX_FILE_BYTES:
        return [f"[{sizes[blob]:,} bytes, too large to show]"]
    return redact(clean(store_dir.git.read(blob).decode(errors="replace"))).splitlines()
