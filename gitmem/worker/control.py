"""Starting, finding and stopping the worker."""

import os
import signal
import socket
import time
from collections.abc import Mapping
from contextlib import suppress

from gitmem import entry, settings
from gitmem.errors import Busy, GitmemError
from gitmem.home import Home
from gitmem.locks import Lock

LOCK, PID, READY = "worker.lock", "worker.pid", "worker.ready"
_FAILED = "worker.failed"
_STARTING_SECONDS, _SETTLING_SECONDS = 3, 0.15


def start(home: Home, env: Mapping[str, str]) -> bool:
    """False where no worker is wanted or can run."""
    if not settings.load(home, env).worker or not hasattr(socket, "AF_UNIX"):
        return False
    try:
        home.create()
        is_starting = _is_starting(home)
        with suppress(FileNotFoundError, ConnectionError, TimeoutError, BlockingIOError):
            entry.connect(str(home.path), 0.01).close()  # A sandbox that forbids sockets says so here.
            return True
        # A start that never came to anything is tried again, but not waited for.
        failed = (home.local / _FAILED).exists() or ((home.local / entry.STARTING).exists() and not _is_starting(home))
        if failed:
            (home.local / _FAILED).touch()
        # Sixteen hooks at once should start one interpreter, not sixteen. The worker's lock settles any tie.
        if not is_starting:
            from gitmem import program

            (home.local / entry.STARTING).touch()
            program.detach("gitmem.worker", env={**env, "GITMEM_HOME": str(home.path)})
    except OSError:
        return False
    return not failed


def begin_loading_model(home: Home, env: Mapping[str, str]) -> None:
    """Called before the slow imports, it has the model load on another core meanwhile."""
    with suppress(GitmemError):
        if (current := settings.load(home, env)).semantic:
            from gitmem.index import model

            model.shared(current.model, home.cache, patience=0)


def send_when_up(call: entry.Call, limit: float) -> bool:
    while not call.send(limit):
        if call.connection or time.monotonic() > call.started + limit:
            return False
        time.sleep(0.004)
    return True


def pid(home: Home) -> int | None:
    """The lock says whether a worker lives; a file alone could name a process that has since been replaced."""
    try:
        if not (home.local / PID).exists():
            return None
        with suppress(OSError), Lock(home.local / LOCK).held(0):
            return None
    except Busy:
        with suppress(OSError, ValueError):
            return int((home.local / PID).read_text())
    return None


def stop(home: Home) -> bool:
    """Returns once it is gone. False if none ran."""
    deadline = time.monotonic() + _STARTING_SECONDS
    while not (process := pid(home)) and _is_starting(home) and time.monotonic() < deadline:
        time.sleep(0.02)
    if not process:
        return False
    for signals, patience in (((signal.SIGTERM, signal.SIGCONT), 10), ((signal.SIGKILL,), 5)):
        with suppress(ProcessLookupError):
            for each in signals:
                os.kill(process, each)
        with suppress(Busy), Lock(home.local / LOCK).held(patience):
            break
    return True


def is_new(home: Home) -> bool:
    """Whether the worker is still importing its libraries, or has only just finished."""
    try:
        return time.time() - (home.local / READY).stat().st_mtime < _SETTLING_SECONDS
    except FileNotFoundError:
        return True


def started(home: Home) -> None:
    for name in (entry.STARTING, _FAILED):
        (home.local / name).unlink(missing_ok=True)


def _is_starting(home: Home) -> bool:
    try:
        return abs(time.time() - (home.local / entry.STARTING).stat().st_mtime) < _STARTING_SECONDS
    except FileNotFoundError:
        return False
