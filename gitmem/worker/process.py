"""Becoming the one worker of a home. Its socket opens before the slow imports, so that callers can queue."""

import gc
import os
import sys
import traceback
from contextlib import suppress
from typing import TYPE_CHECKING

from gitmem import client
from gitmem.errors import Busy
from gitmem.home import Home
from gitmem.index import heap
from gitmem.locks import Lock
from gitmem.worker import control
from gitmem.worker.link import Listener

if TYPE_CHECKING:
    from gitmem.worker.server import RunCommand


def serve(run_command: "RunCommand") -> None:
    home = Home.of(os.environ)
    os.umask(0o077)
    heap.share_between_threads()
    gc.disable()  # Until the imports are done: they make much, and none of it is garbage.
    sys.setswitchinterval(0.0002)  # Or a recall would wait 5 ms for background work at every system call.
    starting = home.local / client.STARTING
    if not home.local.is_dir():
        return
    # A worker that is giving way has removed its socket, and needs a moment to finish.
    with suppress(Busy), Lock(home.local / control.LOCK).held(0.2 if (home.local / client.SOCKET).exists() else 10):
        try:
            (home.local / control.PID).write_text(str(os.getpid()))
            listener = Listener(home)
            from gitmem.worker.server import Server

            server = Server(home, listener, run_command)
            starting.unlink(missing_ok=True)
            server.serve()
        except Exception as error:
            home.log(f"The worker cannot run: {error if isinstance(error, OSError) else traceback.format_exc()}")
            starting.unlink(missing_ok=True)
        os._exit(0)  # With the lock still held, so that whoever waits for it finds the process gone.
    starting.unlink(missing_ok=True)
