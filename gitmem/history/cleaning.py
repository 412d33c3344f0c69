"""Making a clone obey the tombstones it has, whether its own purge or another clone's wrote them."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from gitmem.errors import Busy, Unreadable
from gitmem.files import write_atomically
from gitmem.git import log, packing
from gitmem.git.message import Message
from gitmem.git.program import git
from gitmem.git.tombstones import Tombstones
from gitmem.history import local_copies, rewrite
from gitmem.history.rewrite import Rewrite
from gitmem.memory.key import Key
from gitmem.state.team_texts import TeamTexts
from gitmem.store import enforced, journal
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir


def apply(store: Memories, store_dir: StoreDir, tombstones: Tombstones) -> Rewrite:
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
        already_clean = [f"^{commit}" for commit in clean] if applied == digest else []
        result = rewrite.rewrite(store_dir.git, tombstones, [*refs.values(), *already_clean])
        if result.commits or applied != digest:
            marker.unlink(missing_ok=True)
            if result.commits:
                _adopt(store, store_dir, tombstones, refs, result)
            (store_dir.git.git_dir / log.REMOVED_CACHE).unlink(missing_ok=True)
            packing.drop_unreachable(store_dir.root)
            store.runtime.drop_index()
            enforced.note(store, {Key.of(path).repo for path, data in result.dropped if b"enforce" in data})
        write_atomically(marker, " ".join([digest, *(result.commits.get(id, id) for id in refs.values())]).encode())
    return result


def require_committed(store: Memories, store_dir: StoreDir) -> None:
    if not journal.commit(store.runtime, store_dir, patience=3):
        raise Busy(f"In {store_dir.root} {store_dir.git.busy() or 'git is busy'}; finish that and try again.")


def _refs(store_dir: StoreDir) -> dict[str, str]:
    """All but symbolic refs, annotated tags and the stash, which are not ours to change."""
    listing = git(store_dir.root, "for-each-ref", "--format=%(objecttype)%(symref) %(objectname) %(refname)")
    rows = (line.split(" ") for line in os.fsdecode(listing).splitlines())
    return {name: id for kind, id, name in rows if kind == "commit" and name != "refs/stash"}


def _adopt(
    store: Memories, store_dir: StoreDir, tombstones: Tombstones, refs: Mapping[str, str], result: Rewrite
) -> None:
    """Move the branches to the new history. The files, git's index and local state get there first."""
    branch, new = store_dir.git.branch(), result.commits
    head = refs[branch]
    _commit(store, store_dir, tombstones, log.between(store_dir.git, head, new.get(head, head)))
    current = {**refs, branch: store_dir.git.head()}
    purged = local_copies.describe(store, store_dir, result.dropped, tombstones, result.emptied)
    local_copies.erase(store, store_dir, purged, tombstones)
    moves = "".join(f"update {name} {new[id]} {current[name]}\n" for name, id in refs.items() if id in new)
    git(store_dir.root, "update-ref", "--stdin", stdin=os.fsencode(moves))


def _commit(store: Memories, store_dir: StoreDir, tombstones: Tombstones, files: Sequence[log.File]) -> None:
    changes = {file.path: store_dir.git.read(file.new) if file.new else None for file in files}
    with store.database.transaction():
        journal.note(store.runtime, store_dir, changes, Message("Remove purged memories"))
        for path in changes:  # A text that a teammate's purge uncovers must not count as the user's own.
            TeamTexts(store.database, store_dir.identity).delete(path)
    # The journal never overwrites an uncommitted edit, but what was purged must leave those too.
    for path, _, stays in files:
        with suppress(Unreadable):
            if (stays or tombstones.new_path(path) != path) and (data := store_dir.read(path)):
                store_dir.write(tombstones.new_path(path), rewrite.without_turns(tombstones, path, data))
        if not stays and not store_dir.link_in(path):
            store_dir.write(path, None)
    require_committed(store, store_dir)
