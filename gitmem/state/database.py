"""`local/state.db`: opened, brought up to date, pruned and erased as a whole."""

import json
import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from gitmem.locks import Lock
from gitmem.state.connection import Connection
from gitmem.state.table import Purged, Table

VERSION = 2
_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS prompts (session TEXT, turn TEXT, time REAL, text TEXT, PRIMARY KEY (session, turn));
CREATE TABLE IF NOT EXISTS episodes (
    id TEXT PRIMARY KEY, time REAL, repo TEXT, host TEXT, session TEXT, kind TEXT, text TEXT, tool TEXT);
CREATE INDEX IF NOT EXISTS episodes_session ON episodes (session, time);
CREATE TABLE IF NOT EXISTS handled (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forgotten (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
"""


class Database(Connection):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if self._version() < VERSION:
            # Switching to WAL fails at once, without waiting, if two processes try together.
            with Lock(path.with_suffix(".lock")).held():
                self.run("PRAGMA journal_mode = WAL")
                self._upgrade()

    def tables(self) -> list[Table]:
        """Found and not listed, so that none can be left out of a purge."""
        names = [f"{__package__}.{module.name}" for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
        members = [member for name in names for member in vars(import_module(name)).values()]
        kinds = [kind for kind in members if isinstance(kind, type) and issubclass(kind, Table) and kind.name]
        return [kind(self) for kind in dict.fromkeys(kinds)]

    def prune(self) -> None:
        for table in self.tables():
            table.prune()

    def erase(self, purged: Purged) -> None:
        with self.transaction():
            for table in self.tables():
                table.erase(purged)
        self.erase_deleted()

    def rename_store(self, old: str, new: str) -> None:
        """Version 1 knew a store by its name. Its rows take the store's identity when that is first opened."""
        with self.transaction():
            for table in self.tables():
                if self.run("SELECT 1 FROM pragma_table_info(?) WHERE name = 'store'", table.name):
                    self.run(f"UPDATE OR IGNORE {table.name} SET store = ? WHERE store = ?", new, old)
                    self.run(f"DELETE FROM {table.name} WHERE store = ?", old)

    def _version(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def _upgrade(self) -> None:
        with self.transaction():
            if self._version() == VERSION:
                return
            for statement in _SCHEMA.split(";"):
                self.run(statement)
            released = self.under("")
            for table in self.tables():
                table.create()
                table.carry_over(released)
            self.run("DROP TABLE released_forgotten")
            self.run(f"PRAGMA user_version = {VERSION}")

    def get(self, key: str, default: Any = None) -> Any:
        rows = self.run("SELECT value FROM state WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else default

    def put(self, key: str, value: Any) -> None:
        """Keep any JSON value under a key; None removes it."""
        if value is None:
            self.run("DELETE FROM state WHERE key = ?", key)
        else:
            self.run("INSERT OR REPLACE INTO state VALUES (?, ?)", key, json.dumps(value))

    def under(self, prefix: str) -> dict[str, Any]:
        """Every value whose key starts with `prefix`, by the rest of its key."""
        rows = self.run("SELECT * FROM state WHERE key >= ? AND key < ?", prefix, prefix + "\U0010ffff")
        return {key[len(prefix) :]: json.loads(value) for key, value in rows}
