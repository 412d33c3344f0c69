"""Reading JSON that another program wrote, where any field may be missing or of the wrong type."""

import re
from collections.abc import Mapping
from typing import Any

Payload = Mapping[str, Any]

# Where hosts keep the readable part of a result; the first group with any text wins.
_TEXT_KEYS = (("stdout", "stderr"), ("text",), ("output",), ("content",), ("file",), ("result",), ("message",))
_OPEN, _SHUT = r"(?:<|&lt;|\\u003c)", r"(?:>|&gt;|\\u003e)"


def pick(data: Any, paths: str) -> Any:
    """The first value present among `paths`, written as in `"tool_info.cwd|roots.0"`."""
    for path in paths.split("|"):
        value = data
        for key in path.split("."):
            if isinstance(value, dict):
                value = value.get(key)
            else:
                value = next(iter(items(value)), None) if key == "0" else None
        if value is not None and value != "":
            return value
    return None


def string(data: Any, paths: str) -> str:
    value = pick(data, paths)
    return value if isinstance(value, str) else ""


def integer(data: Any, paths: str) -> int | None:
    value = pick(data, paths)
    return value if type(value) is int else None


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text_of(value: Any, depth: int = 10) -> str:
    """The words in a string, a list of content blocks or a result object."""
    if isinstance(value, str):
        return value
    if depth and isinstance(value, list):
        return "\n".join(filter(None, (text_of(item, depth - 1) for item in value)))
    if depth and isinstance(value, dict):
        groups = (text_of([value.get(key) for key in keys], depth - 1) for keys in _TEXT_KEYS if value.keys() & keys)
        return next(filter(None, groups), "")
    return ""


def between(text: str, tag: str) -> str:
    """What is inside `<tag>…</tag>`; empty if there is no such element."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def without(text: str, *tags: str) -> str:
    """`text` less every closed `<tag>…</tag>` element, also where a host has escaped the brackets."""
    for tag in tags:
        if f"/{tag}" not in text:
            continue
        # Splitting at the closing tags first keeps this linear however many opening ones there are.
        *closed, rest = re.split(f"{_OPEN}/{tag}{_SHUT}", text)
        opening = re.compile(rf"{_OPEN}{tag}(?![\w-])")
        text = "".join(opening.split(part, maxsplit=1)[0] for part in closed) + rest
    return text
