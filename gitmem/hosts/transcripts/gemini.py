"""Gemini CLI's chats: a row a line, or in older versions one JSON document."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gitmem.events import Event, Kind
from gitmem.hosts.gemini import unwrapped
from gitmem.hosts.payload import Payload, items, pick, string, text_of
from gitmem.hosts.transcripts.rows import Format, Lines, parse, tool_event
from gitmem.hosts.translate import called, finished


class Gemini(Format):
    signature = rb'\A\{[^{}]{0,200}"projectHash"'

    def read(self, row: Payload) -> Iterator[Event]:
        """A message is written with its text, and again as its calls progress. They count when all have finished."""
        event, calls = self.stamped(row), items(row.get("toolCalls"))
        if "projectHash" in row:
            session = string(row, "sessionId")
            folder = _project(Path(self.base.transcript), string(row, "projectHash"))
            agent = session if row.get("kind") == "subagent" else ""
            self.base = self.base._replace(session=session, agent=agent, folder=folder)
        elif title := string(row, "$set.summary"):
            yield self.base._replace(kind=Kind.TITLE, text=title)
        elif row.get("type") == "user":
            yield event._replace(kind=Kind.PROMPT, text=text_of(pick(row, "displayContent|content")))
        elif row.get("type") == "gemini" and not calls and (text := text_of(row.get("content"))):
            yield event._replace(kind=Kind.ANSWER, text=text)
        elif all(pick(call, "status") in ("success", "error", "cancelled") for call in calls):
            for call in calls:
                output = string(pick(call, "result.0.functionResponse.response"), "error|output")
                tool = called(self.host, string(call, "name") or "tool", pick(call, "args"))
                tool = finished(self.host, tool, output, pick(call, "status") == "error")
                if pick(call, "status") != "cancelled":
                    yield tool_event(event, unwrapped(tool), pick(call, "args"))

    def abandoned(self, lines: Lines, offset: int) -> set[int]:
        if not any(b'"$rewindTo"' in line for _, line in lines(offset)):
            return set()
        messages: dict[str, list[int]] = {}  # the rows of each, in the order of their first
        gone: set[int] = set()
        for position, line in lines(0):
            row = parse(line) or {}
            if id := string(row, "id"):
                messages.setdefault(id, []).append(position)
            while string(row, "$rewindTo") in messages:
                gone.update(messages.popitem()[1])
        return gone

    def rows_of(self, document: Payload) -> list[Any]:
        return [document, *items(document.get("messages")), {"$set": {"summary": document.get("summary")}}]


def _project(transcript: Path, digest: str) -> str:
    """The header has only a hash of the project's folder. Newer versions note the path in one of two files."""
    marker = transcript.parent.parent / ".project_root"
    if marker.is_file():
        return marker.read_text("utf-8", "replace").strip()
    registry = transcript.parent.parent.parent.parent / "projects.json"
    folders = pick(parse(registry.read_bytes()), "projects") if registry.is_file() else None
    known = folders if isinstance(folders, dict) else ()
    return next((each for each in known if hashlib.sha256(each.encode(errors="replace")).hexdigest() == digest), "")
