"""Removing a purged memory from what this machine keeps outside git."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.files import write_atomically
from gitmem.git.tombstones import Tombstones
from gitmem.history.quotes import Phrases
from gitmem.history.rewrite import PURGED
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir

# A short memory may be no more than the name of a project or a team.
_KEPT_STATE = ("project:", "host:", "teams", "machine")
# For each table, the columns that identify a row.
_TABLES = {
    "prompts": ("session", "turn"),
    "episodes": ("id",),
    "injections": ("session", "id"),
    "used": ("id",),
    "forgotten": ("id",),
}


def erase(store: Memories, store_dir: StoreDir, tombstones: Tombstones, phrases: Phrases) -> None:
    """The caller holds the lock. The journal goes first: it would put back whatever leaves history."""
    database = store.database
    for row in database.run("SELECT seq, store, key, committed, message, data FROM journal"):
        ours = row["store"] == store_dir.name and (tombstones.buries(row["key"]) or tombstones.cuts(row["key"]))
        if ours or (row["committed"] and _quotes(row, phrases)):
            database.run("DELETE FROM journal WHERE seq = ?", row["seq"])
    for table, columns in _TABLES.items():
        rows = [
            [row[column] for column in columns]
            for row in database.run(f"SELECT * FROM {table}")
            if _quotes(row, phrases)
        ]
        database.run_many(f"DELETE FROM {table} WHERE {' AND '.join(f'{column} = ?' for column in columns)}", rows)
    for key, value in database.under("").items():
        if not key.startswith(_KEPT_STATE) and phrases.occur_in(f"{key} {json.dumps(value, ensure_ascii=False)}"):
            database.put(key, None if phrases.occur_in(key) else _without_prose(value, phrases))
    _erase_files(store, store_dir, tombstones, phrases)
    database.erase_deleted()


def _quotes(row: sqlite3.Row, phrases: Phrases) -> bool:
    return any(isinstance(value, str | bytes) and phrases.occur_in(value) for value in row)


def _without_prose(value: Any, phrases: Phrases) -> Any:
    """Numbers and ids stay: they may say how far a transcript was read, and so keep it from being read again."""
    match value:
        case str():
            return PURGED if " " in value or phrases.occur_in(value) else value
        case list():
            return [item for item in (_without_prose(item, phrases) for item in value) if item != PURGED]
        case dict():
            return {name: _without_prose(item, phrases) for name, item in value.items() if not phrases.occur_in(name)}
    return value


def _erase_files(store: Memories, store_dir: StoreDir, tombstones: Tombstones, phrases: Phrases) -> None:
    archive = store.home.archive / store_dir.name
    for path in _files(archive):
        if tombstones.buries(path.relative_to(archive).as_posix()):
            path.unlink()
    for path in _files(store.home.spool, store.home.local / "drafts", store.home.local / "reports"):
        with suppress(FileNotFoundError):
            if phrases.occur_in(path.read_bytes()):
                path.unlink()
    for path in store.home.local.glob(f"{store.home.log_file.name}*"):
        lines = path.read_bytes().splitlines(keepends=True)
        write_atomically(path, b"".join(line for line in lines if not phrases.occur_in(line)))


def _files(*folders: Path) -> list[Path]:
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]
