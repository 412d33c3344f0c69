"""One SQLite file, shared between threads and processes."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gitmem.errors import Busy
from gitmem.files import is_forbidden


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class Connection:
    """Safe to share between threads; other processes may have the file open too."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._connect()

    def run(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
            try:
                return self._connection.execute(sql, values).fetchall()
            except sqlite3.DatabaseError as error:
                if self._connection.in_transaction or not _is_damage(error) or not self._recover():
                    raise
            return self._connection.execute(sql, values).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            try:
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE")
                    yield
            except sqlite3.DatabaseError as error:
                if _is_damage(error) and self._recover():
                    raise Busy(f"{self.path} was damaged and has just been rebuilt; try again.") from None
                raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _recover(self) -> bool:
        """Whether a damaged file has been replaced by a sound one."""
        return False

    def _connect(self) -> None:
        """In a home that may only be read, as from an agent's sandbox, a copy in memory keeps searches working."""
        self.is_copy = not _may_write(self.path.with_suffix(".lock"))
        self._connection = sqlite3.connect(
            ":memory:" if self.is_copy else self.path, timeout=10, isolation_level=None, check_same_thread=False
        )
        self._connection.row_factory = sqlite3.Row
        if self.is_copy and self.path.exists():
            access = "mode=ro" if Path(f"{self.path}-shm").exists() else "immutable=1"
            with closing(sqlite3.connect(f"{self.path.as_uri()}?{access}", uri=True)) as original:
                original.backup(self._connection)


def _may_write(path: Path) -> bool:
    try:
        path.open("ab").close()
    except OSError as error:
        if not is_forbidden(error):
            raise
        return False
    return True
