"""The work that nobody waits for. The worker's scheduler gives each chore a thread; other processes do them in turn.

Recording, learning and syncing are imported where they are used. That takes a tenth of a first answer off its time.
"""

import os
import sqlite3
import time
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitmem import environment
from gitmem.capture import intake, spool
from gitmem.errors import Busy, GitmemError
from gitmem.events import Kind
from gitmem.files import TEMP_PREFIX
from gitmem.git import log
from gitmem.home import Home
from gitmem.state.table import DAY
from gitmem.state.upkeep import FAILED, TIDIED, Occasion, Upkeep
from gitmem.store import episodes, hand_edits, journal, moving
from gitmem.store.access import Caller
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir

# It returns the seconds after which it should be done again, if it should.
Chore = Callable[[Memories], float | None]

SLOW_WORK_EVENTS = (Kind.SESSION_START, Kind.STOP, Kind.AFTER_COMPACT, Kind.SESSION_END)
_RETRY_COMMIT, _RETRY_RECORDING, _RETRY_FAILURE, _RETRY_EXTRACTION = 1, 3, 30, 300  # seconds


class Chores:
    """Does chores in this thread, with one caller's environment and folder."""

    def __init__(self, runtime: Runtime, env: Mapping[str, str], folder: Path | None) -> None:
        self.runtime = runtime
        self.env = env
        self.folder = folder

    @classmethod
    def alone(cls, env: Mapping[str, str], folder: Path | None) -> "Chores":
        """For a process that is not the worker."""
        return cls(Runtime(Home.of(env)), env, folder)

    def memories(self) -> Memories:
        return Memories(self.runtime, Caller(self.env, self.folder))

    def do(self, chore: Chore) -> float | None:
        """Never raises: a failure is noted for the user, and asks for another try."""
        if not self.runtime.home.local.is_dir():
            return None
        try:
            with environment.using(self.env):
                return chore(self.memories())
        except Busy:
            pass
        except Exception as error:
            if not isinstance(error, GitmemError | OSError | sqlite3.Error):
                self.runtime.home.log(traceback.format_exc())
            self.runtime.failed(error)
        return _RETRY_FAILURE

    def catch_up(self, patience: float = 0) -> None:
        """Record the spool, finish stopped merges and commit hand edits."""
        for lane in spool.lanes(self.runtime.home):
            self.do(partial(record, lane=lane, patience=patience))
        self.do(finish_merges)
        self.do(lambda store: commit_hand_edits(store, dict.fromkeys(store.versioned_dirs())))

    def catch_up_fully(self) -> None:
        """Also wait for the sessions that others are recording, and follow renamed files."""
        self.catch_up(patience=60)
        self.do(follow_renames)

    def finish(self) -> None:
        """At the end of a process that is not the worker."""
        for chore in (commit, save_index, repack):
            self.do(chore)


def once(folder: str) -> None:
    """Where no worker may stay, do all its work once, for a hook that has no time for it."""
    chores = Chores.alone(os.environ, intake.folder_of(folder))
    chores.catch_up_fully()
    for chore in (open_index, sync, extract):
        chores.do(chore)
    chores.finish()


def record(store: Memories, lane: str, patience: float = 0) -> float | None:
    """`patience` is the seconds to wait if another thread or process is recording that session."""
    from gitmem.capture import replay

    return None if replay.drain(store.runtime, lane, store.caller.env, patience) else _RETRY_RECORDING


def commit(store: Memories) -> float | None:
    runtime = store.runtime
    done = [journal.commit(runtime, store_dir) for store_dir in _repositories(store) if journal.waiting(runtime)[0]]
    return None if all(done) else _RETRY_COMMIT


def commit_hand_edits(store: Memories, edits: Mapping[StoreDir, set[str] | None]) -> float | None:
    """`edits` has the keys of each store's changed files, or None if any may have changed."""
    done = [hand_edits.commit(store, each, edits[each]) for each in store.versioned_dirs() if each in edits]
    if any(done) and store.runtime.failure() and not spool.waiting(store.home):
        Upkeep(store.database).delete(FAILED)
    moving.follow(store)
    _tidy(store)
    return None if all(done) else _RETRY_COMMIT


def is_merging(store: Memories) -> bool:
    return any(store_dir.is_merging for store_dir in store.versioned_dirs())


def finish_merges(store: Memories) -> None:
    """Plain `git pull` stops at an edit against a forget."""
    if is_merging(store):
        from gitmem.sync import merges

        merges.finish(store)


def follow_renames(store: Memories) -> None:
    from gitmem.learn import renames

    moving.follow(store)
    renames.follow(store)


def write_open_turns(store: Memories) -> None:
    """Of sessions that were killed, and so never sent a stop."""
    from gitmem.capture import replay

    replay.write_open_turns(store.runtime, store.caller.env)


def sync(store: Memories) -> float | None:
    from gitmem.sync import background

    again = background.tick(store)
    repack(store)
    return again


def extract(store: Memories) -> float | None:
    if not store.settings.extractor:
        return None
    from gitmem.learn import distill

    distill.run_pending(store)
    return _RETRY_EXTRACTION if distill.state(store).queued else None


def open_index(store: Memories) -> None:
    store.folders()


def save_index(store: Memories) -> None:
    store.runtime.save_index()


def repack(store: Memories) -> None:
    for store_dir in _repositories(store):
        if store_dir.git.maintain():
            log.removed(store_dir.git)  # Fills the cache that `restore` would otherwise wait for.


def _repositories(store: Memories) -> list[StoreDir]:
    return [store_dir for store_dir in store.runtime.store_dirs() if (store_dir.root / ".git").is_dir()]


def _tidy(store: Memories) -> None:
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
