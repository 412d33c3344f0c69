"""How much was injected into each session. Only the sessions that have been told more are added up again."""

import threading
from typing import NamedTuple

from gitmem.state.database import Database

_EXTENT = "SELECT coalesce((SELECT max(rowid) FROM injections), 0), (SELECT count(*) FROM injections)"
# `chars` is the size of a whole block, repeated on each of its rows.
_TOTALS = """
SELECT session, repo, min(time), sum(memories), sum(chars) FROM (
    SELECT session, repo, time, count(*) AS memories, max(chars) AS chars FROM injections
    WHERE session != '' AND session IN (SELECT session FROM injections WHERE rowid > ?)
    GROUP BY session, agent, time, event
) GROUP BY session"""


class Total(NamedTuple):
    repo: str
    started: float
    told: int
    chars: int


class Totals:
    def __init__(self, database: Database) -> None:
        self._extent = (0, 0)  # the last row and the number of rows
        self._database = database
        self._known: dict[str, Total] = {}
        self._lock = threading.Lock()

    def by_session(self) -> dict[str, Total]:
        with self._lock:
            (last, size), (last_before, size_before) = self._database.run(_EXTENT)[0], self._extent
            if (last, size) != self._extent:
                only_grew = size - size_before == last - last_before > 0
                rows = self._database.run(_TOTALS, last_before if only_grew else 0)
                self._known = (self._known if only_grew else {}) | {row[0]: Total(*row[1:]) for row in rows}
                self._extent = last, size
            return self._known
