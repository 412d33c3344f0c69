"""Names of what has been done, so that an event that is replayed does nothing twice."""

import time

from gitmem.state.table import Table


class Handled(Table):
    name, kept_days = "handled", 14
    schema = ("CREATE TABLE handled (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID",)

    def add(self, id: str) -> bool:
        """True only the first time."""
        sql = "INSERT OR IGNORE INTO handled (id, time) VALUES (?, ?) RETURNING 1"
        return bool(self.database.run(sql, id, time.time()))

    def has(self, id: str) -> bool:
        return bool(self.database.run("SELECT 1 FROM handled WHERE id = ?", id))
