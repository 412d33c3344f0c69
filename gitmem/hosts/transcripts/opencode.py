"""OpenCode's sessions, of version 1 or 2: all of them in one SQLite file, or one as printed by its `export`."""

import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from gitmem.events import Event, Kind
from gitmem.hosts.opencode import feedback, prompt_of, task_result
from gitmem.hosts.payload import Payload, integer, items, pick, string, text_of
from gitmem.hosts.transcripts.rows import Format, parse, tool_event
from gitmem.hosts.translate import called, finished

SQLITE = b"SQLite format 3\0"
_GIVEN_UP_SECONDS = 3600  # after which an unfinished message no longer holds up reading
_SECOND = 1 << 40  # Added to version 2's row numbers, since an upgraded file has the tables of both.
# By the table of sessions.
_ROWS = {
    "session": """SELECT part.rowid, session_id, message_id, NULL,
        (SELECT data FROM message WHERE id = message_id), data FROM part WHERE part.rowid > ? ORDER BY part.rowid""",
    "session_v2": f"""SELECT rowid + {_SECOND}, session_id, id, type, data, '{{}}'
        FROM session_message WHERE rowid > ? - {_SECOND} ORDER BY rowid""",
}


class OpenCode(Format):
    """A row is a `session`, one of its `message`s, and some of that message's `parts`."""

    signature = rb'\A\{\s*"info":\s*\{\s*"id":\s*"ses_'

    def read(self, row: Payload) -> Iterator[Event]:
        session, message = row["session"], row["message"]
        id, parent = string(session, "id"), string(session, "parent_id|parentID")
        folder = string(session, "directory|location.directory")
        event = self.base._replace(session=parent or id, agent=parent and id, folder=folder, time=_created(message))
        # Messages that the user has undone stay until the next prompt. Ids sort by time.
        undone_from = string(parse(string(session, "revert")) or pick(session, "revert"), "messageID")
        if undone_from and string(message, "id") >= undone_from:
            return
        # Version 2 keeps a message's parts inside it, and a user's message is just its text.
        parts = row["parts"] or items(pick(message, "content")) or [{"type": "text", "text": string(message, "text")}]
        for part in parts:
            match pick(message, "role|type"), pick(part, "type"):
                case "user", "text":
                    title = re.sub(r"\ANew session - .*", "", string(session, "title"))
                    yield event._replace(kind=Kind.PROMPT, text=prompt_of([part]), title=title)
                case "assistant", "text" if pick(message, "summary") is True:
                    yield event._replace(kind=Kind.AFTER_COMPACT, text=string(part, "text"))
                case "assistant", "text":
                    yield event._replace(kind=Kind.ANSWER, text=string(part, "text"))
                    if pick(message, "finish") == "stop" and not event.agent:
                        yield event._replace(kind=Kind.STOP, text=string(part, "text"))
                case _, "tool" if pick(part, "state.status") in ("completed", "error"):
                    yield self._call(event, part, part["state"])

    def rows_of(self, document: Payload) -> list[Any]:
        return [
            {
                "session": document.get("info"),
                "message": pick(each, "info") or each,
                "parts": items(pick(each, "parts")),
            }
            for each in items(document.get("messages"))
        ]

    def _call(self, event: Event, part: Any, state: Any) -> Event:
        tool = called(self.host, string(part, "tool|name"), pick(state, "input"), string(part, "callID|id"))
        output = text_of(pick(state, "error|output|content.0"))
        output = task_result(output) if tool.name in ("task", "subagent") else output
        tool = finished(self.host, tool, output, pick(state, "status") == "error", integer(state, "metadata.exit"))
        if words := feedback(tool):
            return event._replace(kind=Kind.REMARK, text=words)
        return tool_event(event, tool, pick(state, "input"))


def database_rows(path: Path, offset: int) -> Iterator[tuple[int, Payload | None]]:
    """Each with the offset to resume from after it. None stands for a damaged one."""
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        present = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        tables = [table for table in _ROWS if table in present] or ["session"]
        # A session that was carried over to version 2 is read there.
        sessions = {
            row["id"]: (table, dict(row)) for table in tables for row in database.execute(f"SELECT * FROM {table}")
        }
        for table in tables:
            for position, id, message_id, type, *texts in database.execute(_ROWS[table], (offset,)):
                its_table, session = sessions.get(id, ("", {}))
                message, part = (parse(text or "") for text in texts)
                if message is None or part is None:
                    yield position, None
                    continue
                message |= {"id": message_id, "type": type}
                if _is_being_written(message):
                    return
                if its_table == table:
                    yield position, {"session": session, "message": message, "parts": [part] if part else []}


def _is_being_written(message: Any) -> bool:
    unfinished = pick(message, "role|type") == "assistant" and not pick(message, "time.completed")
    return unfinished and time.time() - _created(message) < _GIVEN_UP_SECONDS


def _created(message: Any) -> float:
    return (integer(message, "time.created") or 0) / 1000
