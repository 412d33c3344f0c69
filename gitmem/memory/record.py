"""The body of a session record: one section a turn, each opened by a marker that Markdown viewers hide."""

import re
from typing import NamedTuple

_MARKER = re.compile(r"^<!-- turn (\w+) (\S+) -->\n## ?(.*)$", re.MULTILINE)
_FILES = "Files edited: "


class Turn(NamedTuple):
    id: str
    time: str
    title: str
    text: str  # the answer, then the files edited
    start: int = 0  # where it stands in the record's content
    end: int = 0


def turns(content: str) -> list[Turn]:
    """Empty for a record that has no markers, as one written by hand."""
    markers = list(_MARKER.finditer(content))
    ends = [marker.start() for marker in markers[1:]] + [len(content)]
    return [
        Turn(marker[1], marker[2], marker[3], content[marker.end() : end].strip(), marker.start(), end)
        for marker, end in zip(markers, ends, strict=False)
    ]


def turn_text(answer: str, files: list[str]) -> str:
    return "\n\n".join(filter(None, (answer.strip(), _FILES + ", ".join(files) if files else "")))


def with_turn(content: str, turn: Turn) -> str:
    """Add a turn, or replace the one with its id."""
    text = turn.text.replace("<!-- turn ", "<!--  turn ")
    section = f"<!-- turn {turn.id} {turn.time} -->\n## {turn.title}\n\n{text}".rstrip()
    old = next((old for old in turns(content) if old.id == turn.id), None)
    before, after = (content[: old.start], content[old.end :]) if old else (content, "")
    return "\n\n".join(filter(None, (before.strip(), section, after.strip())))
