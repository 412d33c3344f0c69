"""Tool calls, starts and stops: redacted, and gone after the `episodeDays` setting."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.events import Tool
from gitmem.state.table import Purged, Table


class Episode(NamedTuple):
    id: str
    time: float
    repo: str
    host: str
    session: str
    kind: str
    text: str
    tool: Tool | None
    turn: str  # empty before a session's first prompt, and in rows from version 1


_COLUMNS = ", ".join(Episode._fields)


class Episodes(Table):
    name = "episodes"
    schema = (
        "CREATE TABLE episodes (id TEXT PRIMARY KEY, time REAL, repo TEXT, host TEXT, session TEXT, kind TEXT,"
        " text TEXT, tool TEXT, turn TEXT NOT NULL DEFAULT '')",
        "CREATE INDEX episodes_session ON episodes (session, time)",
    )

    def add(self, episode: Episode) -> bool:
        """False if its id is known already."""
        row = episode._asdict() | {"tool": episode.tool and json.dumps(episode.tool)}
        sql = f"INSERT OR IGNORE INTO episodes ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING 1"
        return bool(self.database.run(sql, *row.values()))

    def of(self, session: str) -> list[Episode]:
        """Oldest first."""
        return self._latest(-1, "session = ?", session)[::-1]

    def recent_tools(self, session: str, limit: int) -> list[Tool]:
        """Oldest first."""
        latest = self._latest(limit, "session = ? AND tool IS NOT NULL", session)
        return [episode.tool for episode in reversed(latest) if episode.tool]

    def holding(self, words: Sequence[str], repo: str | None, since: float, limit: int) -> list[Episode]:
        """The latest that hold any of the lower-case words; in every repo if none is named."""
        matches = " OR ".join("instr(lower(text), ?)" for _ in words) or "0"
        return self._latest(limit, f"repo = coalesce(?, repo) AND time > ? AND ({matches})", repo, since, *words)

    def delete_before(self, time: float) -> None:
        self.database.run("DELETE FROM episodes WHERE time < ?", time)

    def delete_turn(self, session: str, turn: str) -> None:
        self.database.run("DELETE FROM episodes WHERE session = ? AND turn = ?", session, turn)

    def rename_repo(self, old: str, new: str) -> None:
        self.database.run("UPDATE episodes SET repo = ? WHERE repo = ?", new, old)

    def erase(self, purged: Purged) -> None:
        touched = {session for session, _ in purged.turns}
        for episode in self._latest(-1, "1"):
            texts = [episode.text, episode.tool.command, episode.tool.output] if episode.tool else [episode.text]
            may_be_its_turn = not episode.turn and episode.session in touched
            if may_be_its_turn or purged.covers(texts, repo=episode.repo, session=episode.session, turn=episode.turn):
                self.database.run("DELETE FROM episodes WHERE id = ?", episode.id)

    def _latest(self, limit: int, condition: str, *values: object) -> list[Episode]:
        sql = f"SELECT {_COLUMNS} FROM episodes WHERE {condition} ORDER BY time DESC LIMIT ?"
        rows = self.database.run(sql, *values, limit)
        return [Episode(*row)._replace(tool=row["tool"] and Tool.from_list(json.loads(row["tool"]))) for row in rows]
