"""What every local table can do, and a ready-made table for rows that are looked up by one key."""

import json
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from gitmem.state.connection import Connection

DAY = 86400
_COLUMN_TYPES = {str: "TEXT", float: "REAL", int: "INTEGER", bool: "INTEGER"}
Row = TypeVar("Row", bound=NamedTuple)


class Purged(NamedTuple):
    """What a purge erases."""

    store: str  # the identity of the store that held it
    repos: frozenset[str]
    ids: frozenset[str]
    turns: frozenset[tuple[str, str]]  # the session and turn of each that it was made from, or that quotes it
    sessions: frozenset[str]  # that go whole
    is_quoted_in: Callable[[str], bool]
    spared: frozenset[str] = frozenset()  # sessions that it never touched, whose rows stay whatever they say

    def covers(self, texts: Iterable[object], *, repo: str = "", session: str = "", turn: str = "") -> bool:
        """Whether a row goes, given its values and whatever it knows of where it came from."""
        values = [text for text in texts if isinstance(text, str)]
        if session in self.sessions or (session, turn) in self.turns or not self.ids.isdisjoint(values):
            return True
        if session in self.spared or (repo and repo not in self.repos):
            return False
        return any(map(self.is_quoted_in, values))


class Table:
    """Every subclass in this package is found, and created, pruned and erased with the rest."""

    name: ClassVar[str] = ""
    schema: ClassVar[tuple[str, ...]] = ()  # the statements that make it and its indexes
    kept_days: ClassVar[int] = 0  # by its `time` column; 0 for ever

    def __init__(self, database: Connection, store: str = "") -> None:
        """`store` is a store's identity, for a table whose rows mean nothing in another store."""
        self.database = database
        self.store = store

    def create(self) -> None:
        for statement in self.schema:
            self.database.run(statement)

    def carry_over(self, released: Mapping[str, Any]) -> None:
        """Take this table's share of the keys and values that version 1 kept in one table."""

    def prune(self) -> None:
        if self.kept_days:
            self.database.run(f"DELETE FROM {self.name} WHERE time < ?", time.time() - self.kept_days * DAY)

    def erase(self, purged: Purged) -> None:
        """Unless a table knows better, its columns `repo`, `session` and `turn` say where a row came from."""
        for row in self.database.run(f"SELECT * FROM {self.name}"):
            values = dict(row)
            if purged.covers(row, **{name: values.get(name) or "" for name in ("repo", "session", "turn")}):
                same = " AND ".join(f'"{column}" IS ?' for column in values)
                self.database.run(f"DELETE FROM {self.name} WHERE {same}", *row)


def would_erase(database: Connection, tables: Sequence[Table], purged: Purged) -> int:
    """How many rows a purge would delete or change. Nothing is changed."""
    with database.transaction():
        database.run("SAVEPOINT trial")
        before = database.run("SELECT total_changes()")[0][0]
        for table in tables:
            table.erase(purged)
        changed = int(database.run("SELECT total_changes()")[0][0] - before)
        database.run("ROLLBACK TO trial")
    return changed


class Records(Table, Generic[Row]):
    """A column for each field of `row`. Lists and mappings are kept as JSON."""

    row: type[Row]

    def create(self) -> None:
        columns = []
        for name, kind in self.row.__annotations__.items():
            columns.append(f'"{name}" {_COLUMN_TYPES.get(kind, "TEXT")}')
            if kind in _COLUMN_TYPES and name in self.row._field_defaults:  # for rows from before it had this field
                columns[-1] += f" DEFAULT {self.row._field_defaults[name]!r}"
        self.database.run(
            f"CREATE TABLE {self.name} (store TEXT, key TEXT, {', '.join(columns)}, PRIMARY KEY (store, key))"
        )

    def get(self, key: str) -> Row | None:
        return self.where("key = ?", key).get(key)

    def all(self) -> dict[str, Row]:
        return self.where("1")

    def put(self, key: str, row: Row) -> None:
        kinds = self.row.__annotations__.values()
        values = [
            value if kind in _COLUMN_TYPES else json.dumps(value, ensure_ascii=False)
            for kind, value in zip(kinds, row, strict=True)
        ]
        columns = ", ".join(f'"{name}"' for name in self.row._fields)
        sql = f"INSERT OR REPLACE INTO {self.name} (store, key, {columns}) VALUES (?, ?{', ?' * len(values)})"
        self.database.run(sql, self.store, key, *values)

    def delete(self, key: str) -> None:
        self.database.run(f"DELETE FROM {self.name} WHERE store = ? AND key = ?", self.store, key)

    def clear(self) -> None:
        self.database.run(f"DELETE FROM {self.name} WHERE store = ?", self.store)

    def where(self, condition: str, *values: Any) -> dict[str, Row]:
        """For subclasses, which keep their SQL in this package."""
        rows = self.database.run(f"SELECT * FROM {self.name} WHERE store = ? AND ({condition})", self.store, *values)
        kinds = self.row.__annotations__.items()
        return {
            found["key"]: self.row._make(
                kind(found[name]) if kind in _COLUMN_TYPES else json.loads(found[name]) for name, kind in kinds
            )
            for found in rows
        }
