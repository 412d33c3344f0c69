"""Forgetting archives: a memory leaves the files and the index, and can always be brought back."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from gitmem.errors import GitmemError, NotFound, Unreadable
from gitmem.git import log
from gitmem.git.tombstones import Tombstones
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.state.forgotten import Forgotten
from gitmem.state.heads import Head, Heads
from gitmem.store import drafts, hand_edits, lookup, writing
from gitmem.store.access import Access
from gitmem.store.store_dir import Stamp, StoreDir


class Archived(NamedTuple):
    store_dir: StoreDir
    key: str
    read: Callable[[], bytes | None]
    local: bool  # kept in `local/`, since it may not enter git
    time: float
    reason: str = ""

    def memory(self) -> Memory:
        return hand_edits.placeholder(self.store_dir, self.key, self.read() or b"")


def forget(access: Access, targets: Sequence[str | Memory], reason: str = "") -> list[Memory]:
    """All of them in one commit, or none."""
    with access.one_look():
        found = (_as_it_is(access, target if isinstance(target, str) else str(target.path)) for target in targets)
        memories = list({memory.path: memory for memory in found}.values())
        writing.change(access, remove=memories, reason=reason)
    return memories


def _as_it_is(access: Access, ref: str) -> Memory:
    """Also a file that cannot be read as a memory."""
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
    return memory


def restore(access: Access, ref: str) -> Memory:
    """Put back the very bytes that were forgotten."""
    access.require_user("restore a forgotten memory")
    candidates = [(item.store_dir, item.key, item) for item in archived(access, everywhere=True)]
    found = lookup.pick(access, ref, candidates, True) or lookup.pick(access, ref, candidates, False)
    if not found or (data := found[0].read()) is None:
        raise NotFound(f"No forgotten memory matches {ref[:200]!r}; look with `gitmem search --forgotten`.")
    store_dir, key = found[0].store_dir, found[0].key
    if found[0].local and store_dir.name != SECRET:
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
    everywhere = everywhere and not access.caller.agent
    places = () if everywhere else {(f.store_dir, f.repo) for s in (False, True) for f in access.folders(secret=s)}
    for store_dir in [*access.versioned_dirs(), access.store_dir(SECRET)]:
        seen = set()
        for item in (*_in_local(access, store_dir), *_in_history(access, store_dir)):
            if (everywhere or (store_dir, Key.of(item.key).repo) in places) and item.key not in seen:
                seen.add(item.key)
                if not store_dir.stamp(item.key):
                    yield item


def _in_local(access: Access, store_dir: StoreDir) -> list[Archived]:
    archive = StoreDir(SECRET, access.home.archive / store_dir.name)
    files = (file for repo in archive.repos() for file in archive.scan(repo))
    return [Archived(store_dir, key, partial(archive.read, key), True, stamp[0] / 1e9) for key, stamp in files if stamp]


def _in_history(access: Access, store_dir: StoreDir) -> list[Archived]:
    if store_dir.name == SECRET:
        return []
    writing.commit(access, store_dir, patience=0)
    return [
        Archived(store_dir, old.path, partial(store_dir.git.read, old.blob), False, old.time, old.message.body)
        for old in log.removed(store_dir.git)
        if not old.was_shared
    ]


class Gone:
    """The ids that replaying or importing must not revive. History also knows of other machines' forgetting."""

    def __init__(self, access: Access) -> None:
        personal = access.personal
        head = Heads(access.database, personal.identity).get(PERSONAL) or Head()
        self._here = Forgotten(access.database, personal.identity)
        self._purged = _purged(personal, personal.stamp("purged"))
        # Without the git program nothing is pulled either, and turns must still be recorded.
        has_git = shutil.which("git", path=access.caller.env.get("PATH"))
        self._removed = _removed(personal, personal.identity, head.moved_to) if has_git else {}

    def __contains__(self, id: str) -> bool:
        return self.since(id) > 0 or self._purged.holds("name", id)

    def since(self, id: str) -> float:
        """When it was forgotten; 0 if it is not gone, or if a purge has erased the time too."""
        here = self._here.time_of(id)
        return self._removed.get(id, 0) if here is None else here


def allow_return(access: Access, removed: Iterable[Memory]) -> None:
    """These left without anyone wanting them forgotten, so an import may bring them back."""
    Forgotten(access.database, access.personal.identity).add((memory.id for memory in removed), may_return=True)


@lru_cache(maxsize=1)
def _purged(store_dir: StoreDir, stamp: Stamp | None) -> Tombstones:
    return Tombstones.on_disk(store_dir.root)


@lru_cache(maxsize=1)
def _removed(store_dir: StoreDir, identity: str, last_outside_move: str) -> dict[str, float]:
    """Only a change of the last two arguments can bring news, since our own forgetting is in the table."""
    return {Key.of(old.path).id: old.time for old in log.removed(store_dir.git)}
