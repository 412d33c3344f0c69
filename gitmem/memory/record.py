"""The body of a session record: one section a turn, each opened by a marker that Markdown viewers hide."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

# At the start of a line; looking behind for that is many times faster than `^`.
_MARKER = re.compile(r"<!-- turn (?<![^\n].{10})(\w+) (\S+)((?: \S+@\w+)*) -->\n+## ?(.*)$", re.MULTILINE)
_FILES = "Files edited: "


class Turn(NamedTuple):
    id: str
    time: str
    title: str
    text: str  # the answer, then the files edited
    start: int = 0  # where it stands in the record's content
    end: int = 0
    taught: tuple[str, ...] = ()  # `id@digest` of each memory that came from this turn or that it only repeats


@lru_cache(maxsize=16)  # A hit is asked for its turns several times over.
def turns(content: str) -> Sequence[Turn]:
    """Empty for a record that has no markers, as one written by hand."""
    markers = list(_MARKER.finditer(content))
    ends = [marker.start() for marker in markers[1:]] + [len(content)]
    return [
        Turn(mark[1], mark[2], mark[4], content[mark.end() : end].strip(), mark.start(), end, tuple(mark[3].split()))
        for mark, end in zip(markers, ends, strict=False)
    ]


def turn_text(answer: str, files: list[str]) -> str:
    return "\n\n".join(filter(None, (answer.strip(), _FILES + ", ".join(files) if files else "")))


def with_turn(content: str, turn: Turn) -> str:
    """Add a turn, or replace the one with its id."""
    text = turn.text.replace("<!-- turn ", "<!--  turn ")
    section = f"<!-- turn {' '.join((turn.id, turn.time, *turn.taught))} -->\n## {turn.title}\n\n{text}".rstrip()
    old = next((old for old in turns(content) if old.id == turn.id), None)
    before, after = (content[: old.start], content[old.end :]) if old else (content, "")
    return "\n\n".join(filter(None, (before.strip(), section, after.strip())))


def answer_and_files(text: str) -> tuple[str, list[str]]:
    """The reverse of `turn_text`."""
    answer, _, last = text.rpartition("\n")
    return (answer.strip(), last.removeprefix(_FILES).split(", ")) if last.startswith(_FILES) else (text, [])
