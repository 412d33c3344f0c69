"""Forgetting archives: a memory leaves the files and the index, and can always be brought back."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from gitmem.errors import GitmemError, NotFound, Unreadable
from gitmem.git.tombstones import Tombstones
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.state.forgotten import Forgotten
from gitmem.state.heads import Head, Heads
from gitmem.store import drafts, hand_edits, journal, lookup, writing
from gitmem.store.access import Access
from gitmem.store.store_dir import Stamp, StoreDir


class Archived(NamedTuple):
    store_dir: StoreDir
    key: str
    read: Callable[[], bytes | None]
    local: bool  # kept in `local/`, since it may not enter git


def forget(access: Access, ref: str, reason: str = "") -> Memory:
    store_dir, key = lookup.locate(access, ref)
    try:
        data = store_dir.read(key)
    except Unreadable as error:
        raise GitmemError(f"{store_dir.root / key} cannot be archived: {error}.") from None
    if data is None:
        raise lookup.not_found(ref)
    memory = hand_edits.placeholder(store_dir, key, data)
    if not memory.content:
        access.require_user("forget a file that gitmem cannot read")
    writing.change(access, remove=[memory], reason=reason)
    return memory


def restore(access: Access, ref: str) -> Memory:
    """Put back the very bytes that were forgotten."""
    access.require_user("restore a forgotten memory")
    candidates = [(item.store_dir, item.key, item) for item in archived(access, everywhere=True)]
    found = lookup.pick(access, ref, candidates, True) or lookup.pick(access, ref, candidates, False)
    if not found or (data := found[0].read()) is None:
        raise NotFound(f"No forgotten memory matches {ref[:200]!r}; look with `gitmem search --forgotten`.")
    store_dir, key, _, local = found[0]
    if local and store_dir.name != SECRET:
        # It was held back, and is again: it returns as the hand edit that it was.
        store_dir.write(key, data)
        access.runtime.mark_stale()
        memory = hand_edits.placeholder(store_dir, key, data)
    else:
        draft = drafts.exact(access, store_dir.name, key, data)
        memory = writing.change(access, [draft], subject=f"Restore: {draft.memory.title}")[0]
    (access.home.archive / store_dir.name / key).unlink(missing_ok=True)
    return memory


def archived(access: Access, *, everywhere: bool = False) -> Iterator[Archived]:
    """What is forgotten and has not come back. The local copy, being the later, comes first."""
    from gitmem.git.log import removed

    places = {(f.store_dir, f.repo) for secret in (False, True) for f in access.folders(secret=secret)}
    for store_dir in [*access.versioned_dirs(), access.store_dir(SECRET)]:
        archive = StoreDir(SECRET, access.home.archive / store_dir.name)
        items = [
            Archived(store_dir, k, partial(archive.read, k), True) for r in archive.repos() for k, _ in archive.scan(r)
        ]
        if store_dir.name != SECRET:
            journal.commit(access.runtime, store_dir)
            items += [
                Archived(store_dir, old.path, partial(store_dir.git.read, old.blob), False)
                for old in removed(store_dir.git)
            ]
        seen = set()
        for item in items:
            if (everywhere or (store_dir, Key.of(item.key).repo) in places) and item.key not in seen:
                seen.add(item.key)
                if not store_dir.stamp(item.key):
                    yield item


class Gone:
    """The ids that replaying or importing must not revive. History also knows of other machines' forgetting."""

    def __init__(self, access: Access) -> None:
        self._here = Forgotten(access.database, access.personal.identity)
        head = Heads(access.database, access.personal.identity).get(PERSONAL) or Head()
        self._purged = _purged(access.personal, access.personal.stamp("purged"))
        self._removed = _removed_ids(access.personal, head.moved_to)

    def __contains__(self, id: str) -> bool:
        stays_gone = self._here.stays_gone(id)
        if stays_gone is None:
            stays_gone = id in self._removed
        return stays_gone or self._purged.holds("name", id)


def allow_return(access: Access, removed: Iterable[Memory]) -> None:
    """These left without anyone wanting them forgotten, so an import may bring them back."""
    Forgotten(access.database, access.personal.identity).add((memory.id for memory in removed), may_return=True)


@lru_cache(maxsize=1)
def _purged(store_dir: StoreDir, stamp: Stamp | None) -> Tombstones:
    return Tombstones.on_disk(store_dir.root)


@lru_cache(maxsize=1)
def _removed_ids(store_dir: StoreDir, last_outside_move: str) -> frozenset[str]:
    from gitmem.git.log import removed

    return frozenset(Key.of(old.path).id for old in removed(store_dir.git))
