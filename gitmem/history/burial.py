"""Making a clone obey the tombstones it has, whether its own purge or another clone's wrote them."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress

from gitmem.errors import Busy, Unreadable
from gitmem.files import write_atomically
from gitmem.git import log, packing
from gitmem.git.message import Message
from gitmem.git.program import git, read_objects
from gitmem.git.tombstones import Tombstones
from gitmem.history import rewrite, traces
from gitmem.history.quotes import Phrases
from gitmem.store import journal
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir


def enforce(store: Memories, store_dir: StoreDir, tombstones: Tombstones) -> Mapping[str, str]:
    """Rewrite every branch and erase what is left over. Returns the new id of each commit that changed.

    The caller holds the repository's slow lock. A run that was cut short is completed by the next.
    """
    # Names the tombstones last enforced and the commits then found clean, so that a sync looks only at new commits.
    marker = store_dir.git.git_dir / "gitmem-enforced"
    digest = hashlib.sha256("\n".join(sorted(tombstones.lines)).encode(errors="replace")).hexdigest()
    with store.runtime.lock.held():
        require_committed(store, store_dir)
        enforced, *clean = marker.read_text().split() if marker.exists() else [""]
        refs = _refs(store_dir)
        known = [f"^{commit}" for commit in clean] if enforced == digest else []
        result = rewrite.rewrite(store_dir.root, tombstones, [*refs.values(), *known])
        if result.commits or enforced != digest:
            marker.unlink(missing_ok=True)
            versions = read_objects(store_dir.root, result.dropped)
            traces.erase(store, store_dir, tombstones, Phrases((result.dropped[id], data) for id, data in versions))
            _move_refs(store_dir, tombstones, refs, result.commits)
            (store_dir.git.git_dir / log.DELETIONS_CACHE).unlink(missing_ok=True)
            packing.drop_unreachable(store_dir.root)
            store.runtime.drop_index()
            log.deletions(store_dir.git)
        write_atomically(marker, " ".join([digest, *(result.commits.get(id, id) for id in refs.values())]).encode())
    return result.commits


def require_committed(store: Memories, store_dir: StoreDir) -> None:
    if not journal.commit(store.runtime, store_dir, patience=3):
        raise Busy(f"In {store_dir.root} {store_dir.git.busy() or 'git is busy'}; finish that and try again.")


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
            data = store_dir.read(file.path) if file.new else None
            store_dir.write(file.path, data and rewrite.without_turns(tombstones, file.path, data))
    changes = {file.path: store_dir.git.read(file.new) if file.new else None for file in files}
    current = refs | {branch: store_dir.git.commit(changes, Message("Remove purged memories")) or head}
    moves = "".join(f"update {name} {new[id]} {current[name]}\n" for name, id in refs.items() if id in new)
    git(store_dir.root, "update-ref", "--stdin", stdin=os.fsencode(moves))
