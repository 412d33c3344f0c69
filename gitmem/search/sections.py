"""A memory cut into the passages that are matched, and shown, on their own."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from gitmem.memory import record
from gitmem.memory.markdown import BadValue, parse_time
from gitmem.memory.model import Memory

SECTION_CHARS = 2000
_HEADING = re.compile(r"^#{1,6} ", re.MULTILINE)


class Document(NamedTuple):
    memory: Memory
    prompts: Mapping[str, str] = MappingProxyType({})  # a session record's local prompts by turn; never shown


class Section(NamedTuple):
    start: int
    end: int
    turn: str
    title: str
    text: str  # what is searched, which for a turn includes its prompt
    time: float


def sections(document: Document) -> list[Section]:
    """At least one: a section a turn for a session record, else passages that end at a heading or paragraph."""
    memory = document.memory
    created = memory.created.timestamp()
    turns = record.turns(memory.content)
    opening = memory.content[: turns[0].start].rstrip() if turns else memory.content
    spans = _spans(opening) if opening or not turns else ()
    passages = [Section(start, end, "", memory.title, opening[start:end], created) for start, end in spans]
    return passages + [_turn_section(turn, document.prompts.get(turn.id, ""), created) for turn in turns]


def _turn_section(turn: record.Turn, prompt: str, created: float) -> Section:
    try:
        time = parse_time(turn.time, "turn").timestamp()
    except BadValue:
        time = created
    return Section(turn.start, turn.end, turn.id, turn.title, f"{prompt}\n\n{turn.text}".strip(), time)


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while len(text) - start > SECTION_CHARS:
        end = _cut(text, start + SECTION_CHARS // 4, start + SECTION_CHARS)
        yield start, end
        start = end
    yield start, len(text)


def _cut(text: str, earliest: int, latest: int) -> int:
    if heading := _HEADING.search(text, earliest, latest):
        return heading.start()
    for gap in ("\n\n", "\n", ". ", " "):
        if (found := text.rfind(gap, earliest, latest)) > 0:
            return found + len(gap)
    return latest
