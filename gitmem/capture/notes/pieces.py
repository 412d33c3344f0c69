"""A Markdown file as the memories it holds: one for a note, one a section for rules."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from markdown_it import MarkdownIt

from gitmem.capture.notes.base import Form, Source
from gitmem.errors import Unreadable
from gitmem.hosts.payload import pick
from gitmem.hosts.wiring import BEGIN, END
from gitmem.memory import header, markdown
from gitmem.memory.echo import without_echo
from gitmem.memory.model import TYPES, moment
from gitmem.store import drafts

_PARSER = MarkdownIt("commonmark").disable("inline")
# Lines that only point at other files: `@AGENTS.md` in rules, and the index in a host's MEMORY.md.
_INCLUDE = re.compile(r"^@\S+[ \t]*$", re.MULTILINE)
_INDEX_LINE = re.compile(r"^[-*] \[[^\]\n]*\]\([^):\n]*\.md\).*\n?", re.MULTILINE)
_OUR_BLOCK = re.compile(rf"(?:(?<=\n)\n)?{BEGIN}(?:(?!{BEGIN}).)*?{END}\n?", re.DOTALL)
_NATIVE_TYPES = {"feedback": "preference"}


class Piece(NamedTuple):
    name: str  # tells it from the file's other pieces, and outlasts changes to its text
    content: str
    type: str
    fields: dict[str, Any]


class Reading(NamedTuple):
    pieces: list[Piece]
    warnings: list[str]


def read(source: Source) -> Reading:
    """Raises `Unreadable`."""
    with open(source.path, "rb") as file:
        text = markdown.decode(file.read(markdown.MAX_FILE_BYTES + 1))
    keys, body, warnings = _parts(text, source.form)
    # Redacted whole, since a key or a <private> block may run across headings.
    body = drafts.scrub(without_echo(_OUR_BLOCK.sub("", body)))
    created = {"created": moment(source.path.stat().st_mtime)}
    is_one_memory = keys or warnings or source.path.parent.name in ("rollout_summaries", "notes")
    if source.form is Form.NOTE or (source.form is Form.NATIVE and is_one_memory):
        return _whole(source, keys, body, created, warnings)
    type = "preference" if source.form is Form.RULES and source.project is None else "fact"
    body = _INDEX_LINE.sub("", body) if source.form is Form.NATIVE else body
    pieces = [Piece(name, text, type, created | {"title": title}) for name, title, text in _sections(body)]
    return Reading(pieces, warnings)


def _parts(text: str, form: Form) -> tuple[dict[str, Any], str, list[str]]:
    """Front matter, body and warnings. A file may open with a ruled line, or with YAML that only its own app reads."""
    try:
        head, body = header.split(text)
        keys = {} if form is Form.RULES else header.load(head)
    except Unreadable:
        return (
            {},
            text.lstrip().lstrip("-"),
            ["what follows the opening `---` is no front matter, so it is kept as text."],
        )
    return {key: value for key, value in keys.items() if value}, body, []


def _whole(source: Source, keys: dict[str, Any], body: str, fields: dict[str, Any], warnings: list[str]) -> Reading:
    """Only keys that describe the text are taken; a file cannot pin itself."""
    # Codex puts a few `key: value` lines above the heading.
    opening = re.match(r"(?:\w+: .*\n)*\s*(# .*)", body)
    heading = markdown.title_of(opening[1]) if opening else ""
    kind = str((keys["metadata"] if isinstance(keys.get("metadata"), dict) else keys).get("type")).lower()
    type = _NATIVE_TYPES.get(kind, kind if kind in TYPES and kind != "session" else "fact")
    given = {
        "title": keys.get("title") or (source.form is Form.NATIVE and (keys.get("description") or keys.get("name"))),
        "tags": keys.get("tags") or keys.get("tag"),
        "created": keys.get("created") or keys.get("date"),
        "importance": keys.get("importance"),
    }
    fields = fields | {"title": heading or source.path.stem}
    if source.form is Form.NATIVE:
        given["session"] = pick(keys, "originsessionid|metadata.originSessionId")
    for key, value in given.items():
        try:
            if value:
                fields[key] = markdown.typed(fields | {key: value}, body)[key]
        except markdown.BadValue as error:
            warnings.append(f"{error}, so {str(value)[:40]!r} was left out.")
    return Reading([Piece("", body, type, fields)] if _says_something(body) else [], warnings)


def _sections(body: str) -> Iterator[tuple[str, str | None, str]]:
    """Name, title and text. A title also names the headings above it, but for the one that heads the whole file."""
    lines, tokens = body.split("\n"), _PARSER.parse(body)
    headings = [
        (int(token.tag[1]), inline.content, token.map[0], token.map[1])
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    sole_top = [level for level, *_ in headings].count(1) == 1
    trail: dict[int, str] = {}
    seen: Counter[str] = Counter()
    for (level, words, _, start), (_, _, end, _) in pairwise([(7, "", 0, 0), *headings, (0, "", len(lines), 0)]):
        trail = {above: name for above, name in trail.items() if above < level and not (above == 1 and sole_top)}
        trail[level] = words
        title, text = ": ".join(filter(None, trail.values())), "\n".join(lines[start:end])
        if _says_something(_INCLUDE.sub("", text)):
            seen[title] += 1
            yield f"{title} {seen[title]}", title or None, text


def _says_something(text: str) -> bool:
    return bool(text.replace("[private]", "").strip("-*_ \t\n"))
