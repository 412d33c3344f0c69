"""The ids that were forgotten on this machine, so that a replay or an import does not bring them back."""

import time
from collections.abc import Iterable

from gitmem.memory.model import PERSONAL
from gitmem.state.table import Table

_MAY_RETURN = 0  # in place of the time of forgetting


class Forgotten(Table):
    """Kept under the personal store's identity, whichever store a memory left."""

    name = "forgotten"
    # Version 1 had no `store`, so its rows get the name by which it knew the personal store.
    schema = (f"CREATE TABLE forgotten (store TEXT DEFAULT '{PERSONAL}', id TEXT, time REAL, PRIMARY KEY (store, id))",)

    def add(self, ids: Iterable[str], *, may_return: bool = False) -> None:
        when = _MAY_RETURN if may_return else time.time()
        sql = "INSERT OR REPLACE INTO forgotten (store, id, time) VALUES (?, ?, ?)"
        self.database.run_many(sql, [(self.store, id, when) for id in ids])

    def remove(self, ids: Iterable[str]) -> None:
        self.database.run_many("DELETE FROM forgotten WHERE store = ? AND id = ?", [(self.store, id) for id in ids])

    def time_of(self, id: str) -> float | None:
        """0 if it may return, and None if this machine knows nothing of it."""
        rows = self.database.run("SELECT time FROM forgotten WHERE store = ? AND id = ?", self.store, id)
        return float(rows[0]["time"]) if rows else None
