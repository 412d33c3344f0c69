"""Where each store stands with its remote. Nothing here contacts one."""

import re
import time
from typing import NamedTuple

from gitmem.git import log, skeleton
from gitmem.git.program import ask
from gitmem.memory.key import Key
from gitmem.state.sync import SyncState, SyncStates
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync.origin import Origin
from gitmem.text import age, one_line

FAILURES_TOLD = 3
_OFFLINE_TOLD_SECONDS = 86400
_OFFLINE = re.compile(r"resolve host|name resolution|unreachable|no route|timed out|no answer within", re.IGNORECASE)


class Status(NamedTuple):
    store: str
    path: str
    remote: str  # without credentials; empty if it has none
    automatic: bool  # whether the background syncs it
    synced: float
    failures: int  # in a row
    error: str
    unsent: int  # memories changed here that the remote's main lacked at the last look
    pull_request: str  # a sentence, while those wait on a branch


class Contents(NamedTuple):
    """What a remote would get of one project."""

    memories: int
    records: int
    forgotten: int  # still in history


def states(store: Memories, store_dir: StoreDir) -> SyncStates:
    return SyncStates(store.database, store_dir.identity)


def of(store: Memories, store_dir: StoreDir) -> Status:
    known, remote = states(store, store_dir).load(), Origin(store_dir).name
    return Status(
        store=store_dir.name,
        path=str(store_dir.root),
        remote=remote,
        automatic=known.automatic and store.settings.auto_sync,
        synced=known.succeeded,
        failures=known.failures,
        error=known.error,
        unsent=_unsent(store_dir) if remote else 0,
        pull_request=pull_request(known, remote),
    )


def _unsent(store_dir: StoreDir) -> int:
    base = ask(store_dir.root, "merge-base", "HEAD", skeleton.UPSTREAM)
    return len(log.memories_between(store_dir.git, base, "HEAD"))


def pull_request(known: SyncState, remote: str) -> str:
    if not known.branch:
        return ""
    how = f"open a pull request from it into main at {known.link or remote}"
    return one_line(f"main is protected, so your changes are on the branch {known.branch}; {how}", 800)


def contents(store: Memories) -> dict[str, Contents]:
    """What a remote of the personal store gets, by repo."""
    store.require_user("list other projects")
    store_dir = store.personal
    forgotten = [Key.of(gone.path).repo for gone in log.removed(store_dir.git)]
    found = {}
    for repo in sorted({*store_dir.repos(), *forgotten}):
        types = [Key.of(key).type for key, _ in store_dir.scan(repo)]
        found[repo] = Contents(len(types) - types.count("session"), types.count("session"), forgotten.count(repo))
    return {repo: held for repo, held in found.items() if any(held)}


def trouble(store: Memories) -> list[str]:
    """A sentence for each store whose sync keeps failing. Being offline for less than a day is no trouble."""
    told = []
    for store_dir in store.versioned_dirs():
        known = states(store, store_dir).load()
        briefly_offline = _OFFLINE.search(known.error) and time.time() - known.failing_since < _OFFLINE_TOLD_SECONDS
        if known.failures >= FAILURES_TOLD and not briefly_offline:
            since = f"{known.failures} times in a row, first {age(known.failing_since)}"
            told.append(f"Syncing the {store_dir.name} store has failed {since}: {known.error}")
    return told
