"""One sync: commit, fetch, merge, push."""

import random
import time
from typing import Any, NamedTuple

from gitmem.errors import Busy, GitmemError, Unreadable
from gitmem.git import log, skeleton
from gitmem.git.program import commit_named
from gitmem.git.tombstones import Tombstones
from gitmem.history import cleaning, purge
from gitmem.history.rewrite import Rewrite
from gitmem.memory.model import PERSONAL
from gitmem.state.sync import SyncState
from gitmem.store import hand_edits
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import guard, merges, origin, proposals, sharing, status, trust
from gitmem.sync.origin import Origin

_ATTEMPTS = 10


class Report(NamedTuple):
    store: str
    remote: str
    received: list[log.File]
    sent: list[log.File]
    disputed: list[str]  # paths among those received
    purged: bool  # history was rewritten
    unreached: list[str]  # sentences about files that still quote what was purged
    pull_request: str  # a sentence, if what was sent waits on a branch

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {way: [file.as_json() for file in getattr(self, way)] for way in ("received", "sent")}


class _Pulled(NamedTuple):
    fetched: str  # the remote's main
    theirs: str  # the same, without purged memories
    head: str
    received: list[log.File]
    cleaned: Rewrite


def adopt(store: Memories, url: str, *, interactive: bool = False) -> Report:
    """Sync the personal store with `url`, now and in the background. `interactive` may ask for a password."""
    store.require_user("set the store's remote")
    store_dir, url = store.personal, origin.typed(url, store.caller.cwd)
    origin.inspect(url, "personal", interactive, store_dir.root)
    with store_dir.git.slow_lock.held(timeout=120):
        origin.point_at(store_dir, url)
        status.states(store, store_dir).save(SyncState(automatic=True))
        return sync(store, store_dir, interactive=interactive)


def rewrite(store: Memories, name: str = PERSONAL, *, interactive: bool = False) -> Report:
    """Sync, replacing the remote's history where it holds what was purged here. If this fails, a later sync does it."""
    store.require_user("rewrite a remote")
    store_dir = store.store_dir(name)
    status.states(store, store_dir).update(may_rewrite_remote=True)
    return sync(store, store_dir, interactive=interactive)


def pull(store: Memories, store_dir: StoreDir, *, interactive: bool = False) -> None:
    """Half a sync. Nothing leaves this machine."""
    with store_dir.git.slow_lock.held(timeout=120):
        _prepare(store, store_dir)
        _pull(store, store_dir, _origin(store_dir, interactive))


def sync(store: Memories, store_dir: StoreDir, *, interactive: bool = False, patience: float = 120) -> Report:
    """`patience` is how long to wait for another sync of this store."""
    remote, states = _origin(store_dir, interactive), status.states(store, store_dir)
    with store_dir.git.slow_lock.held(timeout=patience):
        before, started = states.load(), time.time()
        try:
            report = _sync(store, store_dir, remote)
        except (GitmemError, OSError) as error:
            since = before.failing_since or started
            states.update(tried=started, error=str(error), failures=before.failures + 1, failing_since=since)
            raise
        now = time.time()
        states.update(tried=now, succeeded=now, head=store_dir.git.head(), failures=0, failing_since=0, error="")
        states.update(remote_holds_purged=False, may_rewrite_remote=False)
    sharing.accept_own(store)
    return report


def _origin(store_dir: StoreDir, interactive: bool) -> Origin:
    if not (remote := Origin(store_dir, interactive)).url:
        raise GitmemError("This store has no remote; set one with `gitmem init --remote URL`.")
    return remote


def _prepare(store: Memories, store_dir: StoreDir) -> None:
    merges.finish(store)
    cleaning.require_committed(store, store_dir)
    if store_dir.git.branch() != skeleton.BRANCH:
        raise GitmemError(
            f"Only main is synced, and another branch is checked out; run `git switch main` in {store_dir.root}."
        )
    hand_edits.commit(store, store_dir)


def _sync(store: Memories, store_dir: StoreDir, remote: Origin) -> Report:
    _prepare(store, store_dir)
    _require_consent(store, store_dir, remote)
    pulls, states = [], status.states(store, store_dir)
    proposed = states.load().proposed
    for attempt in range(_ATTEMPTS):
        pulls.append(pulled := _pull(store, store_dir, remote))
        _require_consent(store, store_dir, remote)
        if _push(store, store_dir, remote, pulled):
            break
        time.sleep(random.uniform(0, 0.05 * 1.5**attempt))
    else:
        raise Busy(f"Other clones keep pushing to {remote.name} first; try again in a moment.")
    received = [file for each in pulls for file in each.received]
    sent = log.memories_between(store_dir.git, pulled.theirs, pulled.head)
    still_waits = proposed and proposed == states.load().proposed
    return Report(
        store=store_dir.name,
        remote=remote.name,
        received=received,
        sent=[] if still_waits else list(sent.values()),
        disputed=[path for path in dict.fromkeys(file.path for file in received) if _is_disputed(store_dir, path)],
        purged=any(each.cleaned.commits for each in pulls),
        unreached=purge.still_quoting(store, [version for each in pulls for version in each.cleaned.dropped]),
        pull_request=status.pull_request(states.load(), remote.name),
    )


def _pull(store: Memories, store_dir: StoreDir, remote: Origin) -> _Pulled:
    trust.note_versions(store, store_dir)  # So that the user hears of a removal, also of what they never accepted.
    last_fetched = commit_named(store_dir.root, skeleton.UPSTREAM) if store_dir.git.is_shallow else ""
    fetched = remote.fetch()
    cleaned = _obey_tombstones(store, store_dir, fetched)
    theirs = cleaned.commits.get(fetched, fetched)
    with store.runtime.lock.held():
        cleaning.require_committed(store, store_dir)
        ours = store_dir.git.head()
        if theirs:
            merges.merge(store_dir.git, theirs, status.states(store, store_dir).load().proposed, last_fetched)
        head = store_dir.git.head()
    trust.note_versions(store, store_dir)
    return _Pulled(fetched, theirs, head, list(log.memories_between(store_dir.git, ours, head).values()), cleaned)


def _push(store: Memories, store_dir: StoreDir, remote: Origin, pulled: _Pulled) -> bool:
    """False if another clone pushed first."""
    fetched, theirs, head = pulled.fetched, pulled.theirs, pulled.head
    if head == fetched:
        proposals.close(store, store_dir)
        return True
    guard.check_outgoing(store_dir.git, head, theirs)
    if theirs != fetched:
        return remote.push(head, replacing=fetched)
    return proposals.push(store, store_dir, remote, head, theirs) if store_dir.is_team else remote.push(head)


def _obey_tombstones(store: Memories, store_dir: StoreDir, fetched: str) -> Rewrite:
    ours, theirs = (Tombstones.at(store_dir.root, commit) for commit in ("HEAD", fetched))
    if not ours.lines and not theirs.lines:
        return Rewrite({}, [], [])
    cleaned = cleaning.apply(store, store_dir, Tombstones(ours.lines | theirs.lines))
    if store_dir.is_team and cleaned.dropped and not theirs.lines <= ours.lines:
        trust.tell_of_purge(store, store_dir, fetched, cleaned.dropped)
    # A tombstone that is on the remote already was put there with leave to rewrite it.
    if fetched in cleaned.commits and not ours.lines <= theirs.lines:
        status.states(store, store_dir).update(remote_holds_purged=True)
    return cleaned


def _require_consent(store: Memories, store_dir: StoreDir, remote: Origin) -> None:
    known = status.states(store, store_dir).load()
    if known.remote_holds_purged and not known.may_rewrite_remote:
        cure = "run `gitmem purge --remote` to rewrite its history too"
        raise GitmemError(f"{remote.name} still holds a memory that was purged here, so sync has stopped; {cure}.")


def _is_disputed(store_dir: StoreDir, path: str) -> bool:
    """As the file is now: what one attempt received, the next may have purged."""
    try:
        return b"\ndisputed: true\n" in (store_dir.read(path) or b"")
    except Unreadable:
        return False
