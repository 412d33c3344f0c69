"""A session record: its name, and its body of one section a turn, each opened by a marker that viewers hide."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from gitmem.events import Todo

# At the start of a line; looking behind for that is many times faster than `^`.
_MARKER = re.compile(r"<!-- turn (?<![^\n].{10})(\w+) (\S+)((?: \S+@\w+)*) -->\n+## ?(.*)$", re.MULTILINE)
_REMARK, _RESULT, _TODOS, _FILES = "The user added: ", "Subagent: ", "To-do list:", "Files edited: "
_LABEL = re.compile(r"^(The user added|Subagent|To-do list|Files edited):", re.MULTILINE)
_CUT_OFF = "(Cut off before the turn ended.)"
_NAME = re.compile(r"(\d{4}-\d\d-\d\d)-.+-([a-z2-9]{6})")
_NAME_CHARS = 48
_FILLER = frozenset("a an and can could i im is it lets me of ok okay our please so that the this we you".split())


class Turn(NamedTuple):
    id: str
    time: str
    title: str
    text: str  # see `parts`
    start: int = 0  # where it stands in the record's content
    end: int = 0
    taught: tuple[str, ...] = ()  # `id@digest` of each memory that came from this turn or that it only repeats


class Parts(NamedTuple):
    """What a turn's text holds, in this order."""

    remarks: Sequence[str] = ()  # what the user typed while the agent worked, one line each
    answer: str = ""
    results: Sequence[str] = ()  # of subagents
    todos: Sequence[Todo] = ()
    is_cut_off: bool = False
    files: Sequence[str] = ()

    def text(self) -> str:
        listed = [f"- [{'x' if todo.done else ' '}] {todo.text}" for todo in self.todos]
        paragraphs = [
            *(_REMARK + remark for remark in self.remarks),
            _without_labels(self.answer),
            *(_RESULT + _without_labels(result) for result in self.results),
            "\n".join([_TODOS, *listed]) if listed else "",
            _CUT_OFF if self.is_cut_off else "",
            _FILES + ", ".join(self.files) if self.files else "",
        ]
        return "\n\n".join(filter(None, paragraphs))


def new_id(title: str, time: str, suffix: str) -> str:
    """As in `2026-03-01-fix-price-rounding-k3f9x2`."""
    plain = unicodedata.normalize("NFKD", re.sub(r"\w+://\S+|['\u2019]", "", title)).encode("ascii", "ignore")
    words = [word for word in re.findall(r"[a-z0-9]+", plain.decode().lower()) if word not in _FILLER]
    slug = f"{'-'.join(words)}-"[: _NAME_CHARS + 1].rpartition("-")[0]
    return f"{time[:10]}-{slug}-{suffix}" if slug else f"session-{time[:10]}-{suffix}"


def wordless_id(id: str) -> str:
    """A record's id without the words of its title, which a purge may have to remove."""
    named = _NAME.fullmatch(id)
    return f"session-{named[1]}-{named[2]}" if named else id


@lru_cache(maxsize=16)  # A hit is asked for its turns several times over.
def turns(content: str) -> Sequence[Turn]:
    """Empty for a record that has no markers, as one written by hand."""
    markers = list(_MARKER.finditer(content))
    ends = [marker.start() for marker in markers[1:]] + [len(content)]
    return [
        Turn(mark[1], mark[2], mark[4], content[mark.end() : end].strip(), mark.start(), end, tuple(mark[3].split()))
        for mark, end in zip(markers, ends, strict=False)
    ]


def seconds(turn: Turn) -> float:
    """Its time, or 0 if a hand edit has spoilt that."""
    try:
        return datetime.fromisoformat(turn.time).timestamp()
    except ValueError:
        return 0


def with_turn(content: str, turn: Turn) -> str:
    """Add a turn, or replace the one with its id."""
    text = turn.text.replace("<!-- turn ", "<!--  turn ")
    section = f"<!-- turn {' '.join((turn.id, turn.time, *turn.taught))} -->\n## {turn.title}\n\n{text}".rstrip()
    old = next((old for old in turns(content) if old.id == turn.id), None)
    before, after = (content[: old.start], content[old.end :]) if old else (content, "")
    return "\n\n".join(filter(None, (before.strip(), section, after.strip())))


def emptied(turn: Turn, why: str) -> Turn:
    """What stays of a turn that was `purged`, `forgotten` or `rewound`: its id, so that no import brings it back."""
    return Turn(turn.id, turn.time, f"[{why}]", "", taught=(f"{why}@0",))


def is_emptied(turn: Turn) -> bool:
    return any(mark.endswith("@0") for mark in turn.taught)


def parts(text: str) -> Parts:
    """The reverse of `Parts.text`, but for the ids of to-dos."""
    text, files = answer_and_files(text)
    is_cut_off = text.endswith(_CUT_OFF)
    text, _, listed = f"\n\n{text.removesuffix(_CUT_OFF)}".partition(f"\n\n{_TODOS}\n")
    todos = [Todo("", words, mark == "x") for mark, words in re.findall(r"^- \[([ x])\] (.*)", listed, re.MULTILINE)]
    text, *results = text.split(f"\n\n{_RESULT}")
    remarks = []
    while text.startswith(f"\n\n{_REMARK}"):
        remarks.append(text.removeprefix(f"\n\n{_REMARK}").partition("\n")[0])
        text = text.removeprefix(f"\n\n{_REMARK}{remarks[-1]}")
    return Parts(remarks, text.strip(), [result.strip() for result in results], todos, is_cut_off, files)


def answer_and_files(text: str) -> tuple[str, list[str]]:
    """All that stands before the line of edited files, and those files."""
    answer, _, last = text.rpartition("\n")
    return (answer.strip(), last.removeprefix(_FILES).split(", ")) if last.startswith(_FILES) else (text, [])


def of_the_project(files: Iterable[str]) -> list[str]:
    """Each once, without a host's plans and other files elsewhere, unless nothing else was edited."""
    names = list(dict.fromkeys(files))
    return [name for name in names if not name.startswith("/") and ".claude/plans/" not in name] or names


def _without_labels(text: str) -> str:
    """An agent's line must not pass for one of ours, least of all for the user's words."""
    return _LABEL.sub(r"\1 -", text.strip())
