"""One sync: commit, fetch, merge, push."""

import random
import time
from typing import Any, NamedTuple

from gitmem.errors import Busy, GitmemError, Unreadable
from gitmem.git import log, skeleton, trees
from gitmem.git.tombstones import Tombstones
from gitmem.history import burial
from gitmem.store import hand_edits
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import guard, merges, origin, state
from gitmem.sync.origin import Origin

_ATTEMPTS = 10


class Report(NamedTuple):
    store: str
    remote: str
    received: list[log.File]
    sent: list[log.File]
    disputed: list[str]  # paths among those received
    purged: bool  # history was rewritten

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {way: [file.as_json() for file in getattr(self, way)] for way in ("received", "sent")}


def origin_of(store_dir: StoreDir, interactive: bool = False) -> Origin:
    return Origin(store_dir.git, "team" if store_dir.is_team else "personal", interactive)


def adopt(store: Memories, url: str, *, interactive: bool = False) -> Report:
    """Make `url` the personal store's remote, sync with it, and keep doing so in the background."""
    store.require_user("set the store's remote")
    store_dir, url = store.personal, origin.typed(url, store.caller.cwd)
    origin.inspect(url, "personal", interactive, store_dir.root)
    with store_dir.git.slow_lock.held(timeout=120):
        origin_of(store_dir).point_at(url)
        state.drop(store, store_dir.name)
        state.update(store, store_dir.name, automatic=True)
        return sync(store, store_dir, interactive=interactive)


def rewrite(store: Memories, store_dir: StoreDir, *, interactive: bool = False) -> Report:
    """Sync, replacing the remote's history where it holds what was purged here. If this fails, a later sync does it."""
    store.require_user("rewrite a remote")
    state.update(store, store_dir.name, may_rewrite_remote=True)
    return sync(store, store_dir, interactive=interactive)


def sync(store: Memories, store_dir: StoreDir, *, interactive: bool = False, patience: float = 120) -> Report:
    """`patience` is how long to wait for another sync of this store."""
    remote = origin_of(store_dir, interactive)
    if not remote.url:
        raise GitmemError("This store has no remote; set one with `gitmem init --remote URL`.")
    with store_dir.git.slow_lock.held(timeout=patience):
        before, now = state.load(store, store_dir.name), time.time()
        try:
            report = _sync(store, store_dir, remote)
        except (GitmemError, OSError) as error:
            failed = {"failures": before.failures + 1, "failing_since": before.failing_since or now}
            state.update(store, store_dir.name, tried=now, error=str(error), **failed)
            raise
    return report


def _sync(store: Memories, store_dir: StoreDir, remote: Origin) -> Report:
    merges.finish(store)
    burial.require_committed(store, store_dir)
    if store_dir.git.branch() != skeleton.BRANCH:
        raise GitmemError(
            f"Only main is synced, and another branch is checked out; run `git switch main` in {store_dir.root}."
        )
    _require_consent(store, store_dir, remote)
    hand_edits.commit(store, store_dir)
    received: list[log.File] = []
    purged = False
    for attempt in range(_ATTEMPTS):
        fetched = remote.fetch()
        theirs, rewrote = _obey_tombstones(store, store_dir, remote, fetched)
        purged |= rewrote
        with store.runtime.lock.held():
            burial.require_committed(store, store_dir)
            ours = store_dir.git.head()
            if theirs:
                merges.merge(store_dir.git, theirs)
            head = store_dir.git.head()
        received += _memories(store_dir, ours, head)
        if head != fetched:
            guard.check_outgoing(store_dir, head, theirs)
        if head == fetched or remote.push(head, replacing=fetched if theirs != fetched else ""):
            _note_success(store, store_dir, head)
            sent = _memories(store_dir, theirs or trees.EMPTY, head)
            disputed = [path for path in dict.fromkeys(file.path for file in received) if _is_disputed(store_dir, path)]
            return Report(store_dir.name, remote.name, received, sent, disputed, purged)
        time.sleep(random.uniform(0, 0.05 * 1.5**attempt))
    raise Busy(f"Other clones keep pushing to {remote.name} first; try again in a moment.")


def _obey_tombstones(store: Memories, store_dir: StoreDir, remote: Origin, fetched: str) -> tuple[str, bool]:
    """The remote's main as it is without purged memories, and whether anything had to be rewritten."""
    ours, theirs = (Tombstones.at(store_dir.root, commit) for commit in ("HEAD", fetched))
    if not ours.lines and not theirs.lines:
        return fetched, False
    rewritten = burial.enforce(store, store_dir, Tombstones(ours.lines | theirs.lines))
    # A tombstone that is on the remote already was put there with leave to rewrite it.
    if fetched in rewritten and not ours.lines <= theirs.lines:
        state.update(store, store_dir.name, remote_holds_purged=True)
        _require_consent(store, store_dir, remote)
    return rewritten.get(fetched, fetched), bool(rewritten)


def _require_consent(store: Memories, store_dir: StoreDir, remote: Origin) -> None:
    known = state.load(store, store_dir.name)
    if known.remote_holds_purged and not known.may_rewrite_remote:
        cure = "run `gitmem purge --remote` to rewrite its history too"
        raise GitmemError(f"{remote.name} still holds a memory that was purged here, so sync has stopped; {cure}.")


def _note_success(store: Memories, store_dir: StoreDir, head: str) -> None:
    fresh = state.State(state.load(store, store_dir.name).automatic, time.time(), time.time(), head)
    state.update(store, store_dir.name, **fresh._asdict())


def _memories(store_dir: StoreDir, old: str, new: str) -> list[log.File]:
    files = log.between(store_dir.git, old, new) if old != new else []
    return [file for file in log.by_origin(files).values() if log.is_memory(file.path)]


def _is_disputed(store_dir: StoreDir, path: str) -> bool:
    """As the file is now: what one attempt received, the next may have purged."""
    try:
        return b"\ndisputed: true\n" in (store_dir.read(path) or b"")
    except Unreadable:
        return False
