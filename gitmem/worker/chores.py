"""The work that nobody waits for. The scheduler says when each is done."""

import sqlite3
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.capture import spool
from gitmem.errors import Busy, GitmemError
from gitmem.files import TEMP_PREFIX
from gitmem.git import log, packing
from gitmem.learn import distill
from gitmem.state.table import DAY
from gitmem.state.upkeep import FAILED, TIDIED, Occasion, Upkeep
from gitmem.store import episodes, hand_edits, journal
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir
from gitmem.sync import background, merges

RETRY_SECONDS = 1.0
_EXTRACTION_RETRY_SECONDS = 300


@contextmanager
def logged(runtime: Runtime) -> Iterator[None]:
    """The edge of background work: a failure is noted, and the work is tried again later."""
    try:
        yield
    except Busy:
        pass
    except (GitmemError, OSError, sqlite3.Error) as error:
        runtime.failed(error)
    except Exception as error:
        runtime.home.log(traceback.format_exc())
        runtime.failed(error)


def commit(runtime: Runtime) -> float | None:
    """Like the others that return a number, it gives the seconds after which to try again, if it must."""
    store_dirs = [store_dir for store_dir in runtime.store_dirs() if (store_dir.root / ".git").is_dir()]
    done = [journal.commit(runtime, store_dir) for store_dir in store_dirs if journal.waiting(runtime)[0]]
    return None if all(done) else RETRY_SECONDS


def commit_hand_edits(store: Memories, store_dir: StoreDir, keys: Iterable[str] | None = None) -> bool:
    """False while the user's own git is busy."""
    finish_merges(store)
    # Whoever happened to call last, a hand edit is the user's.
    committed = hand_edits.commit(store.acting(agent=False), store_dir, keys)
    if committed and store.runtime.failure() and not spool.waiting(store.home):
        Upkeep(store.database).delete(FAILED)
    return committed


def finish_merges(store: Memories) -> None:
    """Plain `git pull` stops at an edit against a forget."""
    if any(store_dir.is_merging for store_dir in store.versioned_dirs()):
        with logged(store.runtime):
            merges.finish(store.acting(agent=False))


def sync(store: Memories) -> float | None:
    again = background.tick(store)
    repack(store.versioned_dirs())
    return again


def repack(store_dirs: Iterable[StoreDir]) -> None:
    for store_dir in store_dirs:
        if (store_dir.root / ".git").is_dir() and store_dir.git.maintain():
            log.removed(store_dir.git)  # Fills the cache that `restore` would otherwise wait for.


def extract(store: Memories) -> float | None:
    if not store.settings.extractor:
        return None
    distill.run_pending(store)
    return _EXTRACTION_RETRY_SECONDS if distill.state(store).queued else None


def has_slow_work(store: Memories) -> bool:
    """Where no worker may stay, whether there is reason enough to start a process for it."""
    return bool(store.settings.extractor or packing.due(store.personal.root))


def tidy(store: Memories) -> None:
    """Once a day, drop what has outlived its use."""
    upkeep, now = Upkeep(store.database), time.time()
    if (tidied := upkeep.get(TIDIED)) and abs(now - tidied.time) < DAY:
        return
    upkeep.put(TIDIED, Occasion(now))
    store.database.prune()
    episodes.prune(store)
    _delete_old(store.home.local.glob("sessions/*"), now - 90 * DAY)
    _delete_old(store.home.spool.glob("*.failed"), now - 14 * DAY)
    _delete_old(store.home.spool.glob(f"{TEMP_PREFIX}*"), now - DAY)
    _delete_old(store.personal.root.glob(f"memories/*/*/{TEMP_PREFIX}*"), now - DAY)


def _delete_old(paths: Iterable[Path], before: float) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before:
                path.unlink()
