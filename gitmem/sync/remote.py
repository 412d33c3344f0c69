"""One sync: commit, fetch, merge, push."""

import random
import time
from typing import Any, NamedTuple

from gitmem.errors import Busy, GitmemError, Unreadable
from gitmem.git import log, skeleton, trees
from gitmem.git.tombstones import Tombstones
from gitmem.history import burial
from gitmem.store import Store, hand
from gitmem.store.tree import Tree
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


def origin_of(tree: Tree, interactive: bool = False) -> Origin:
    return Origin(tree.git, "team" if tree.is_team else "personal", interactive)


def adopt(store: Store, url: str, *, interactive: bool = False) -> Report:
    """Make `url` the personal store's remote, sync with it, and keep doing so in the background."""
    store.require_user("set the store's remote")
    tree, url = store.personal, origin.typed(url, store.caller.cwd)
    origin.inspect(url, "personal", interactive, tree.root)
    with tree.git.slow_lock.held(timeout=120):
        origin_of(tree).point_at(url)
        state.drop(store, tree.name)
        state.update(store, tree.name, automatic=True)
        return sync(store, tree, interactive=interactive)


def rewrite(store: Store, tree: Tree, *, interactive: bool = False) -> Report:
    """Sync, replacing the remote's history where it holds what was purged here. If this fails, a later sync does it."""
    store.require_user("rewrite a remote")
    state.update(store, tree.name, may_rewrite_remote=True)
    return sync(store, tree, interactive=interactive)


def sync(store: Store, tree: Tree, *, interactive: bool = False, patience: float = 120) -> Report:
    """`patience` is how long to wait for another sync of this store."""
    remote = origin_of(tree, interactive)
    if not remote.url:
        raise GitmemError("This store has no remote; set one with `gitmem init --remote URL`.")
    with tree.git.slow_lock.held(timeout=patience):
        before, now = state.load(store, tree.name), time.time()
        try:
            report = _sync(store, tree, remote)
        except (GitmemError, OSError) as error:
            failed = {"failures": before.failures + 1, "failing_since": before.failing_since or now}
            state.update(store, tree.name, tried=now, error=str(error), **failed)
            raise
    return report


def _sync(store: Store, tree: Tree, remote: Origin) -> Report:
    merges.finish(store)
    burial.require_committed(store, tree)
    if tree.git.branch() != skeleton.BRANCH:
        raise GitmemError(
            f"Only main is synced, and another branch is checked out; run `git switch main` in {tree.root}."
        )
    _require_consent(store, tree, remote)
    hand.settle(store, tree)
    received: list[log.File] = []
    purged = False
    for attempt in range(_ATTEMPTS):
        fetched = remote.fetch()
        theirs, rewrote = _obey_tombstones(store, tree, remote, fetched)
        purged |= rewrote
        with store.runtime.lock.held():
            burial.require_committed(store, tree)
            ours = tree.git.head()
            if theirs:
                merges.merge(tree.git, theirs)
            head = tree.git.head()
        received += _memories(tree, ours, head)
        if head != fetched:
            guard.check_outgoing(tree, head, theirs)
        if head == fetched or remote.push(head, replacing=fetched if theirs != fetched else ""):
            _note_success(store, tree, head)
            sent = _memories(tree, theirs or trees.EMPTY, head)
            disputed = [path for path in dict.fromkeys(file.path for file in received) if _is_disputed(tree, path)]
            return Report(tree.name, remote.name, received, sent, disputed, purged)
        time.sleep(random.uniform(0, 0.05 * 1.5**attempt))
    raise Busy(f"Other clones keep pushing to {remote.name} first; try again in a moment.")


def _obey_tombstones(store: Store, tree: Tree, remote: Origin, fetched: str) -> tuple[str, bool]:
    """The remote's main as it is without purged memories, and whether anything had to be rewritten."""
    ours, theirs = (Tombstones.at(tree.root, commit) for commit in ("HEAD", fetched))
    if not ours.lines and not theirs.lines:
        return fetched, False
    rewritten = burial.enforce(store, tree, Tombstones(ours.lines | theirs.lines))
    # A tombstone that is on the remote already was put there with leave to rewrite it.
    if fetched in rewritten and not ours.lines <= theirs.lines:
        state.update(store, tree.name, remote_holds_purged=True)
        _require_consent(store, tree, remote)
    return rewritten.get(fetched, fetched), bool(rewritten)


def _require_consent(store: Store, tree: Tree, remote: Origin) -> None:
    known = state.load(store, tree.name)
    if known.remote_holds_purged and not known.may_rewrite_remote:
        cure = "run `gitmem purge --remote` to rewrite its history too"
        raise GitmemError(f"{remote.name} still holds a memory that was purged here, so sync has stopped; {cure}.")


def _note_success(store: Store, tree: Tree, head: str) -> None:
    fresh = state.State(state.load(store, tree.name).automatic, time.time(), time.time(), head)
    state.update(store, tree.name, **fresh._asdict())


def _memories(tree: Tree, old: str, new: str) -> list[log.File]:
    files = log.between(tree.git, old, new) if old != new else []
    return [file for file in log.by_origin(files).values() if log.is_memory(file.path)]


def _is_disputed(tree: Tree, path: str) -> bool:
    """As the file is now: what one attempt received, the next may have purged."""
    try:
        return b"\ndisputed: true\n" in (tree.read(path) or b"")
    except Unreadable:
        return False
