"""What each agent was told, so that it is not told twice and the user can see what, when and why."""

import time
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from gitmem.state.table import Table


class Occasion(StrEnum):
    START = "start"
    PROMPT = "prompt"
    TOOL = "tool"
    ASKED = "asked"  # the agent fetched it


class Injection(NamedTuple):
    time: float  # of the event; a prompt's is the time of its turn
    session: str
    agent: str
    repo: str
    event: str
    id: str
    why: str
    chars: int  # of the whole answer that it came in
    occasion: str
    digest: str
    text: str  # as it was sent; empty if version 1 sent it
    evidence: float  # that a prompt gave for it


class Cost(NamedTuple):
    repo: str
    started: float
    told: int
    chars: int


_COLUMNS = ", ".join(Injection._fields)


class Injections(Table):
    name, kept_days = "injections", 90
    schema = (
        """CREATE TABLE injections (time REAL, session TEXT, agent TEXT, repo TEXT, event TEXT, id TEXT, digest TEXT,
        why TEXT, chars INTEGER, in_context INTEGER, occasion TEXT, text TEXT DEFAULT '', evidence REAL DEFAULT 0)""",
        "CREATE INDEX injections_session ON injections (session, agent)",
    )

    def carry_over(self, released: Mapping[str, Any]) -> None:
        self.database.run(
            """UPDATE injections SET occasion = CASE WHEN why LIKE 'session start%' THEN 'start'
            WHEN session = '' THEN 'asked' WHEN event = 'tool' THEN 'tool' ELSE 'prompt' END"""
        )

    def add(self, rows: Iterable[Injection]) -> None:
        """With no session, it is in nobody's context."""
        sql = f"INSERT INTO injections ({_COLUMNS}, in_context) VALUES ({'?, ' * len(Injection._fields)}?)"
        self.database.run_many(sql, [(*row, bool(row.session)) for row in rows])

    def in_context(self, session: str, agent: str) -> set[tuple[str, str]]:
        """The id and digest of each."""
        sql = "SELECT id, digest FROM injections WHERE session = ? AND agent = ? AND in_context"
        return {(id, digest) for id, digest in self.database.run(sql, session, agent)}

    def chars_in_context(self, session: str, agent: str) -> int:
        sql = """SELECT total(chars) FROM (
            SELECT max(chars) AS chars FROM injections WHERE session = ? AND agent = ? AND in_context GROUP BY time)"""
        return int(self.database.run(sql, session, agent)[0][0])

    def for_prompt(self, session: str, time: float) -> list[str]:
        """The ids of what the prompt that came at this time drew."""
        sql = "SELECT id FROM injections WHERE session = ? AND time = ? AND occasion = ?"
        return [id for (id,) in self.database.run(sql, session, time, Occasion.PROMPT)]

    def take_back(self, session: str, time: float) -> None:
        self.database.run("DELETE FROM injections WHERE session = ? AND time = ?", session, time)

    def lose_context(self, session: str, agent: str) -> None:
        sql = "UPDATE injections SET in_context = 0 WHERE session = ? AND agent = ? AND in_context"
        self.database.run(sql, session, agent)

    def latest(self, *, session: str = "", repo: str = "", limit: int) -> list[Injection]:
        """Newest first: of one session, else of one repo, else of all."""
        where, value = ("session = ?", session) if session else ("? IN ('', repo)", repo)
        sql = f"SELECT {_COLUMNS} FROM injections WHERE {where} ORDER BY rowid DESC LIMIT ?"
        return [Injection(*row) for row in self.database.run(sql, value, limit)]

    def last_evidence(self, id: str) -> float:
        rows = self.database.run(
            "SELECT evidence FROM injections WHERE id = ? AND evidence ORDER BY time DESC LIMIT 1", id
        )
        return float(rows[0][0]) if rows else 0

    def times_given(self) -> dict[str, tuple[int, float]]:
        """By id: how often, and when last."""
        rows = self.database.run("SELECT id, count(*), max(time) FROM injections GROUP BY id")
        return {id: (number, last) for id, number, last in rows}

    def costs(self, repo: str = "") -> dict[str, Cost]:
        """By session."""
        sql = """SELECT session, repo, min(time), sum(told), sum(chars) FROM (
            SELECT session, repo, time, count(nullif(id, '')) AS told, max(chars) AS chars FROM injections
            WHERE session != '' AND ? IN ('', repo) GROUP BY session, agent, time) GROUP BY session"""
        return {row[0]: Cost(*row[1:]) for row in self.database.run(sql, repo)}


class Repeats(Table):
    """Each time that the user had to say a rule again, although the agent had been given it."""

    name, kept_days = "repeats", 90
    schema = ("CREATE TABLE repeats (id TEXT, session TEXT, turn TEXT, time REAL, UNIQUE (id, session, turn))",)

    def said_again(self, id: str, session: str, turn: str) -> None:
        sql = """INSERT OR IGNORE INTO repeats SELECT id, session, ?, ? FROM injections
            WHERE session = ? AND agent = '' AND id = ? LIMIT 1"""
        self.database.run(sql, turn, time.time(), session, id)

    def counts(self) -> dict[str, int]:
        return {row[0]: row[1] for row in self.database.run("SELECT id, count(*) FROM repeats GROUP BY id")}

    def clear(self, id: str) -> None:
        self.database.run("DELETE FROM repeats WHERE id = ?", id)
