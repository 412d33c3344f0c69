"""Adding and removing one TOML table as text, since tomlkit can move a neighbour's keys when it edits in place."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

# Down to a table's last key. Comments after that belong to what follows.
_BODY = r"(?:(?:[ \t]*+(?:#.*+)?\r?\n)*+[ \t]*+[^\s\[#].*+\n?)*+"


def load(text: str) -> Any:
    return tomllib.loads(text.removeprefix("\ufeff"))


def put(text: str, keys: Sequence[Any], value: Any) -> str:
    import tomlkit  # Late: it would slow every command that has no worker.

    parent, name = keys
    newline = "\r\n" if "\r\n" in text else "\n"
    text = remove(text, keys)
    gap = newline if text else ""
    text += gap + tomlkit.dumps({parent: {name: value}}).replace("\n", newline)
    load(text)  # Raises if the parent is an inline table, to which nothing can be added.
    return text


def remove(text: str, keys: Sequence[Any]) -> str:
    """Take out the table and its subtables, and prove by parsing that nothing else changed."""
    parent, name = keys
    header = rf"""\[\s*["']?{parent}["']?\s*\.\s*["']?{name}["']?\s*(?:\.[^\]\n]*)?\]"""
    shorter = re.sub(rf"(?m)(?:^\r?\n)?^[ \t]*{header}.*+\n?{_BODY}", "", text)
    # A parent table goes with its last child.
    expected, found = {parent: {}} | load(text), {parent: {}} | load(shorter)
    if not isinstance(expected[parent], dict):
        raise ValueError(f"`{parent}` is no table")
    expected[parent].pop(name, None)
    if found != expected:
        raise ValueError(f"`{parent}.{name}` is written in a form that gitmem cannot edit safely")
    return shorter
