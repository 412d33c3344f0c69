"""Finding and stopping the worker."""

import os
import signal
import socket
import sys
import time
from contextlib import closing, suppress

from gitmem import client
from gitmem.errors import Busy, GitmemError
from gitmem.home import Home
from gitmem.locks import Lock

LOCK, PID = "worker.lock", "worker.pid"
_LEAVING_SECONDS = 10
_MACOS_SOL_LOCAL, _MACOS_LOCAL_PEERPID = 0, 2


def pid(home: Home) -> int | None:
    """What a living worker calls itself. Outside its container that number may be another process's."""
    try:
        if not (home.local / PID).exists():
            return None
        with suppress(OSError), Lock(home.local / LOCK).held(0):
            return None
    except Busy:
        with suppress(OSError, ValueError):
            return int((home.local / PID).read_text())
    return None


def answers(home: Home, seconds: float) -> bool:
    """Whether a worker takes calls. None is started."""
    with closing(_call(home)) as call:
        return call.hand_over(seconds, seconds, start=False)


def stop(home: Home) -> bool:
    """Returns once it is gone. False if none ran."""
    while not (worker := pid(home)) and _call(home).worker_is_starting():
        time.sleep(0.02)
    if not worker:
        return False
    process, deadline = None, time.monotonic() + _LEAVING_SECONDS
    while pid(home) == worker and time.monotonic() < deadline:
        if process is None:
            process = _ask_to_leave(home)
        time.sleep(0.005)
    if pid(home) == worker:
        if not process:
            raise GitmemError(f"The worker does not answer; end process {worker} where it was started.")
        os.kill(process, signal.SIGKILL)
        with suppress(Busy), Lock(home.local / LOCK).held(5):
            pass
    return True


def _call(home: Home) -> client.Call:
    return client.Call(["--version"], b"", {"GITMEM_HOME": str(home.path)})


def _ask_to_leave(home: Home) -> int | None:
    """Returns the worker's process id as the system tells it, 0 if that does not, and None if nobody listens."""
    try:
        connection, key = client.connect(str(home.local))
        with closing(connection):
            connection.sendall(client.pack(("no build", ())))  # A worker gives way to any other build.
            if key:  # Closing before the key has come would reset the connection, and lose the request.
                connection.settimeout(1)
                connection.recv(1024)
                return 0
            if process := _process_behind(connection):
                os.kill(process, signal.SIGCONT)
            return process
    except OSError:
        return None


def _process_behind(connection: socket.socket) -> int:
    if sys.platform == "darwin":
        return connection.getsockopt(_MACOS_SOL_LOCAL, _MACOS_LOCAL_PEERPID)
    if sys.platform == "linux":
        return connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED)  # The first of its three numbers.
    return 0
