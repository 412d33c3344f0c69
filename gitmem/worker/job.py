"""Work that runs in a thread of its own when asked, once for any number of askings."""

import threading
import time
from collections.abc import Callable

_LONGEST_POSTPONEMENT = 30  # seconds


class Job:
    def __init__(self, work: Callable[[], float | None]) -> None:
        """`work` never raises. It returns the seconds after which it wants to run again, if it does."""
        self.work = work
        self.is_alive = False  # it has a thread, which works or waits for its time
        self.is_working = False
        self._changed = threading.Condition()
        self._due: float | None = None
        self._first_asked = self._began = 0.0

    def ask(self, delay: float = 0, *, postpone: bool = False) -> None:
        """`postpone` waits for a quiet spell, but not for ever."""
        with self._changed:
            now = time.monotonic()
            if self._due is None:
                self._first_asked, self._due = now, now + delay
            elif now + delay < self._due:
                self._due = now + delay
                self._changed.notify_all()
            elif postpone and self._due > now:  # Someone may be waiting for what is due already.
                self._due = min(now + delay, self._first_asked + _LONGEST_POSTPONEMENT)
            if not self.is_alive:
                self.is_alive = True
                threading.Thread(target=self._run_when_due, daemon=True).start()

    def due_since(self) -> float:
        return self._began if self.is_working else self._due or 0

    def wait(self, deadline: float) -> None:
        """Until it has done all that is due by now."""
        with self._changed:
            self._changed.wait_for(self._is_done, deadline - time.monotonic())

    def _is_done(self) -> bool:
        return not self.is_working and (self._due is None or self._due > time.monotonic())

    def _run_when_due(self) -> None:
        while self._begin():
            again = self.work()
            with self._changed:
                self.is_working = False
                if again is not None:
                    self.ask(again)
                self._changed.notify_all()

    def _begin(self) -> bool:
        with self._changed:
            while self._due is not None and (delay := self._due - time.monotonic()) > 0:
                self._changed.wait(delay)
            self.is_alive = self.is_working = self._due is not None
            self._due, self._began = None, time.monotonic()
            return self.is_alive
