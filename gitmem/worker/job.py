"""Work that runs in a thread of its own when asked, once for any number of askings."""

import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

_LONGEST_POSTPONEMENT = 30


class Job:
    def __init__(
        self,
        work: Callable[[], float | None],
        guard: Callable[[], AbstractContextManager[None]],
        wanted: Callable[[], bool],
        *,
        threaded: bool,
    ) -> None:
        """`work` returns the seconds after which it wants to run again, if it does. `guard` swallows its errors.

        A process that will not stay has no use for threads: there, asking does nothing, and only `run` does the work.
        """
        self._threaded = threaded
        self.work = work
        self._guard = guard
        self._wanted = wanted
        self._changed = threading.Condition()
        self._due: float | None = None
        self._first_asked = self._began = 0.0
        self._alive = self._working = False

    def ask(self, delay: float = 0, *, postpone: bool = False) -> None:
        """`postpone` waits for a quiet spell, but not for ever."""
        if not self._threaded:
            return
        with self._changed:
            now, before = time.monotonic(), self._due
            if before is None:
                self._first_asked, self._due = now, now + delay
            elif postpone:
                self._due = min(now + delay, self._first_asked + _LONGEST_POSTPONEMENT)
            elif now + delay < before:
                self._due = now + delay
                self._changed.notify_all()
            if not self._alive:
                self._alive = True
                threading.Thread(target=self._run_when_due, daemon=True).start()

    def run(self) -> float | None:
        """Do the work now, in this thread."""
        with self._guard():
            return self.work() if self._wanted() else None
        return _LONGEST_POSTPONEMENT  # It failed.

    def is_alive(self) -> bool:
        return self._alive

    def is_working(self) -> bool:
        return self._working

    def is_due(self) -> bool:
        return self._working or ((due := self._due) is not None and due <= time.monotonic())

    @property
    def due_since(self) -> float:
        return self._began if self._working else self._due or 0

    def wait(self, deadline: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self.is_due(), deadline - time.monotonic())

    def _run_when_due(self) -> None:
        while self._begin():
            again = self.run()
            with self._changed:
                self._working = False
                if again is not None:
                    self.ask(again)
                self._changed.notify_all()

    def _begin(self) -> bool:
        with self._changed:
            while self._due is not None and (delay := self._due - time.monotonic()) > 0:
                self._changed.wait(delay)
            self._alive = self._working = self._due is not None
            self._due, self._began = None, time.monotonic()
            return self._alive
