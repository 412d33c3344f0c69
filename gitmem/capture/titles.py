"""Saying in one line what a turn, or a session, was about."""

import re

from gitmem.learn.lines import without_closing_lines
from gitmem.memory import record
from gitmem.recall.handover import asks_to_continue
from gitmem.text import one_line

TITLE_CHARS = 120
_HEADING = re.compile(r"(#{1,6}) +(?:Plan: )?(.+)")
_FIELD = re.compile(r"[\w-]{1,40}: +(.+)")


def of_turn(prompt: str) -> str:
    """The prompt's start, unless that only introduces a pasted plan, ticket or form which has its own title."""
    lines = [line.strip() for line in prompt[:2000].split("\n") if line.strip()]
    if len(prompt) <= TITLE_CHARS or not lines:
        return one_line(prompt)
    pasted = lines[1:] if lines[0].endswith(":") else lines
    heading = _HEADING.fullmatch(pasted[0]) if pasted else None
    # A short heading below the top level only names a section, as `## Bug report` does.
    if heading and (_is_telling(heading[2]) or (heading[1] == "#" and " " in heading[2])):
        return one_line(heading[2])
    return one_line(_subject_of_form(pasted) or prompt)


def of_session(first: record.Turn) -> str:
    """A request such as `/review` or `continue` says little, so the answer's first line is added."""
    answer = without_closing_lines(record.parts(first.text).answer)
    lines = (re.sub(r"^[#>*\s-]+|\*\*", "", line) for line in answer.split("\n"))
    opening = next(filter(_is_telling, lines), "")
    if opening and (not _is_telling(first.title) or asks_to_continue(first.title)):
        return one_line(f"{first.title.rstrip('.:')}: {opening}")
    return first.title


def _subject_of_form(lines: list[str]) -> str:
    """The first field in words, after one or more that hold only an id, a name or a link."""
    for number, field in enumerate(map(_FIELD.fullmatch, lines)):
        if not field:
            break
        if " " in field[1]:
            return field[1] if number else ""
    return ""


def _is_telling(title: str) -> bool:
    """Some scripts put no spaces between words."""
    return len(title.split()) >= 3 or (len(title) >= 8 and not title.isascii())
