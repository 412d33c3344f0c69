"""The checks in order, each only if those it stands on have passed."""

from collections.abc import Iterator
from contextlib import closing

from gitmem import settings
from gitmem.doctor import contents, machine, wiring
from gitmem.doctor.findings import TROUBLES, Finding, run
from gitmem.doctor.session import Session
from gitmem.home import Home
from gitmem.store.access import Caller
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime

_OF_THE_STORE = {
    "git": contents.git,
    "memories": contents.memories,
    "index": contents.index,
    "search": contents.search,
    "spool": contents.captures,
    "sync": contents.sync,
    "extraction": contents.extractor,
    "capture": wiring.last_capture,
}


def everything(caller: Caller, *, fix: bool = False) -> Iterator[Finding]:
    """With `fix`, mends each finding that allows it before going on, and gives only those."""
    for finding in _checks(Home.of(caller.env), caller, fix):
        if not fix:
            yield finding
        elif finding.fix:
            try:
                finding.fix()
            except TROUBLES as error:
                Home.of(caller.env).log(f"doctor --fix: {finding.check}: {error}")
            yield finding


def one_session(caller: Caller, ref: str) -> Iterator[Finding]:
    def findings() -> Iterator[Finding]:
        store = Memories(Runtime(Home.of(caller.env)), caller)
        with closing(store.database), store.one_look():
            yield from Session(store, ref).findings()

    return run("session", findings())


def _checks(home: Home, caller: Caller, fixing: bool) -> Iterator[Finding]:
    yield from run("permissions", machine.permissions(home))
    yield from run("config", machine.config(home, caller.env))
    yield from run("database", machine.database(home))
    # A frozen worker may hold the lock, so it is stopped first. But a call wakes it, which could hide a backlog.
    yield from run("worker", machine.worker(home, caller.env) if fixing else ())
    yield from run("lock", machine.lock(home))
    yield from run("store", _of_the_store(home, caller))
    yield from run("worker", () if fixing else machine.worker(home, caller.env))
    yield from run("hosts", wiring.hosts_on_machine(caller.env))


def _of_the_store(home: Home, caller: Caller) -> Iterator[Finding]:
    try:
        settings.load(home, caller.env)
        store = Memories(Runtime(home), caller)
    except TROUBLES as error:
        yield Finding("fail", f"It cannot be opened: {str(error).rstrip('.')}.", "Mend the failure above first.")
        return
    with closing(store.database):
        yield from (found := list(contents.stores(store)))
        if not any(finding.status == "fail" for finding in found):
            for name, check in _OF_THE_STORE.items():
                yield from run(name, check(store))
