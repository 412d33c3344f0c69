"""One SQLite file, shared between threads and processes."""

import errno
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any


def _connect(path: Path) -> sqlite3.Connection:
    """In a home that may only be read, as from an agent's sandbox, a copy in memory keeps searches working."""
    options: dict[str, Any] = {"timeout": 10, "isolation_level": None, "check_same_thread": False}
    try:
        path.with_suffix(".lock").open("ab").close()
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        access = "mode=ro" if Path(f"{path}-shm").exists() else "immutable=1"
        copy: sqlite3.Connection = sqlite3.connect(":memory:", **options)
        with closing(sqlite3.connect(f"{path.as_uri()}?{access}", uri=True)) as original:
            original.backup(copy)
        return copy
    connection: sqlite3.Connection = sqlite3.connect(path, **options)
    return connection


class Connection:
    """Safe to share between threads; other processes may have the file open too."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._connection = _connect(path)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;")

    def run(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock:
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
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield

    def erase_deleted(self) -> None:
        """Deleted rows are zeroed in the main file, but linger in the write-ahead log until this runs."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()
