"""Recording spooled events, each exactly once and each session's in order."""

import sqlite3
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress

from gitmem.capture import intake, spool
from gitmem.capture.recorder import Recorder
from gitmem.errors import Busy, Conflict, GitmemError, Refused
from gitmem.events import Event, Kind
from gitmem.learn import distill
from gitmem.locks import Lock
from gitmem.review.consolidate import write_report
from gitmem.state.handled import Handled
from gitmem.state.hosts import Deliveries, Delivery
from gitmem.state.sessions import Sessions
from gitmem.store.access import INSIDE_HOOK, Caller
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime

_GIVEN_UP_SECONDS = 30 * 60


def drain(runtime: Runtime, lane: str, env: Mapping[str, str], patience: float = 0) -> bool:
    """False if something still waits: another process has the lane, or the store cannot be written."""
    if INSIDE_HOOK in env:  # Its gates, or its post hooks, would not run.
        return False
    try:
        with _lock(runtime, lane).held(patience):
            while names := spool.waiting(runtime.home, lane):
                if not all(_replay(runtime, name, env) for name in names):
                    return False
    except Busy:
        return False
    return True


def write_open_turns(runtime: Runtime, env: Mapping[str, str], silent_for: float = 0) -> None:
    """A session that is killed sends no stop. This puts its last turn into the record, for other machines to see."""
    for progress in Sessions(runtime.database).with_unwritten_turn(time.time() - silent_for):
        event = Event(Kind.STOP, progress.host, session=progress.session, folder=progress.checkout)
        store = _store_for(runtime, env, event)
        # Whoever holds the lane is recording that session now.
        with suppress(Busy, Conflict, Refused), _lock(runtime, spool.lane_of(event)).held(0), store.one_look():
            if not store.excluded and store.repo == progress.repo:
                recorder = Recorder(store, live=True)
                recorder.write_turn()
                recorder.save()


def _replay(runtime: Runtime, name: str, env: Mapping[str, str]) -> bool:
    path, database = runtime.home.spool / name, runtime.database
    try:
        if path.exists() and not Handled(database).has(name):  # A purge may have deleted it.
            _record(runtime, spool.read(path), name, env)
    except (Busy, Conflict):
        return False
    except Refused as error:
        runtime.home.log(f"{name} was not recorded: {error}")
    except (GitmemError, OSError, sqlite3.Error) as error:  # The user can mend these, and is told.
        runtime.failed(error)
        return False
    except Exception as error:
        runtime.home.log(f"{name} could not be recorded: {traceback.format_exc()}")
        if not isinstance(error, ValueError):
            runtime.failed(error)
        path.replace(path.with_suffix(".failed"))
        return True
    path.unlink(missing_ok=True)
    return True


def _record(runtime: Runtime, event: Event, name: str, env: Mapping[str, str]) -> None:
    store = _store_for(runtime, env, event)
    with store.one_look():
        if store.excluded:
            return
        recorder = Recorder(store, live=True)
        recorder.take(event, name.removesuffix(".json")[-12:])
        recorder.save()
        with store.database.transaction():
            Handled(store.database).add(name)
            Deliveries(store.database).put(event.host, Delivery(event.time, event.host, event.session))
        if event.kind is Kind.STOP:
            distill.turn_ended(store)
        elif event.kind is Kind.SESSION_END:
            distill.session_ended(store)
            if store.settings.consolidate_report:
                write_report(store)
    if event.kind is Kind.SESSION_START:
        write_open_turns(runtime, env, silent_for=_GIVEN_UP_SECONDS)


def _store_for(runtime: Runtime, env: Mapping[str, str], event: Event) -> Memories:
    return Memories(runtime, Caller(env, intake.folder_of(event.folder), source=event.host, session=event.session))


def _lock(runtime: Runtime, lane: str) -> Lock:
    """One of a fixed set of files, since a lock file that is deleted locks nothing."""
    return Lock(runtime.home.local / "lanes" / lane[:2])
