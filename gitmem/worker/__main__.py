"""Become the one worker of a home, or leave. The socket opens before the slow imports, so callers can queue."""

import gc
import os
import socket
import sys
import traceback

from gitmem import entry
from gitmem.errors import Busy
from gitmem.home import Home
from gitmem.locks import Lock
from gitmem.search import heap
from gitmem.worker import control


def main() -> None:
    home = Home.of(os.environ)
    os.umask(0o077)
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    heap.share_between_threads()
    gc.disable()  # Until the imports are done: they make much, and none of it is garbage.
    sys.setswitchinterval(0.0002)  # Or a recall would wait 5 ms for background work at every system call.
    try:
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


def _serve(home: Home) -> None:
    (home.local / entry.SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM)
    listener.bind(entry.SOCKET)
    listener.listen(256)
    os.chdir("/")
    (home.local / control.PID).write_text(str(os.getpid()))
    control.started(home)
    build = entry.build()
    if control.TO_SEARCH in sys.argv:
        control.begin_loading_model(home, os.environ)
    from gitmem.worker.server import Server

    Server(home, listener, build).serve()


main()
