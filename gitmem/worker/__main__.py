"""Become the one worker of a home, or leave. The socket opens before the slow imports, so callers can queue."""

import gc
import os
import socket
import sys
import traceback
from contextlib import suppress
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from gitmem import entry, settings
from gitmem.capture import spool
from gitmem.errors import Busy, GitmemError
from gitmem.events import Kind
from gitmem.home import Home
from gitmem.index import heap
from gitmem.locks import Lock
from gitmem.worker import control


def main() -> None:
    home = Home.of(os.environ)
    os.closerange(3, 1024)  # A host may be waiting for the end of a pipe that it gave a hook.
    os.umask(0o077)
    os.environ.update(GITMEM_HOME=str(home.path), OPENBLAS_NUM_THREADS="1")
    heap.share_between_threads()
    gc.disable()  # Until the imports are done: they make much, and none of it is garbage.
    sys.setswitchinterval(0.0002)  # Or a recall would wait 5 ms for background work at every system call.
    try:
        if not _is_wanted(home):
            return control.started(home)
        os.chdir(home.local)
        # A worker that is giving way needs a moment to finish.
        with Lock(home.local / control.LOCK).held(0.2 if (home.local / entry.SOCKET).exists() else 10):
            try:
                _serve(home)
            except Exception:
                home.log(traceback.format_exc())
            os._exit(0)  # With the lock still held, so that whoever waits for it finds the process gone.
    except (Busy, FileNotFoundError):
        control.started(home)


def _is_wanted(home: Home) -> bool:
    """A head start is given without a look at the settings."""
    with suppress(GitmemError):
        return settings.load(home, os.environ).worker
    return False


def _may_search_first(home: Home) -> bool:
    """Of hooks only a prompt does, and the others are answered sooner without the model."""
    with suppress(OSError, ValueError, TypeError):
        kinds = {spool.read(home.spool / name).kind for name in spool.waiting(home)[:20]}
        return not kinds or Kind.PROMPT in kinds
    return False


def _import_whoosh_lightly() -> None:
    """It imports `urlretrieve` and never calls it, which brings in HTTP, email and TLS: a twentieth of a cold start."""
    stand_in: Any = SimpleNamespace(urlretrieve=None)
    if sys.modules.setdefault("urllib.request", stand_in) is stand_in:
        import_module("gitmem.index.table")
        del sys.modules["urllib.request"]


def _serve(home: Home) -> None:
    for name in (entry.SOCKET, control.READY):
        (home.local / name).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    listener.bind(entry.SOCKET)
    listener.listen(256)
    os.chdir("/")
    (home.local / control.PID).write_text(str(os.getpid()))
    control.started(home)
    build = entry.build()
    _import_whoosh_lightly()
    import_module("numpy")  # Meanwhile the hook that started us spools its event.
    if _may_search_first(home):
        control.begin_loading_model(home, os.environ)
    from gitmem.worker.server import Server

    server = Server(home, listener, build)
    with suppress(OSError):
        (home.local / control.READY).touch()
    server.serve()


main()
