"""Syncing with nobody watching."""

import time

from gitmem.errors import GitmemError
from gitmem.state.notices import Notices
from gitmem.state.sync import SyncState
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import remote, status

_QUIET_SECONDS = 5  # between two looks at the remote when there is nothing to send


def tick(store: Memories) -> float | None:
    """Sync each store whose remote came from `init --remote` or `team join`. Never prompts; failures are noted.

    Returns the seconds after which to call again, if a sync was put off only because the last was so recent.
    """
    if not store.settings.auto_sync:
        return None
    waits = []
    for store_dir in store.versioned_dirs():
        known = status.states(store, store_dir).load()
        if known.automatic and _is_due(store_dir, known):
            _sync(store, store_dir)
        elif known.automatic and not known.failures:
            waits.append(max(_QUIET_SECONDS - abs(time.time() - known.tried), 0))
    return max(waits, default=None)


def _sync(store: Memories, store_dir: StoreDir) -> None:
    try:
        report = remote.sync(store, store_dir, patience=10)
    except (GitmemError, OSError) as error:
        store.home.log(f"sync of the {store_dir.name} store failed: {error}")
        return
    for sentence in filter(None, (*report.unreached, report.pull_request)):
        Notices(store.database).add(sentence, f"Sync of the {store_dir.name} store: {sentence}")


def _is_due(store_dir: StoreDir, known: SyncState) -> bool:
    waited = abs(time.time() - known.tried)
    if known.failures:
        return known.failures < status.FAILURES_TOLD or waited > min(10 * known.failures, 600)
    return waited > _QUIET_SECONDS or store_dir.git.head() != known.head
