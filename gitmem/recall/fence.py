"""Memories as an agent sees them: quoted, labelled and fenced, so that none can pose as an instruction."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from gitmem.memory.cautions import cautions
from gitmem.memory.model import Memory, digest_of
from gitmem.templating import template
from gitmem.text import clean, one_line, shorten

_TAG = re.compile(
    r"[<＜](?=[\s/\u200b-\u200f\u2060]{0,20}(?:gitmem|system|hook|user|human|assistant|instruct|function|tool|antml|\|))",
    re.IGNORECASE,
)
_SMALLEST_USEFUL = 120


class Entry(NamedTuple):
    id: str
    label: str
    text: str
    why: str  # for `log --injected`
    digest: str  # the same digest never reaches one agent twice
    heading: str = ""


class Block(NamedTuple):
    text: str
    entries: list[Entry]


def entry(memory: Memory, why: str, text: str = "", *, freshness: str | None = None, date: str = "") -> Entry:
    """`text` is the part to show; all of the memory if empty."""
    text = text or memory.content
    digest = digest_of(f"{memory.title} {text}" if memory.type == "session" else f"{memory.title} {memory.content}")
    if memory.type != "session" and memory.title.rstrip("…") not in one_line(text, 300):
        text = f"{memory.title}\n{text}"
    return Entry(memory.id, label(memory, freshness, date), text, why, digest)


def label(memory: Memory, freshness: str | None = None, date: str = "") -> str:
    return ", ".join((memory.type, date or f"{memory.created:%Y-%m-%d}", *cautions(memory, freshness)))


def quote(text: str) -> str:
    """Text that can neither close the fence nor start a line of its own."""
    return "\n  > ".join(_TAG.sub("‹", clean(text)).rstrip().splitlines())


def fenced(body: str) -> str:
    return _frame().replace("{entries}", body)


def block(entries: Sequence[Entry], chars: int, room: int, left_out: int = 0) -> Block:
    """As many entries as fit in `chars` characters and `room` bytes, and a count of the rest."""
    entries = list(entries)
    while entries:
        missing = f"\n({left_out:,} more did not fit; search for them.)" if left_out else ""
        # Short entries are shown whole, and the long ones share what is left.
        width = min(max(len(entry.text) for entry in entries), chars)
        while True:
            text = fenced(_lines(entries, width) + missing)
            if len(text) <= chars and len(text.encode()) <= room:
                return Block(text, entries)
            if width <= _SMALLEST_USEFUL:
                break
            width = max(width * 7 // 8, _SMALLEST_USEFUL)
        entries.pop()
        left_out += 1
    return Block("", [])


def _lines(entries: Sequence[Entry], width: int) -> str:
    lines, heading = [], ""
    for item in entries:
        if item.heading != heading:
            lines.append(f"{(heading := item.heading)}:")
        lines.append("- " + quote(f"[{item.id}] ({item.label}) {shorten(item.text, width)}"))
    return "\n".join(lines)


@cache
def _frame() -> str:
    return template("context.md").strip()
