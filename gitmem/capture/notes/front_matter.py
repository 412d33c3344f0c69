"""What a note or rules file says of itself: its keys, the files that it applies to, and whether it still holds."""

import json
import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from gitmem.errors import Unreadable
from gitmem.memory import header
from gitmem.memory.model import MARKS

# Keys that have a meaning in gitmem. A file's own value for one is kept under another name, and does nothing.
OWN = frozenset(
    """anchors distinct ended files imported pinned remedy session source supersedes type
    title tags importance created expires author""".split()
).union(MARKS)

_SCOPE = re.compile(
    r"^(?:globs|paths|applyTo|fileMatchPattern|files)[ \t]*:(.*\n(?:(?:[ \t#\]]|- ).*\n|\n)*)", re.I | re.MULTILINE
)
_ALWAYS = re.compile(r"^(?:alwaysApply:[ \t\"']*true|trigger:[ \t\"']*always_on)", re.I | re.MULTILINE)
_SCOPE_ITEM = re.compile(r"(?:\{[^{}\n]*\}|[^,\n\"'])+")
_COMMENT_OR_BULLET = re.compile(r"(?<!\S)#.*|^[ \t]*- ", re.MULTILINE)
_DESCRIPTION = re.compile(r"^description:[ \t]+([^\s\"'>|].*)$(?!\n[ \t]+\S)", re.MULTILINE)
_EVERYTHING = frozenset(("*", "**", "**/*", "*.*", "**/*.*"))
_NOTHING = ("", "null", "~", "|", ">", "|-", ">-")
_PROPERTY = re.compile(r"(?:- )?([\w-]+):: (.*)\n?")
_NOTION_ID = re.compile(r" [0-9a-f]{32}$")
_HEADING = re.compile(r"^#{1,6}\s(?!\W*status\b)", re.IGNORECASE | re.MULTILINE)
_STATUS = re.compile(r"^[^\w\n]*(?:status\W{1,40}(\w+)|(super[sc]eded) by\b)", re.IGNORECASE | re.MULTILINE)
_NOT_IN_FORCE = "rejected declined withdrawn abandoned superseded deprecated obsolete proposed draft".split()


def split(text: str, *, is_rules: bool) -> tuple[dict[str, Any], str]:
    """The keys and the body, with any host's scope under `paths`. Raises `Unreadable`."""
    head, body = header.split(text)
    # Hosts read these lines as they stand, so people write `globs: **/*.ts`, which is not YAML.
    paths = [path for value in _SCOPE.findall(head) for path in _paths(value)]
    head = _DESCRIPTION.sub(lambda line: f"description: {json.dumps(line[1], ensure_ascii=False)}", head)
    try:
        keys = header.load(_SCOPE.sub("", head)) or _properties(body)
    except Unreadable:
        if not (is_rules and _SCOPE.search(head)):
            raise
        keys = {}
    if not _ALWAYS.search(head) and _EVERYTHING.isdisjoint(paths):
        keys["paths"] = paths
    return {key: value for key, value in keys.items() if value}, body


def carried(keys: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a memory's keys that its file gave."""
    return {key: value for key, value in keys.items() if key not in OWN}


def name_of(path: Path) -> str:
    """As note apps show it. Logseq writes `/` as `___` or `%2F`, and Notion adds an id."""
    return _NOTION_ID.sub("", unicodedata.normalize("NFC", unquote(path.stem).replace("___", "/")))


def status_not_in_force(keys: Mapping[str, Any], body: str) -> str:
    """Such as "rejected". Only the opening of a record counts, since further down each option may have a status."""
    opening = "\n".join(_HEADING.split(body[:4000])[:2])  # What stands above the title, and right under it.
    stated = [key_value or successor for key_value, successor in _STATUS.findall(opening)]
    stated += re.findall(r"\w+", str(keys.get("status", "")))[:1]
    stated += ["superseded"] if keys.keys() & {"superseded_by", "superseded-by", "supersededby"} else []
    words = {word.lower().replace("superceded", "superseded") for word in stated}
    return next((status for status in _NOT_IN_FORCE if status in words), "")


def _paths(value: str) -> list[str]:
    value = _COMMENT_OR_BULLET.sub("", value).strip()
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    items = (item.strip().removeprefix("./").lstrip("/") for item in _SCOPE_ITEM.findall(value))
    return [item for item in items if item not in _NOTHING]


def _properties(body: str) -> dict[str, Any]:
    """Logseq opens a page with `key:: value` lines."""
    found, position = {}, 0
    while line := _PROPERTY.match(body, position):
        found[line[1].lower()], position = re.sub(r"\[\[|\]\]", "", line[2]).strip(), line.end()
    return found
