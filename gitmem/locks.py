"""A lock between threads and processes that the system frees when its holder dies."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitmem.errors import Busy

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class Lock:
    """Re-entrant within a thread. The `filelock` package alone takes longer to import than a hook may run."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._threads = threading.RLock()
        self._owned = False

    @contextmanager
    def held(self, timeout: float = 30) -> Iterator[None]:
        deadline = time.monotonic() + timeout
        if not self._threads.acquire(timeout=timeout):
            raise self._busy()
        try:
            if self._owned:
                yield
                return
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with open(os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600), "rb", buffering=0) as file:
                self._wait(file.fileno(), deadline)
                self._owned = True
                try:
                    yield
                finally:
                    self._owned = False
        finally:
            self._threads.release()

    def _wait(self, descriptor: int, deadline: float) -> None:
        while True:
            try:
                return _take(descriptor)
            except (BlockingIOError, PermissionError):
                if time.monotonic() >= deadline:
                    raise self._busy() from None
                time.sleep(0.003)

    def _busy(self) -> Busy:
        return Busy(f"Another gitmem process holds {self._path}; try again when it has finished.")
