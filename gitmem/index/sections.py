"""A memory cut into the passages that are matched, and shown, on their own."""

import re
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from gitmem.memory import record
from gitmem.memory.markdown import BadValue, parse_time
from gitmem.memory.model import Memory

WHOLE_CHARS = 1200  # a memory this short is not cut
MIN_CHARS, MAX_CHARS = 200, 4000
READ_CHARS = 550  # about as much prose as the model reads of one text
_FENCE_OR_HEADING = re.compile(r"^```.*?(?:^```|\Z)|^(#{1,6}) ", re.MULTILINE | re.DOTALL)  # `#` in code is a comment


class Document(NamedTuple):
    memory: Memory
    prompts: Mapping[str, str] = MappingProxyType({})  # a session record's local prompts by turn; never shown


class Section(NamedTuple):
    start: int
    end: int
    turn: str
    title: str
    text: str
    time: float
    files: tuple[str, ...]
    prompt: str = ""

    def parts(self) -> tuple[str, str]:
        """What is searched, with the title in it once: a turn's request and answer, or a passage and nothing."""
        if self.turn:
            return self.prompt or self.title, self.text
        repeats = self.text.lstrip("# ").startswith(self.title.rstrip("…"))
        return self.text if repeats else f"{self.title}\n{self.text}", ""

    def gist(self) -> list[str]:
        """One or two texts that stand for its meaning, since the model reads only the start of each."""
        first, second = self.parts()
        if not second and len(first) > READ_CHARS * 1.5:
            second = first[READ_CHARS:]
        return [first[: 2 * READ_CHARS], second[: 2 * READ_CHARS]] if second else [first[: 2 * READ_CHARS]]


def sections(document: Document) -> list[Section]:
    """At least one: a section a turn for a session record, else passages that end at a heading or paragraph."""
    memory = document.memory
    created = memory.created.timestamp()
    turns = record.turns(memory.content)
    opening = memory.content[: turns[0].start].rstrip() if turns else memory.content
    spans = _spans(opening) if opening or not turns else ()
    passages = [
        Section(start, end, "", memory.title, opening[start:end], created, memory.files) for start, end in spans
    ]
    return passages + [_turn_section(document, turn) for turn in turns]


def _turn_section(document: Document, turn: record.Turn) -> Section:
    try:
        time = parse_time(turn.time, "turn").timestamp()
    except BadValue:
        time = document.memory.created.timestamp()
    files = tuple(record.answer_and_files(turn.text)[1])
    return Section(turn.start, turn.end, turn.id, turn.title, turn.text, time, files, document.prompts.get(turn.id, ""))


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while len(text) > WHOLE_CHARS and (end := _end(text, start)) < len(text):
        yield start, end
        start = end
    yield start, len(text)


def _end(text: str, start: int) -> int:
    latest = start + MAX_CHARS
    for found in _FENCE_OR_HEADING.finditer(text, start, latest):
        if found[1] and found.start() >= start + MIN_CHARS:
            return found.start()
    if latest >= len(text):
        return len(text)
    gaps = (text.rfind(gap, start + MAX_CHARS // 2, latest) for gap in ("\n\n", "\n", " "))
    return next((gap + 1 for gap in gaps if gap > 0), latest)
