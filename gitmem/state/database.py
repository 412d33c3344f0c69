"""`local/state.db`: opened, brought up to date, pruned and erased as a whole."""

import json
import pkgutil
from contextlib import nullcontext
from importlib import import_module
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.locks import Lock
from gitmem.state import recovery
from gitmem.state.connection import Connection
from gitmem.state.table import Purged, Table

VERSION = 3


class Database(Connection):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file_lock = Lock(path.with_suffix(".lock"))  # held to upgrade the file or to replace it
        self._inode = self._inode_now()
        self._is_recovering = False
        self._prepare()

    def reopen_if_replaced(self) -> None:
        """Another process may have recovered the file since this one opened it."""
        if self._inode_now() not in (self._inode, None):
            with self._lock:
                self._reopen()
                self._prepare()

    def verify(self) -> None:
        """Read the whole file, and recover from damage that no query has met yet."""
        with self._lock:
            if self.run("PRAGMA quick_check(1)")[0][0] != "ok":
                self._recover()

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
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")  # Deleted rows are zeroed, but linger in the log until this runs.
        for file in recovery.kept_files(self.path):  # Nothing can be taken out of a damaged file.
            file.unlink()

    def rename_store(self, old: str, new: str) -> None:
        """Version 1 knew a store by its name. Its rows take the store's identity when that is first opened."""
        with self.transaction():
            for table in self.tables():
                if "store" in self._columns(table.name):
                    self.run(f"UPDATE OR IGNORE {table.name} SET store = ? WHERE store = ?", new, old)
                    self.run(f"DELETE FROM {table.name} WHERE store = ?", old)

    def _version(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    def _names(self, kind: str) -> list[str]:
        rows = self.run("SELECT name FROM sqlite_master WHERE type = ? AND name NOT LIKE 'sqlite%'", kind)
        return [name for (name,) in rows]

    def _columns(self, table: str) -> set[str]:
        return {name for (name,) in self.run("SELECT name FROM pragma_table_info(?)", table)}

    def _prepare(self) -> None:
        # The cache is small, in kilobytes, since the system keeps those pages anyway.
        for pragma in ("synchronous = NORMAL", "fullfsync = ON", "secure_delete = ON", "cache_size = -512"):
            self.run(f"PRAGMA {pragma}")
        if self._version() > VERSION:
            raise GitmemError(f"{self.path} was written by a newer gitmem; upgrade gitmem to use this home.")
        if self._version() < VERSION:
            # Switching to WAL fails at once, without waiting, if two processes try together.
            with nullcontext() if self.is_copy else self._file_lock.held():
                self.run("PRAGMA journal_mode = WAL")
                self._upgrade()

    def _upgrade(self) -> None:
        """Make every table anew, and fill it from the columns that it had before. What has no place any more goes."""
        with self.transaction():
            if (version := self._version()) == VERSION:
                return
            for index in self._names("index"):
                self.run(f"DROP INDEX {index}")
            for name in (old_tables := self._names("table")):
                self.run(f"ALTER TABLE {name} RENAME TO old_{name}")
            for table in self.tables():
                table.create()
                if shared := self._columns(table.name) & self._columns(f"old_{table.name}"):
                    columns = ", ".join(f'"{column}"' for column in shared)
                    self.run(f"INSERT OR IGNORE INTO {table.name} ({columns}) SELECT {columns} FROM old_{table.name}")
            if version == 1:  # It kept most things as JSON in one table of keys and values.
                released = {key: json.loads(value) for key, value in self.run("SELECT * FROM old_state")}
                for table in self.tables():
                    table.carry_over(released)
            for name in old_tables:
                self.run(f"DROP TABLE old_{name}")
            self.run(f"PRAGMA user_version = {VERSION}")
            if version == 0 and not self._is_recovering:
                recovery.tell_of_lost_teams(self)

    def _recover(self) -> bool:
        """Move a damaged file aside, and go on with a new one that holds whatever could still be read."""
        if self.is_copy or self._is_recovering:
            return False
        self._is_recovering = True
        try:
            with self._file_lock.held():
                is_ours = self._inode_now() == self._inode  # Otherwise another process was first.
                self.close()
                kept = recovery.move_aside(self.path) if is_ours else None
                self._reopen()
                if kept:
                    self.run("PRAGMA journal_mode = WAL")
                    recovery.salvage(kept, self)
                self._prepare()
                if kept:
                    recovery.tell(self, kept)
        finally:
            self._is_recovering = False
        return True

    def _reopen(self) -> None:
        self.close()
        self._connect()
        self._inode = self._inode_now()

    def _inode_now(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return None
