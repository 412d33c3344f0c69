"""Handing a tool call to the worker, so that no agent session holds an index and a model of its own."""

import os
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from gitmem import entry
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.worker import control

Result = tuple[int, bytes, bytes]  # exit code, stdout, stderr
_TAKE_SECONDS, _START_SECONDS, _ANSWER_SECONDS = 1.5, 5, 120
_UNSURE = (
    b"gitmem's worker stopped during this call, so it may or may not have been carried out; "
    b"check with memory_search before you repeat it."
)


class Relay:
    def __init__(self, run_here: Callable[[list[str], bytes], Result]) -> None:
        self._run_here = run_here
        self._sending = threading.Lock()  # Under a long home path, connecting may change the working folder.

    def call(self, args: list[str], stdin: bytes, *, writes: bool) -> Result:
        """A write that a worker has taken is never sent again, whatever becomes of that worker."""
        with self._sending:
            call = entry.Call(args, stdin)
            taken = _hand_over(call)
        try:
            result = call.result(_ANSWER_SECONDS) if taken else None
        finally:
            if call.connection:
                call.connection.close()
        return result or ((1, b"", _UNSURE) if taken and writes else self._run_here(args, stdin))


def _hand_over(call: entry.Call) -> bool:
    if call.send(_TAKE_SECONDS):
        return True
    with suppress(GitmemError):  # A broken config.json; running here reports it.
        if not call.connection and control.start(Home.of(os.environ), call.env):
            if control.send_when_up(call, _START_SECONDS):
                return True
    if not call.connection:
        return False
    # A frozen worker may wake later. It starts on a call only if it can still say that it has taken it.
    with suppress(OSError):
        call.connection.shutdown(socket.SHUT_RD)
        return call.connection.recv(1) == entry.TAKEN
    return False
