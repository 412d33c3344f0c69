"""Adding and removing one TOML table as text, since tomlkit can move a neighbour's keys when it edits in place."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any


def load(text: str) -> Any:
    return tomllib.loads(text.removeprefix("\ufeff"))


def put(text: str, keys: Sequence[str], value: Any) -> str:
    import tomlkit  # Late: it would slow every command that has no worker.

    parent, name = keys
    text = remove(text, keys)
    table = tomlkit.dumps({parent: {name: value}})
    newline = "\r\n" if "\r\n" in text else "\n"
    return text + (("\n" if text else "") + table).replace("\n", newline)


def remove(text: str, keys: Sequence[str]) -> str:
    """The table and its subtables, down to their last key: comments after that belong to what follows."""
    name = r"\s*\.\s*".join(rf"""["']?{re.escape(key)}["']?""" for key in keys)
    body = r"(?:(?:[ \t]*+(?:#.*+)?\r?\n)*+[ \t]*+[^\s\[#].*+\n?)*+"
    return re.sub(rf"(?m)(?:^\r?\n)?^[ \t]*\[\s*{name}\s*(?:\.[^\]\n]*)?\].*+\n?{body}", "", text)
