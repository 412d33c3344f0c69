"""OpenCode's sessions: all of them in one SQLite file, or one as printed by `opencode export`."""

import json
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from gitmem.errors import GitmemError
from gitmem.events import Event, Kind
from gitmem.hosts.opencode import HOST, prompt_of, task_result
from gitmem.hosts.payload import integer, items, pick, string
from gitmem.hosts.translate import called, finished

Steps = Iterator[tuple[int, list[Event] | None]]  # where to resume after a part, and its events; None if damaged
_SQLITE = b"SQLite format 3\0"
_ABANDONED = 3600  # seconds after which an unfinished message no longer holds up reading
_PARTS = """
    SELECT part.rowid, session.id, session.parent_id, session.directory, message.data, part.data
    FROM part JOIN message ON message.id = part.message_id JOIN session ON session.id = part.session_id
    WHERE part.rowid > ? ORDER BY part.rowid
"""


def recognises(path: Path, head: bytes) -> bool:
    if head.startswith(_SQLITE):
        return path.name.startswith("opencode")
    return bool(re.match(rb'\s*\{\s*"info":\s*\{\s*"id":\s*"ses_', head))


def steps(path: Path, offset: int, base: Event) -> Steps:
    with open(path, "rb") as file:
        is_database = file.read(len(_SQLITE)) == _SQLITE
    try:
        yield from (_database if is_database else _export)(path, offset, base)
    except (sqlite3.Error, ValueError) as error:
        raise GitmemError(
            f"{path} is not an OpenCode store that can be read ({error}); try `opencode export`."
        ) from error


def _database(path: Path, offset: int, base: Event) -> Steps:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        for row, session, parent, folder, *texts in database.execute(_PARTS, (offset,)):
            try:
                message, part = map(json.loads, texts)
            except (ValueError, TypeError):
                yield row, None
                continue
            unfinished = pick(message, "role") == "assistant" and not pick(message, "time.completed")
            if unfinished and time.time() - _created(message) < _ABANDONED:
                return
            yield row, list(_events(_in_session(base, session, parent, folder), message, part))


def _export(path: Path, offset: int, base: Event) -> Steps:
    export = json.loads(path.read_bytes())
    event = _in_session(base, *(string(export, f"info.{key}") for key in ("id", "parentID", "directory")))
    parts = [
        (pick(each, "info"), part) for each in items(pick(export, "messages")) for part in items(pick(each, "parts"))
    ]
    for number, (message, part) in enumerate(parts[offset:], offset + 1):
        yield number, list(_events(event, message, part))


def _in_session(base: Event, session: str, parent: str | None, folder: str) -> Event:
    return base._replace(session=parent or session, agent=session if parent else "", folder=folder)


def _created(message: Any) -> float:
    return (integer(message, "time.created") or 0) / 1000


def _events(event: Event, message: Any, part: Any) -> Iterator[Event]:
    event, state = event._replace(time=_created(message)), pick(part, "state")
    match pick(message, "role"), pick(part, "type"):
        case "user", "text":
            yield event._replace(kind=Kind.PROMPT, text=prompt_of([part]))
        case "assistant", "text" if pick(message, "summary") is True:
            yield event._replace(kind=Kind.AFTER_COMPACT, text=string(part, "text"))
        case "assistant", "text":
            yield event._replace(kind=Kind.ANSWER, text=string(part, "text"))
            if pick(message, "finish") == "stop" and not event.agent:
                yield event._replace(kind=Kind.STOP, text=string(part, "text"))
        case _, "tool" if pick(state, "status") in ("completed", "error"):
            tool = called(HOST, string(part, "tool"), pick(state, "input"), string(part, "callID"))
            output, failed = string(state, "error|output"), pick(state, "status") == "error"
            output = task_result(output) if tool.name == "task" else output
            yield event._replace(
                kind=Kind.TOOL, tool=finished(HOST, tool, output, failed, integer(state, "metadata.exit"))
            )
