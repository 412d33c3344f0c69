"""What the user decided that no commit holds, read as plain rows so that a decision can be taken back."""

from typing import Any

from gitmem.state.connection import Connection
from gitmem.state.injections import Repeats
from gitmem.state.review import Dismissed
from gitmem.state.team_mutes import TeamMutes
from gitmem.state.team_texts import TeamTexts
from gitmem.state.usage import Noise

Rows = frozenset[tuple[str, tuple[tuple[str, Any], ...]]]  # a table's name, and a row's columns and values
_TABLES = (Dismissed, Noise, Repeats, TeamMutes, TeamTexts)


def read(database: Connection) -> Rows:
    return frozenset(
        (table.name, tuple(dict(row).items()))
        for table in _TABLES
        for row in database.run(f"SELECT * FROM {table.name}")
    )


def take_back(database: Connection, added: Rows, removed: Rows) -> None:
    """A row that has changed again since stays as it is."""
    with database.transaction():
        for table, row in added:
            same = " AND ".join(f'"{column}" IS ?' for column, _ in row)
            database.run(f"DELETE FROM {table} WHERE {same}", *dict(row).values())
        for table, row in removed:
            database.run(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(row))})", *dict(row).values())


def writes_by_others(database: Connection) -> int:
    """A number that changes whenever another process writes to the database."""
    return int(database.run("PRAGMA data_version")[0][0])
