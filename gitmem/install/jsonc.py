"""Editing JSON, with or without comments, by splicing its text, so that every other byte stays as it was."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = r"//[^\n]*+|/\*[\s\S]*?(?:\*/|\Z)"
_TOKEN = re.compile(rf'({_COMMENT})|{_STRING}|[{{}}\[\],:]|[^\s\ufeff{{}}\[\],:"/]+')
_GAP = rf"(?>\s|{_COMMENT})*+"
# The group is left as it is: a string, or a comma that trails nothing and so is an error.
_NOT_JSON = re.compile(rf"({_STRING}|[{{\[]{_GAP},)|{_COMMENT}|\A\ufeff|,(?={_GAP}[}}\]])")


class _Member(NamedTuple):
    key: str | int
    start: int  # of its key, in an object
    value: int
    end: int
    comma: int | None


def load(text: str) -> Any:
    """Raises ValueError, with the line number, unless `text` is JSON apart from comments and trailing commas."""
    plain = _NOT_JSON.sub(_blanked, text)
    return json.loads(plain) if plain.strip() else {}


def has_comments(text: str) -> bool:
    return any(token[1] for token in _TOKEN.finditer(text))


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, making the containers on the way. The index just past a list's end appends."""
    if _root(text) is None:
        text += "{}\n" if text.endswith("\n") or not has_comments(text) else "\n{}\n"
    start = _root(text) or 0
    for depth, key in enumerate(keys):
        members, close = _members(text, start)
        member = _last(members, key)
        if member is None:
            for inner in reversed(keys[depth + 1 :]):
                value = [value] if isinstance(inner, int) else {inner: value}
            return _insert(text, members, close, key, value)
        start = member.value
    assert member is not None
    return text[:start] + _dump(text, value, _indent_at(text, member.start)) + text[member.end :]


def remove(text: str, keys: Keys) -> str:
    """Take out a value that exists, with its comma and its line."""
    opening = start = _root(text) or 0
    for key in keys:
        members, close = _members(text, opening := start)
        member = _last(members, key)
        assert member is not None
        start = member.value
    assert member is not None
    if len(members) == 1 and not (text[opening + 1 : member.start] + text[member.end : close]).strip():
        return text[: opening + 1] + text[close:]
    begin = len(text[: member.start].rstrip())
    rest = text[member.end :] if member.comma is None else text[member.end : member.comma] + text[member.comma + 1 :]
    if "//" in text[text.rfind("\n", 0, begin) + 1 : begin] and not rest.startswith(("\n", "\r")):
        begin = member.start  # What follows must not end up inside a comment.
    text = text[:begin] + rest
    if member.comma is None and len(members) > 1 and (comma := members[-2].comma):
        text = text[:comma] + text[comma + 1 :]
    return text


def _blanked(match: re.Match[str]) -> str:
    """A comment that is never closed stays, for the parser to refuse."""
    unclosed = match[0].startswith("/*") and not match[0][2:].endswith("*/")
    return match[0] if match[1] or unclosed else " " + "\n" * match[0].count("\n")


def _root(text: str) -> int | None:
    return next((token.start() for token in _TOKEN.finditer(text) if not token[1]), None)


def _last(members: list[_Member], key: str | int) -> _Member | None:
    """Of duplicate keys the last one counts."""
    return next((member for member in reversed(members) if member.key == key), None)


def _members(text: str, opening: int) -> tuple[list[_Member], int]:
    """What the object or list that opens here holds, and where it closes."""
    members: list[_Member] = []
    own: list[re.Match[str]] = []  # The current member's tokens, less those nested inside it.
    depth = 0
    for token in _TOKEN.finditer(text, opening + 1):
        depth -= token[0] in "}]"
        if depth < 0 or (depth == 0 and token[0] == ","):
            if own:
                key, value = (json.loads(own[0][0]), own[2]) if text[opening] == "{" else (len(members), own[0])
                members.append(
                    _Member(key, own[0].start(), value.start(), own[-1].end(), None if depth else token.start())
                )
            if depth:
                return members, token.start()
            own = []
        elif depth == 0 and not token[1]:
            own.append(token)
        depth += token[0] in "{["
    raise ValueError("a bracket is never closed")


def _insert(text: str, members: list[_Member], close: int, key: str | int, value: Any) -> str:
    newline, outer = "\r\n" if "\r\n" in text else "\n", _indent_at(text, close)
    at = len(text[:close].rstrip(" \t\r\n"))
    broken = "\n" in text[at:close]
    indent = _indent_at(text, members[-1].start) if members and broken else outer + _unit(text)
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    trailing = "," if members and members[-1].comma else ""
    closing = "" if broken or members else newline + outer
    text = f"{text[:at]}{newline}{indent}{label}{_dump(text, value, indent)}{trailing}{closing}{text[at:]}"
    return f"{text[: members[-1].end]},{text[members[-1].end :]}" if members and not trailing else text


def _dump(text: str, value: Any, indent: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    return json.dumps(value, indent=_unit(text), ensure_ascii=False).replace("\n", newline + indent)


def _unit(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
