"""Which turns a model has read, which sessions wait for it, and how its calls went."""

import time
from collections.abc import Mapping
from datetime import date
from typing import Any, NamedTuple

from gitmem.state.table import Purged, Records


class Read(NamedTuple):
    turns: list[str]


class Distilled(Records[Read]):
    """By session."""

    name, row = "distilled", Read

    def turns(self, session: str) -> set[str]:
        return set(read.turns) if (read := self.get(session)) else set()

    def add(self, session: str, turns: list[str]) -> None:
        self.put(session, Read(sorted(self.turns(session).union(turns))))


class Waiting(NamedTuple):
    folder: str  # of the project; empty if the host named none
    time: float  # from when it may be read
    tries: int = 0


class DistillQueue(Records[Waiting]):
    """By session. One that is dropped from here can still be read by `gitmem distill`."""

    name, row, kept_days = "distill_queue", Waiting, 7

    def due(self) -> dict[str, Waiting]:
        return self.where("time <= ?", time.time())

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, job in released.items():
            if key.startswith("extract:job:"):
                self.put(job["session"], Waiting(job["cwd"] or "", job["time"]))

    def erase(self, purged: Purged) -> None:
        for session in purged.sessions:
            self.delete(session)


class Call(NamedTuple):
    time: float
    failure: str


class DistillCalls(Records[Call]):
    """The calls made in the background."""

    name, row, kept_days = "distill_calls", Call, 7

    def carry_over(self, released: Mapping[str, Any]) -> None:
        day, calls = released.get("extract:spent", ("", 0))
        for number in range(calls if day == date.today().isoformat() else 0):
            self.put(str(number), Call(time.time(), ""))

    def today(self) -> int:
        return len(self.where("time >= ?", time.mktime(date.today().timetuple())))

    def failures(self) -> list[Call]:
        """Since the last call that worked, oldest first."""
        worked = "SELECT coalesce(max(time), 0) FROM distill_calls WHERE failure = ''"
        return sorted(self.where(f"time > ({worked})").values())
