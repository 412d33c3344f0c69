"""Syncing with nobody watching, and telling the user when that keeps failing."""

import re
import time

from gitmem.errors import GitmemError
from gitmem.memory.model import PERSONAL
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import state
from gitmem.text import age

_QUIET_SECONDS = 5  # between two looks at the remote when there is nothing to send
_FAILURES_TOLD = 3
_OFFLINE_TOLD_SECONDS = 86400
_OFFLINE = re.compile(r"resolve host|name resolution|unreachable|no route|timed out|no answer within", re.IGNORECASE)


def tick(store: Memories) -> float | None:
    """Sync each store whose remote came from `init --remote` or `team join`. Never prompts; failures are noted.

    Returns the seconds after which to call again, if a sync was put off only because the last was so recent.
    """
    waits = []
    for store_dir in store.versioned_dirs() if store.settings.auto_sync else ():
        if _is_due(store_dir, known := state.load(store, store_dir.name)):
            from gitmem.sync import remote

            try:
                remote.sync(store, store_dir, patience=10)
            except (GitmemError, OSError) as error:
                store.home.log(f"sync of the {store_dir.name} store failed: {error}")
        elif known.automatic and not known.failures:
            waits.append(max(_QUIET_SECONDS - abs(time.time() - known.tried), 0))
    return max(waits, default=None)


def trouble(store: Memories) -> list[str]:
    """A sentence for each store whose sync keeps failing. Being offline for less than a day is no trouble."""
    told = []
    for name in (PERSONAL, *store.teams()):
        known = state.load(store, name)
        briefly_offline = _OFFLINE.search(known.error) and time.time() - known.failing_since < _OFFLINE_TOLD_SECONDS
        if known.failures >= _FAILURES_TOLD and not briefly_offline:
            since = f"{known.failures} times in a row, first {age(known.failing_since)}"
            told.append(f"Syncing the {name} store has failed {since}: {known.error}")
    return told


def _is_due(store_dir: StoreDir, known: state.State) -> bool:
    if not known.automatic:
        return False
    waited = abs(time.time() - known.tried)
    if known.failures:
        return known.failures < _FAILURES_TOLD or waited > min(10 * known.failures, 600)
    return waited > _QUIET_SECONDS or store_dir.git.head() != known.head
