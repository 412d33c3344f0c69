"""A Markdown file as the memories it holds: one for a note, one a section for rules."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from gitmem.capture.notes import front_matter
from gitmem.capture.notes.base import EXPORT_BEGIN, EXPORT_END, RULES_NAMES, Form, Source
from gitmem.errors import Unreadable
from gitmem.hosts.payload import pick
from gitmem.hosts.wiring import BEGIN, END
from gitmem.memory import markdown
from gitmem.memory.echo import without_echo
from gitmem.memory.model import TYPES, moment
from gitmem.store import drafts

# Lines that only point at other files: `@AGENTS.md` in rules, and the index in a host's MEMORY.md.
_INCLUDE = re.compile(r"^@\S+[ \t]*$", re.MULTILINE)
_INDEX_LINE = re.compile(r"^[-*] \[[^\]\n]*\]\([^):\n]*\.md\).*\n?", re.MULTILINE)
_OUR_BLOCKS = re.compile(
    "|".join(
        rf"(?:(?<=\n)\n)?{begin}(?:(?!{begin}).)*?{end}\n?" for begin, end in ((BEGIN, END), (EXPORT_BEGIN, EXPORT_END))
    ),
    re.DOTALL,
)
_ONE_WORD = re.compile(r"[!-~]*")  # Such a heading with nothing under it is a placeholder, and no rule.
_NATIVE_TYPES = {"feedback": "preference"}


class Piece(NamedTuple):
    name: str  # tells it from the file's other pieces, and outlasts changes to its text
    content: str
    type: str
    fields: dict[str, Any]


class _Heading(NamedTuple):
    level: int
    words: str
    start: int
    end: int


def read(source: Source, warnings: list[str]) -> list[Piece]:
    """Fills the empty list of `warnings`. Raises `Unreadable`."""
    with open(source.path, "rb") as file:
        text = markdown.decode(file.read(markdown.MAX_FILE_BYTES + 1))
    try:
        keys, body = front_matter.split(text, is_rules=source.form is Form.RULES)
    except Unreadable:  # A file may open with a ruled line, or with YAML that only its own app reads.
        keys, body = {}, text.lstrip().lstrip("-")
        warnings.append("what follows the opening `---` is no front matter, so it is kept as text.")
    # Redacted whole, since a key or a <private> block may run across headings.
    body = drafts.scrub(without_echo(_OUR_BLOCKS.sub("", body)))
    fields = {"created": moment(source.path.stat().st_mtime)}
    is_one_memory = keys or warnings or source.path.parent.name in ("rollout_summaries", "notes")
    if source.form is Form.NOTE or (source.form is Form.NATIVE and is_one_memory):
        whole = _whole(source, keys, body, fields, warnings)
        return [whole] if _says_something(body) else []
    type = "preference" if source.form is Form.RULES and source.project is None else "fact"
    shared = fields | {"description": keys.get("description"), "paths": keys.get("paths") or _folder_scope(source)}
    sections = _sections(source, _INDEX_LINE.sub("", body) if source.form is Form.NATIVE else body)
    return [Piece(name, text, type, shared | {"title": title}) for name, title, text in sections]


def _folder_scope(source: Source) -> list[str] | None:
    """An AGENTS.md in a subfolder holds for that folder."""
    if source.form is not Form.RULES or not source.project or not source.path.is_relative_to(source.project):
        return None
    folders = list(takewhile(lambda name: name[0] != ".", source.path.relative_to(source.project).parts[:-1]))
    return [f"{'/'.join(folders)}/"] if folders and source.path.name in RULES_NAMES else None


def _whole(source: Source, keys: dict[str, Any], body: str, fields: dict[str, Any], warnings: list[str]) -> Piece:
    # Codex puts a few `key: value` lines above the heading.
    opening = re.match(r"(?:\w+: .*\n)*\s*(#[^\S\n].*)", body)
    fields = fields | {"title": markdown.title_of(opening[1]) if opening else front_matter.name_of(source.path)}
    kind = str((keys["metadata"] if isinstance(keys.get("metadata"), dict) else keys).get("type")).lower()
    type = _NATIVE_TYPES.get(kind, kind if kind in TYPES and kind != "session" else "fact")
    given = {key: keys.pop(key, None) for key in ("title", "tags", "created", "importance")}
    given["tags"] = given["tags"] or keys.pop("tag", None)
    given["created"] = given["created"] or keys.pop("date", None)
    if source.form is Form.NATIVE:
        given["title"] = given["title"] or keys.get("description") or keys.get("name")
        given["session"] = pick(keys, "originsessionid|metadata.originSessionId")
    for key, value in given.items():
        try:
            if value:
                fields[key] = markdown.typed(fields | {key: value}, body)[key]
        except markdown.BadValue as error:
            warnings.append(f"{error}, so {str(value)[:40]!r} was left out.")
    if source.form is Form.NOTE:
        if kind == type:
            keys.pop("type", None)
        fields |= {f"imported_{key}" if key in front_matter.OWN else key: value for key, value in keys.items()}
        # In the title, because that goes wherever any part of the text is shown.
        if status := front_matter.status_not_in_force(keys, body):
            type, fields["title"] = "observation", f"{status.capitalize()}: {fields['title']}"
    return Piece("", body, type, fields)


def _sections(source: Source, body: str) -> Iterator[tuple[str, str | None, str]]:
    """Name, title and text. A title also has the headings above it."""
    from markdown_it import MarkdownIt  # Late: it would slow every command that has no worker.

    lines, tokens = body.split("\n"), MarkdownIt("commonmark").disable("inline").parse(body)
    headings = [
        _Heading(int(token.tag[1]), inline.content, token.map[0], token.map[1])
        for token, inline in pairwise(tokens)
        if token.type == "heading_open" and token.level == 0 and token.map
    ]
    tops = [heading for heading in headings if heading.level == 1]
    trail: list[_Heading] = []
    seen: Counter[str] = Counter()
    opening, ending = _Heading(7, "", 0, 0), _Heading(0, "", len(lines), 0)  # The first is above no real heading.
    for heading, following in pairwise([opening, *headings, ending]):
        above = [each for each in trail if each.level < heading.level]
        trail = [*above, heading]
        title = _joined([*(each for each in above if each.words not in RULES_NAMES), heading])
        # Ids are made from the name, so rewording the heading of the whole file must not change it.
        name = _joined([*(each for each in above if [each] != tops), heading])
        text = "\n".join(lines[heading.end : following.start])
        is_bare = not text.strip() and following.level <= heading.level
        if _says_something(_INCLUDE.sub("", text)):
            seen[name] += 1
            yield f"{name} {seen[name]}", title or None, text
        elif is_bare and source.form is Form.RULES and not _ONE_WORD.fullmatch(heading.words):
            name = f"# {name}"
            seen[name] += 1
            yield f"{name} {seen[name]}", None, title


def _joined(headings: list[_Heading]) -> str:
    return ": ".join(heading.words for heading in headings if heading.words)


def _says_something(text: str) -> bool:
    return bool(text.replace("[private]", "").strip("-*_ \t\n"))
