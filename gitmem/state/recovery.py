"""What is done with a damaged `state.db`: it is kept, whatever can be read is carried over, and the user is told."""

import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from gitmem.home import Home
from gitmem.state.connection import Connection
from gitmem.state.notices import Notices
from gitmem.state.teams import Memberships


def move_aside(path: Path) -> Path:
    kept = path.with_name(f"{path.name}.damaged-{time.time_ns() // 1_000_000}")
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{kept}{ending}")
    return kept


def kept_files(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{path.name}.damaged-*"))


def salvage(damaged: Path, database: Connection) -> None:
    """Copy each table up to its first row that cannot be read. Nothing is copied if the schema itself is lost."""
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(damaged)) as old, database.transaction():
        version = old.execute("PRAGMA user_version").fetchone()[0]
        schema = old.execute("SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%'").fetchall()
        for kind, name, sql in schema:
            database.run(sql)
            if kind == "table":
                with suppress(sqlite3.DatabaseError):
                    for row in old.execute(f'SELECT * FROM "{name}"'):
                        database.run(f'INSERT OR IGNORE INTO "{name}" VALUES ({", ".join("?" * len(row))})', *row)
        database.run(f"PRAGMA user_version = {version:d}")


def tell(database: Connection, kept: Path) -> None:
    text = (
        f"gitmem's local state was damaged and has been rebuilt; the old file is {kept}. "
        "Your memories are unharmed, but some full prompts and tool events may be lost."
    )
    _home(database).log(text)
    Notices(database).add(kept.name, text)
    tell_of_lost_teams(database)


def tell_of_lost_teams(database: Connection) -> None:
    """Which projects a team was joined for is known only here, and a guess could show it to the wrong one."""
    joined = Memberships(database).joined()
    for clone in sorted(_home(database).teams.glob("*/.git")):
        if (team := clone.parent.name) not in joined:
            text = (
                f"gitmem no longer knows which projects use the team {team}, so its memories are not given. "
                f"Run `gitmem team join URL` in each again; `git -C {clone.parent} remote -v` shows the URL."
            )
            Notices(database).add(f"lost-team:{team}:{time.time()}", text)


def _home(database: Connection) -> Home:
    return Home(database.path.parent.parent)
