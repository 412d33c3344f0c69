"""The checks in order, each only if those it stands on have passed."""

from collections.abc import Iterator

from gitmem import settings
from gitmem.api import Caller, Store
from gitmem.doctor import contents, machine, repositories, wiring
from gitmem.doctor.findings import TROUBLES, Finding, run
from gitmem.doctor.session import Session
from gitmem.home import Home

_OF_THE_STORE = (
    ("project", contents.project),
    ("git", repositories.git),
    ("git", repositories.commits),
    ("memories", contents.memories),
    ("index", contents.index),
    ("search", contents.search),
    ("spool", contents.captures),
    ("sync", repositories.sync),
    ("teams", repositories.teams),
    ("extraction", contents.extractor),
    ("capture", wiring.last_capture),
)
_SLOW = (repositories.git, contents.index)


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


def quick(store: Store) -> Iterator[Finding]:
    """For a page that asks often. It runs no hook, reads no history and waits for nothing."""
    yield from run("permissions", machine.permissions(store.home))
    yield from run("config", machine.config(store.home, store.caller.env))
    yield from run("database", contents.database(store))
    for name, check in _OF_THE_STORE:
        if check not in _SLOW:
            yield from run(name, check(store))
    yield from run("hosts", wiring.hosts(store))


def one_session(caller: Caller, ref: str) -> Iterator[Finding]:
    def findings() -> Iterator[Finding]:
        with _open(caller) as store:
            # An agent may ask too, since no finding quotes what was kept.
            yield from Session(store.acting(agent=False, agent_marker=""), ref).findings()

    return run("session", findings())


def _open(caller: Caller) -> Store:
    return Store(env=caller.env, cwd=caller.cwd or "/")


def _checks(home: Home, caller: Caller, fixing: bool) -> Iterator[Finding]:
    yield from run("permissions", machine.permissions(home))
    yield from run("config", machine.config(home, caller.env))
    # A frozen worker may hold the lock, so it is stopped first. But a call wakes it, which could hide a backlog.
    yield from run("worker", machine.worker(home) if fixing else ())
    yield from run("lock", machine.lock(home))
    yield from run("store", _of_the_store(caller))
    yield from run("worker", () if fixing else machine.worker(home))


def _of_the_store(caller: Caller) -> Iterator[Finding]:
    with _open(caller) as store:
        yield from run("database", contents.database(store, verify=True))
        try:
            settings.load(store.home, caller.env)
        except TROUBLES:
            yield Finding("skip", "It is not checked while the settings cannot be read.")
        else:
            found = list(run("store", repositories.stores(store)))
            yield from found
            if not any(finding.status == "fail" for finding in found):
                for name, check in _OF_THE_STORE:
                    yield from run(name, check(store))
        yield from run("hosts", wiring.hosts_with_trial(store))
