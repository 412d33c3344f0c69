"""Where each session stands. It is saved after every event, so that any process can take the next."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from gitmem.events import Todo
from gitmem.state.table import DAY, Purged, Table


@dataclass
class CurrentTurn:
    id: str = ""
    written: str = ""  # the id under which it stands in the record, once it does
    written_at: float = 0  # the time of the latest event that the record knows of
    is_skipped: bool = False  # it is stored already, or was taken out of the record
    host_id: str = ""  # the host's own id for it
    prompt_key: str = ""
    title: str = ""
    started: float = 0
    open: bool = False
    used_tools: bool = False
    began_with_todos: bool = False
    changed_todos: bool = False
    said: str = ""  # the agent's latest words, until the turn's end makes them the answer
    is_answered: bool = False  # no tool call has followed those words
    answer: str = ""
    remarks: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # of subagents
    files: list[str] = field(default_factory=list)
    taught: list[str] = field(default_factory=list)  # `id@digest` of memories


@dataclass
class Progress:
    session: str
    live: bool = True  # followed by hooks, and not imported
    host: str = ""
    repo: str = ""
    checkout: str = ""  # the top of the working tree
    branch: str = ""
    time: float = 0  # of the latest event
    ended: bool = False
    title: str = ""  # the host's own
    written_title: str = ""  # the last such title that went into the record
    record: str = ""  # the id of its record, once there is one
    turn: CurrentTurn = field(default_factory=CurrentTurn)
    todos: list[Todo] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)  # not yet given to a turn
    edited_at: dict[str, float] = field(default_factory=dict)  # the latest edits, by absolute path
    asked: dict[str, int] = field(default_factory=dict)  # how often each prompt has come
    offsets: dict[str, int] = field(default_factory=dict)  # how far each transcript has been read


class Sessions(Table):
    name = "sessions"
    schema = (
        "CREATE TABLE sessions (id TEXT, live INTEGER, repo TEXT, time REAL, progress TEXT, PRIMARY KEY (id, live))",
        "CREATE INDEX sessions_time ON sessions (repo, live, time)",
    )

    def carry_over(self, released: Mapping[str, Any]) -> None:
        shared = "written prompt_key title started open said answer results files taught".split()
        for key, old in released.items():
            kind, _, session = key.partition(":")
            if kind in ("session", "imported"):
                turn = CurrentTurn(old["turn"], **{name: old[name] for name in shared})
                turn.is_answered = not turn.open
                rest = {name: old[name] for name in ("time", "edits", "asked", "offsets")}
                self.put(Progress(session, kind == "session", turn=turn, **rest))

    def get(self, session: str, *, live: bool = True) -> Progress | None:
        return next(iter(self._where("id = ? AND live = ?", session, live)), None)

    def put(self, progress: Progress) -> None:
        self.database.run(
            "INSERT OR REPLACE INTO sessions (id, live, repo, time, progress) VALUES (?, ?, ?, ?, ?)",
            *(progress.session, progress.live, progress.repo, progress.time, json.dumps(progress, default=vars)),
        )

    def latest(self, repo: str, *, since: float = 0, limit: int = 20) -> list[Progress]:
        """Of those that hooks followed, the last one heard from first."""
        return self._where("repo = ? AND live = 1 AND time >= ? ORDER BY time DESC LIMIT ?", repo, since, limit)

    def with_unwritten_turn(self, before: float) -> list[Progress]:
        """Those last heard from before then, in the middle of a turn that their record lacks."""
        unwritten = "json_extract(progress, '$.turn.open') AND json_extract(progress, '$.turn.written_at') < time"
        return self._where(f"live = 1 AND repo != '' AND time < ? AND {unwritten}", before)

    def starting_with(self, start: str) -> list[Progress]:
        return self._where("live = 1 AND substr(id, 1, ?) = ?", len(start), start)

    def prune(self) -> None:
        """Imported ones stay, since their transcripts may yet grow."""
        self.database.run("DELETE FROM sessions WHERE live = 1 AND time < ?", time.time() - 90 * DAY)

    def erase(self, purged: Purged) -> None:
        """Counts and offsets stay: they keep a transcript from being read again."""
        touched = purged.sessions | {session for session, _ in purged.turns}
        for progress in self._where("1"):
            turn, covers = progress.turn, partial(purged.covers, repo=progress.repo, session=progress.session)
            loses_turn = covers([turn.title, turn.said, turn.answer, *turn.remarks, *turn.results], turn=turn.id)
            titles = [progress.title, progress.written_title, progress.record]
            if loses_turn or progress.session in touched or covers([*titles, *(todo.text for todo in progress.todos)]):
                progress.title = progress.written_title = progress.record = ""
                progress.todos, progress.edited_at = [], {}
                progress.turn = CurrentTurn(turn.id, is_skipped=True) if loses_turn else turn
                self.put(progress)

    def _where(self, condition: str, *values: object) -> list[Progress]:
        rows = self.database.run(f"SELECT progress FROM sessions WHERE {condition}", *values)
        return [_progress(json.loads(text)) for (text,) in rows]


def _progress(fields: dict[str, Any]) -> Progress:
    progress = Progress(**fields)
    progress.turn = CurrentTurn(**fields["turn"])
    progress.todos = [Todo(*todo) for todo in fields["todos"]]
    return progress
