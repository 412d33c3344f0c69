"""The checks in order, each only if those it stands on have passed."""

import sqlite3
from collections.abc import Iterator
from itertools import chain

from gitmem import settings
from gitmem.api import Caller, GitmemError, Store
from gitmem.doctor import contents, machine, repositories, session, wiring
from gitmem.doctor.findings import Finding, run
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


def everything(caller: Caller) -> Iterator[Finding]:
    home = Home.of(caller.env)
    yield from run("permissions", machine.permissions(home))
    yield from run("config", machine.config(home, caller.env))
    yield from run("lock", machine.lock(home))
    yield from run("store", _of_the_store(caller))
    yield from run("worker", machine.worker(home))  # Last, since a call wakes it, which could hide a backlog.


def mend(caller: Caller) -> Iterator[Finding]:
    """Applies each fix before the next check, and gives the findings that had one."""
    home = Home.of(caller.env)
    # A frozen worker may hold the lock, so it is stopped first.
    for finding in chain(run("worker", machine.worker(home)), everything(caller)):
        if finding.fix:
            try:
                finding.fix()
            except (GitmemError, OSError, sqlite3.Error) as error:
                home.log(f"doctor --fix: {finding.check}: {error}")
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


def _of_the_store(caller: Caller) -> Iterator[Finding]:
    with Store(env=caller.env, cwd=caller.cwd or "/") as store:
        yield from run("database", contents.database(store, verify=True))
        yield from _of_its_contents(store)
        yield from run("hosts", wiring.hosts_with_trial(store))


def _of_its_contents(store: Store) -> Iterator[Finding]:
    try:
        settings.load(store.home, store.caller.env)
    except (GitmemError, OSError):  # The config check has named the cause.
        yield Finding("skip", "It is not checked while the settings cannot be read.")
        return
    found = list(run("store", repositories.stores(store)))
    yield from found
    if not any(finding.status == "fail" for finding in found):
        for name, check in _OF_THE_STORE:
            yield from run(name, check(store))


def one_session(caller: Caller, ref: str) -> Iterator[Finding]:
    return run("session", session.findings(caller, ref))
