"""Editing JSON, with or without comments, by splicing its text, so that every other byte stays as it was.

Positions are found in a copy whose comments and trailing commas are turned into spaces, which `json` can read.
"""

import json
import re
from collections.abc import Sequence
from functools import reduce
from itertools import pairwise
from operator import getitem
from typing import Any, NamedTuple

Keys = Sequence[str | int]

_SPACE = " \t\r\n"  # Any other, such as a no-break space, can only be the end of a comment.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
# In both, only the group is blanked. The rest passes over strings, and over errors that the parser should see.
_COMMENT = re.compile(rf'(//[^\n]*+|/\*[\s\S]*?\*/)|/\*[\s\S]*|(?:{_STRING}|[^"/]++)++')
_TRAILING_COMMA = re.compile(rf"(\A\ufeff|,(?=\s*+[}}\]]))|[{{\[]\s*+,|{_STRING}")
_NEXT_VALUE = re.compile(r"[^\s,:]")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    start: int  # of its key, in an object
    value: int
    end: int


def load(text: str) -> Any:
    """Raises ValueError, with the line number, unless `text` is JSON apart from comments and trailing commas."""
    return json.loads(_plain(text).rstrip() or "{}")


def comments(text: str) -> list[str]:
    return list(filter(None, _COMMENT.findall(text)))


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, making the containers on the way. The index just past a list's end appends."""
    edited, expected = _put(text, keys, value), load(text)
    container = expected
    for key, following in pairwise(keys):
        empty: Any = [] if isinstance(following, int) else {}
        container = container[key] if isinstance(key, int) else container.setdefault(key, empty)
    if keys[-1] == len(container):
        container.append(value)
    else:
        container[keys[-1]] = value
    return _proven(edited, expected, keys)


def remove(text: str, keys: Keys) -> str:
    """Take out a value that exists, with its comma and its line."""
    expected = load(text)
    del reduce(getitem, keys[:-1], expected)[keys[-1]]
    return _proven(_remove(text, keys), expected, keys)


def _proven(edited: str, expected: Any, keys: Keys) -> str:
    """The file is someone else's, so parsing has to show that nothing but this value changed."""
    if load(edited) != expected:
        raise ValueError(f"`{'.'.join(map(str, keys))}` is written in a form that gitmem cannot edit safely")
    return edited


def _put(text: str, keys: Keys, value: Any) -> str:
    if not (plain := _plain(text)).strip():
        return _put(text + ("{}\n" if text.endswith("\n") or not comments(text) else "\n{}\n"), keys, value)
    member, missing = _locate(plain, keys)
    if not missing:
        return text[: member.value] + _dump(text, value, _indent_at(text, member.start)) + text[member.end :]
    for key in reversed(missing[1:]):
        value = [value] if isinstance(key, int) else {key: value}
    last = max(_members(plain, member).values(), default=None)
    return _append(text, last, member.end - 1, missing[0], value)


def _remove(text: str, keys: Keys) -> str:
    (start, _, end), _ = _locate(_plain(text), keys)
    code = _blanked(_COMMENT, text)
    before, after = len(code[:start].rstrip()) - 1, len(code) - len(code[end:].lstrip())  # a comma or a bracket each
    head, tail = text[:start], text[end:]
    if code[after] == ",":
        tail = text[end:after] + text[after + 1 :]
    elif code[before] == ",":
        head = text[:before] + text[before + 1 : start]
    elif not comments(text[before:start] + text[end:after]):  # It is all that its container holds.
        return text[: before + 1] + text[after:]
    last_line = head.rstrip(_SPACE).rpartition("\n")[2]
    would_join_comment = "//" in last_line and not tail.startswith(("\n", "\r"))
    return (head if would_join_comment else head.rstrip(_SPACE)) + tail


def _plain(text: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: re.sub(".", " ", match[0]) if match[1] else match[0], text)


def _locate(plain: str, keys: Keys) -> tuple[_Member, Keys]:
    """The last value that exists on the way, and the keys that are missing below it."""
    start = _next_value(plain, 0)
    member = _Member(start, start, len(plain.rstrip()))
    for depth, key in enumerate(keys):
        bracket, kind = ("[", "a list") if isinstance(key, int) else ("{", "an object")
        if plain[member.value] != bracket:
            raise ValueError(f"it has {plain[member.value : member.end].split()[0][:30]} where {kind} belongs")
        if key not in (members := _members(plain, member)):
            return member, keys[depth:]
        member = members[key]
    return member, ()


def _members(plain: str, container: _Member) -> dict[str | int, _Member]:
    members: dict[str | int, _Member] = {}
    end = container.value + 1
    while (start := _next_value(plain, end)) < container.end - 1:
        key, value = len(members), start
        if plain[container.value] == "{":
            key, key_end = _DECODER.raw_decode(plain, start)
            value = _next_value(plain, key_end)
        _, end = _DECODER.raw_decode(plain, value)
        members[key] = _Member(start, value, end)
    return members


def _next_value(plain: str, position: int) -> int:
    return next(_NEXT_VALUE.finditer(plain, position)).start()


def _append(text: str, last: _Member | None, close: int, key: str | int, value: Any) -> str:
    """To the container that ends at `close`, in the style of its last member."""
    head = text[:close].rstrip(_SPACE)
    tail = text[len(head) :]
    closes_on_own_line = "\n" in text[len(head) : close]
    indent = _indent_at(text, last.start) if last and closes_on_own_line else _indent_at(text, close) + _unit(text)
    if last and "," in _blanked(_COMMENT, text[last.end : close]):  # It has a trailing comma, and so gets ours.
        tail = "," + tail
    elif last:
        head = f"{head[: last.end]},{head[last.end :]}"
    elif not closes_on_own_line:
        tail = _newline(text) + _indent_at(text, close) + tail
    label = f"{json.dumps(key)}: " if isinstance(key, str) else ""
    return f"{head}{_newline(text)}{indent}{label}{_dump(text, value, indent)}{tail}"


def _dump(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_unit(text), ensure_ascii=False).replace("\n", _newline(text) + indent)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _unit(text: str) -> str:
    first = re.search(r'\n([ \t]+)"', text)
    return first[1] if first else "  "


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]
