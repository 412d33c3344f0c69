"""Making a clone obey the tombstones it has, whether its own purge or another clone's wrote them."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from gitmem.errors import Busy, Unreadable
from gitmem.files import write_atomically
from gitmem.git import log, packing
from gitmem.git.message import Message
from gitmem.git.program import git, read_objects
from gitmem.git.tombstones import Tombstones
from gitmem.history import local_copies, rewrite
from gitmem.memory.key import Key
from gitmem.store import enforced, journal
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir


class Cleaned(NamedTuple):
    commits: Mapping[str, str]  # the new id of each that changed
    versions: list[tuple[str, bytes]]  # of the memories that went


def apply(store: Memories, store_dir: StoreDir, tombstones: Tombstones) -> Cleaned:
    """Rewrite every branch and erase what is left over.

    The caller holds the repository's slow lock. A run that was cut short is completed by the next.
    """
    # Names the tombstones last applied and the commits then found clean, so that a sync looks only at new commits.
    marker = store_dir.git.git_dir / "gitmem-enforced"
    digest = hashlib.sha256("\n".join(sorted(tombstones.lines)).encode(errors="replace")).hexdigest()
    with store.runtime.lock.held():
        require_committed(store, store_dir)
        applied, *clean = marker.read_text().split() if marker.exists() else [""]
        refs = _refs(store_dir)
        known = [f"^{commit}" for commit in clean] if applied == digest else []
        result = rewrite.rewrite(store_dir.root, tombstones, [*refs.values(), *known])
        versions = _read(store_dir, result.dropped)
        if result.commits or applied != digest:
            marker.unlink(missing_ok=True)
            if (records := _read(store_dir, result.emptied)) or versions:
                purged = local_copies.describe(store, store_dir, versions, tombstones, records)
                local_copies.erase(store, store_dir, purged, tombstones)
            _move_refs(store_dir, tombstones, refs, result.commits)
            (store_dir.git.git_dir / log.REMOVED_CACHE).unlink(missing_ok=True)
            packing.drop_unreachable(store_dir.root)
            store.runtime.drop_index()
            enforced.note(store, {Key.of(path).repo for path, data in versions if b"enforce" in data})
        write_atomically(marker, " ".join([digest, *(result.commits.get(id, id) for id in refs.values())]).encode())
    return Cleaned(result.commits, versions)


def require_committed(store: Memories, store_dir: StoreDir) -> None:
    if not journal.commit(store.runtime, store_dir, patience=3):
        raise Busy(f"In {store_dir.root} {store_dir.git.busy() or 'git is busy'}; finish that and try again.")


def _read(store_dir: StoreDir, paths: Mapping[str, str]) -> list[tuple[str, bytes]]:
    return [(paths[blob], data) for blob, data in read_objects(store_dir.root, paths)]


def _refs(store_dir: StoreDir) -> dict[str, str]:
    """All but symbolic refs, annotated tags and the stash, which are not ours to change."""
    listing = git(store_dir.root, "for-each-ref", "--format=%(objecttype)%(symref) %(objectname) %(refname)")
    rows = (line.split(" ") for line in os.fsdecode(listing).splitlines())
    return {name: id for kind, id, name in rows if kind == "commit" and name != "refs/stash"}


def _move_refs(store_dir: StoreDir, tombstones: Tombstones, refs: dict[str, str], new: Mapping[str, str]) -> None:
    branch, head = store_dir.git.branch(), store_dir.git.head()
    # An ordinary commit first brings the files and git's index to the state that the new history ends in.
    files = log.between(store_dir.git, head, new.get(head, head))
    for file in files:
        with suppress(Unreadable):
            data = store_dir.read(file.path)
            if data and (file.new or tombstones.new_path(file.path) != file.path):
                store_dir.write(tombstones.new_path(file.path), rewrite.without_turns(tombstones, file.path, data))
            if not file.new:
                store_dir.write(file.path, None)
    changes = {file.path: store_dir.git.read(file.new) if file.new else None for file in files}
    current = refs | {branch: store_dir.git.commit(changes, Message("Remove purged memories")) or head}
    moves = "".join(f"update {name} {new[id]} {current[name]}\n" for name, id in refs.items() if id in new)
    git(store_dir.root, "update-ref", "--stdin", stdin=os.fsencode(moves))
