"""Which memories were of use, and which the user called noise."""

from collections.abc import Mapping
from typing import NamedTuple

from gitmem.state.table import Records, Table


class Used(Table):
    """When each memory last came for a reason of its own. Being listed at a session's start is none."""

    name = "used"
    schema = ("CREATE TABLE used (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID",)

    def all(self) -> dict[str, float]:
        return {row["id"]: row["time"] for row in self.database.run("SELECT id, time FROM used")}

    def note(self, times: Mapping[str, float]) -> None:
        self.database.run_many("INSERT OR REPLACE INTO used (id, time) VALUES (?, ?)", times.items())


class Marks(NamedTuple):
    times: int = 0
    least_evidence: float = 1  # that a prompt must now give for it


class Noise(Records[Marks]):
    """By a memory's id."""

    name, row = "noise", Marks
