"""What this machine knows and git does not: one SQLite file in `local/`."""

import errno
import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from gitmem.locks import Lock

_SCHEMA = """
CREATE TABLE IF NOT EXISTS state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS journal (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, batch TEXT, time REAL, store TEXT, key TEXT,
    base TEXT, revision TEXT, committed INTEGER, message TEXT, data BLOB);
CREATE INDEX IF NOT EXISTS journal_key ON journal (key);
CREATE INDEX IF NOT EXISTS journal_waiting ON journal (seq) WHERE NOT committed;
CREATE TABLE IF NOT EXISTS prompts (session TEXT, turn TEXT, time REAL, text TEXT, PRIMARY KEY (session, turn));
CREATE TABLE IF NOT EXISTS episodes (
    id TEXT PRIMARY KEY, time REAL, repo TEXT, host TEXT, session TEXT, kind TEXT, text TEXT, tool TEXT);
CREATE INDEX IF NOT EXISTS episodes_session ON episodes (session, time);
CREATE TABLE IF NOT EXISTS injections (
    time REAL, session TEXT, agent TEXT, repo TEXT, event TEXT,
    id TEXT, digest TEXT, why TEXT, chars INTEGER, in_context INTEGER);
CREATE INDEX IF NOT EXISTS injections_session ON injections (session, agent);
CREATE TABLE IF NOT EXISTS used (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS handled (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS forgotten (id TEXT PRIMARY KEY, time REAL) WITHOUT ROWID;
PRAGMA user_version = 1;
"""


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


class Database:
    """Safe to share between threads; other processes may have the file open too."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        self._connection = _connect(path)
        self._connection.row_factory = sqlite3.Row
        self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
        if not self.run("PRAGMA user_version")[0][0]:
            # Switching to WAL fails at once, without waiting, if two processes try together.
            with Lock(path.with_suffix(".lock")).held():
                self._connection.executescript(f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA} COMMIT;")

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

    def erase_deleted(self) -> None:
        """Deleted rows are zeroed in the main file, but linger in the write-ahead log until this runs."""
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        with self._lock:
            self._connection.close()
