"""The work that nobody waits for. A worker does it in the background; without one, the next command does.

As a program it catches up once, for a hook that has no worker and no time.
"""

import os
import sqlite3
import sys
import threading
import time
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem.capture import intake, replay, spool
from gitmem.errors import Busy, GitmemError
from gitmem.events import Event, Kind
from gitmem.files import TEMP_PREFIX
from gitmem.home import Home
from gitmem.recall import injections
from gitmem.store import episodes, hand_edits, journal
from gitmem.store.access import Caller
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir

SLOW_WORK_EVENTS = (Kind.SESSION_START, Kind.STOP, Kind.AFTER_COMPACT, Kind.SESSION_END)
_DAY = 86400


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


def catch_up(store: Memories) -> None:
    """Spooled captures, stopped merges and hand edits."""
    with logged(store.runtime):
        for lane in spool.lanes(store.home):
            replay.drain(store.runtime, lane, store.caller.env)
        for store_dir in store.versioned_dirs():
            commit_hand_edits(store, store_dir)
        tidy(store)


def record_briefly(store: Memories, deadline: float) -> bool:
    """Catch up, but wait for it only until `deadline`. Being cut short by the process's exit loses nothing."""

    def work() -> None:
        catch_up(store.acting(deadline=0))
        with logged(store.runtime):
            store.runtime.save_index()

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    thread.join(max(deadline - time.monotonic(), 0))
    return not thread.is_alive() and not spool.waiting(store.home)


def slow_work_is_due(store: Memories, event: Event) -> bool:
    """Without a worker, whether this event is reason enough to start a process for `once`."""
    from gitmem.git.packing import due

    if event.kind not in SLOW_WORK_EVENTS:
        return False
    return bool(store.settings.extractor or due(store.personal.root))


def commit_hand_edits(store: Memories, store_dir: StoreDir, keys: Iterable[str] | None = None) -> bool:
    """False while the user's own git is busy."""
    finish_merges(store)
    # Whoever happened to call last, a hand edit is the user's.
    settled = hand_edits.commit(store.acting(agent=False), store_dir, keys)
    if settled and store.database.get("failure") and not spool.waiting(store.home):
        store.database.put("failure", None)
    return settled


def finish_merges(store: Memories) -> None:
    """Plain `git pull` stops at an edit against a forget."""
    if any(store_dir.is_merging for store_dir in store.versioned_dirs()):
        from gitmem.sync.merges import finish

        with logged(store.runtime):
            finish(store.acting(agent=False))


def sync(store: Memories) -> float | None:
    """The seconds after which to try again, if a sync had to be put off."""
    from gitmem.sync import background

    again = background.tick(store)
    for store_dir in store.versioned_dirs():
        store_dir.git.maintain()
    return again


def follow_renames(store: Memories) -> None:
    from gitmem.learn import renames

    renames.follow(store)


def extract(store: Memories) -> bool:
    """Whether jobs are left for later."""
    if not store.settings.extractor:
        return False
    from gitmem.learn import extraction

    extraction.run_pending(store)
    return bool(extraction.state(store).queued)


def before_exit(runtime: Runtime) -> None:
    """For a command that ran without a worker."""
    with logged(runtime):
        if runtime.home.local.is_dir():
            runtime.save_index()
            for store_dir in runtime.store_dirs():
                if (store_dir.root / ".git").is_dir():
                    journal.commit(runtime, store_dir)
                    store_dir.git.maintain()


def tidy(store: Memories) -> None:
    """Once a day, drop what has outlived its use."""
    database, now = store.database, time.time()
    if now - database.get("tidied", 0) < _DAY:
        return
    database.put("tidied", now)
    database.prune()
    episodes.prune(store)
    injections.prune(store)
    journal.prune(store.runtime)
    database.run("DELETE FROM handled WHERE time < ?", now - 14 * _DAY)
    for prefix in ("session:", "manifest:"):
        for key, progress in database.under(prefix).items():
            if progress["time"] < now - 90 * _DAY:
                database.put(prefix + key, None)
    _delete_old(store.home.local.glob("sessions/*"), now - 90 * _DAY)
    _delete_old(store.home.spool.glob("*.failed"), now - 14 * _DAY)
    _delete_old(store.home.spool.glob(f"{TEMP_PREFIX}*"), now - _DAY)
    _delete_old(store.personal.root.glob(f"memories/*/*/{TEMP_PREFIX}*"), now - _DAY)


def _delete_old(paths: Iterable[Path], before: float) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < before:
                path.unlink()


def once(env: Mapping[str, str], folder: Path | None) -> None:
    with Memories(Runtime(Home.of(env)), Caller(env, folder)) as store:
        for lane in spool.lanes(store.home):
            replay.drain(store.runtime, lane, env, patience=60)
        catch_up(store)
        for work in (Memories.folders, follow_renames, sync, extract):
            with logged(store.runtime):
                work(store)
        before_exit(store.runtime)


if __name__ == "__main__":
    once(os.environ, intake.folder_of(sys.argv[1]))
