"""A memory file's bytes to a `Memory`, and back."""

import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gitmem.errors import GitmemError, Unreadable
from gitmem.memory import header
from gitmem.memory.key import Key
from gitmem.memory.model import DEFAULT_IMPORTANCE, PERSONAL, Memory, blob_id, moment
from gitmem.text import clean, one_line

MAX_FILE_BYTES = 4 * 1024 * 1024

_FENCE = re.compile(r"^ {0,3}(```|~~~)")
_TITLE_LINES = 8
_TITLE_MARK = re.compile(r"^(?:#{1,6}|title::)\s+")  # a heading, or Logseq's property
_NOTION_ID = re.compile(r" [0-9a-f]{32}$")
_SEPARATOR = re.compile(r"[,;](?![^{}]{0,200}\})")  # but not the comma in `*.{ts,tsx}`
_TRUE, _FALSE = ("true", "yes", "on", "y", "1"), ("false", "no", "off", "n", "0")
_LEVELS = {"low": 0.25, "medium": 0.5, "high": 0.8}
_NULL = ("", "~", "null", "Null", "NULL")


def parse(data: bytes, key: str, *, root: Path = Path(), store: str = PERSONAL, modified: float = 0) -> Memory:
    """Read the file at `key`, `memories/<repo>/<type>/<id>.md`. `modified` dates a file that has no `created`."""
    text = decode(data)
    _refuse_conflict_markers(text)
    fields, body = _read(text)
    if store != PERSONAL:  # Only the user may have gitmem refuse a tool call, and never a team.
        fields.pop("enforce", None)
    repo, type, id = Key.of(key)
    content = tidy(body)
    if not fields.get("title") and "source" not in fields:  # gitmem's own files have a source.
        fields["title"] = _name_of_note(id, content)
    try:
        return Memory(
            id=id,
            repo=repo,
            type=type,
            path=root / key,
            store=store,
            content=content,
            revision=blob_id(data),
            **typed({"created": moment(modified)} | fields, content, fallback_title=id),
        )
    except BadValue as error:
        line = re.search(rf"^{error.key}\s*:", text, re.MULTILINE | re.IGNORECASE)
        raise Unreadable(str(error), text.count("\n", 0, line.start() if line else 0) + 1) from None


def render(memory: Memory) -> bytes:
    fields = {
        # A title that only repeats the first line would go stale when someone corrects that line.
        "title": "" if memory.title == title_of(memory.content) else memory.title,
        "tags": memory.tags,
        "importance": None if memory.importance == DEFAULT_IMPORTANCE else memory.importance,
        "pinned": memory.pinned,
        "created": memory.created,
        "expires": memory.expires,
        "source": memory.source,
        "session": memory.session,
        "author": memory.author,
        "files": memory.files,
        "supersedes": memory.supersedes,
    }
    extra = {key: value for key, value in memory.extra.items() if key not in fields}
    extra |= {flag: True for flag in ("disputed", "enforce") if flag in extra}
    head = header.dump(fields | extra)
    data = header.join(head, memory.content + "\n").encode()
    # Past either limit it could not be read back.
    if len(head) > header.MAX_HEADER_CHARS:
        raise GitmemError(f"A memory's front matter holds at most {header.MAX_HEADER_CHARS:,} characters; give less.")
    if len(data) > MAX_FILE_BYTES:
        raise GitmemError(f"A memory's file holds at most {MAX_FILE_BYTES >> 20} MB; split this one.")
    return data


def amend(data: bytes, fields: Mapping[str, Any], content: str | None = None) -> bytes:
    """The same file with some keys set (or removed, if empty) and perhaps a new body."""
    head, body = header.split(decode(data))
    return header.join(header.change(head, fields), body if content is None else tidy(content) + "\n").encode()


def take_front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The keys at the top of a text that someone gave, and the rest. Lines that only look like them stay text."""
    with suppress(Unreadable):
        fields, body = _read(text.removeprefix("\ufeff"))
        if fields and body.strip():
            return fields, body
    return {}, text


def check_size(size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise Unreadable(f"it is larger than {MAX_FILE_BYTES >> 20} MB; split it into smaller memories")


def decode(data: bytes) -> str:
    check_size(len(data))
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Unreadable("it is not UTF-8 text; save it as UTF-8", data.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:
        raise Unreadable("it holds NUL bytes, as UTF-16 does; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def tidy(content: str) -> str:
    """Without blank lines around it; the first line keeps its indentation."""
    content = clean(content).rstrip()
    return content[content.rfind("\n", 0, len(content) - len(content.lstrip())) + 1 :]


def title_of(content: str) -> str:
    """The first line that says something."""
    lines = content.lstrip().split("\n", _TITLE_LINES)[:_TITLE_LINES]
    first = next((line for line in lines if line.strip(" \t-+*_=") and not _FENCE.match(line)), lines[0])
    return one_line(_TITLE_MARK.sub("", first), 80)


def _name_of_note(name: str, content: str) -> str:
    """Note apps know a note by its file's name, such as `Cache rules.md`, unless it opens with a title."""
    is_chosen = " " in name or (name[:1].isupper() and name[1:2].islower())
    if not is_chosen or _TITLE_MARK.match(content):
        return ""
    return _NOTION_ID.sub("", unicodedata.normalize("NFC", name))


def _read(text: str) -> tuple[dict[str, Any], str]:
    fields, body = header.read(text)
    return {name: value for name, value in fields.items() if value not in _NULL or name == "title"}, body


def fence_markers(content: str) -> str:
    """Indent conflict markers that a text merely quotes, so that its file does not look half merged."""
    return re.sub(r"^(?=(?:<{7}|>{7}) )", " ", content, flags=re.MULTILINE) if _conflict_line(content) else content


class BadValue(ValueError):
    def __init__(self, key: str, expected: str) -> None:
        super().__init__(f"`{key}` must be {expected}")
        self.key = key


def typed(fields: Mapping[str, Any], content: str, fallback_title: str = "") -> dict[str, Any]:
    """`Memory` arguments from loosely typed keys, whether front matter or JSON gave them."""
    rest = dict(fields)
    return {
        "title": one_line(_text(rest, "title"), 200) or title_of(content) or fallback_title,
        "tags": tuple(dict.fromkeys(filter(None, (tag.lstrip("# ") for tag in _list(rest, "tags"))))),
        "importance": _importance(rest.pop("importance", None)),
        "pinned": _flag(rest, "pinned"),
        "created": parse_time(rest.pop("created"), "created"),
        "expires": parse_time(expires, "expires") if (expires := rest.pop("expires", None)) else None,
        "source": one_line(_text(rest, "source"), 500),
        "session": one_line(_text(rest, "session"), 200),
        "author": one_line(_text(rest, "author"), 200),
        "files": _list(rest, "files"),
        "supersedes": _list(rest, "supersedes"),
        "extra": _extra(rest),
    }


def _extra(fields: dict[str, Any]) -> dict[str, Any]:
    """`commands` and `enforce` once were anyone's keys, so a value that means nothing here is no error."""
    if _flag(fields, "disputed"):
        fields["disputed"] = "true"
    if str(fields.pop("enforce", "")).lower() in _TRUE:
        fields["enforce"] = "true"
    with suppress(BadValue):
        if commands := _list(fields, "commands"):
            fields["commands"] = list(commands)
    return fields


def parse_time(value: Any, key: str) -> datetime:
    try:
        spelled = re.sub(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)\b", _iso_date, str(value).strip().removesuffix(" UTC"))
        when = value if isinstance(value, datetime) else datetime.fromisoformat(spelled)
        return (when if when.tzinfo else when.replace(tzinfo=UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise BadValue(key, "a date such as 2027-01-02 or 2027-01-02T14:30:00Z") from None


def _iso_date(date: re.Match[str]) -> str:
    return f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}"


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.pop(key, None)
    if isinstance(value, list | dict):
        raise BadValue(key, "text; put it in quotes")
    return "" if value is None or (key != "title" and str(value).strip() in _NULL) else str(value)


def _list(fields: dict[str, Any], key: str) -> tuple[str, ...]:
    value = fields.pop(key, None) or []
    if isinstance(value, str):
        value = _SEPARATOR.split(value)
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, list | dict) for item in items):
        raise BadValue(key, "a list of words, such as [a, b]")
    return tuple(filter(None, (one_line(str(item), 500) for item in items)))


def _flag(fields: dict[str, Any], key: str) -> bool:
    value = str(fields.pop(key, None) or "no").lower()
    if value not in _TRUE + _FALSE:
        raise BadValue(key, "true or false")
    return value in _TRUE


def _importance(value: Any) -> float:
    if value is None or value == "":
        return DEFAULT_IMPORTANCE
    try:
        number = _LEVELS.get(str(value).lower()) or float(str(value).replace(",", "."))
    except ValueError:
        number = -1
    if not 0 <= number <= 1:
        raise BadValue("importance", "a number from 0 to 1")
    return number


def _refuse_conflict_markers(text: str) -> None:
    if line := _conflict_line(text):
        raise Unreadable("it holds git conflict markers; keep the text you want and delete the markers", line)


def _conflict_line(text: str) -> int:
    if "<<<<<<< " not in text or "\n>>>>>>> " not in text:
        return 0
    fenced = False
    for number, line in enumerate(text.split("\n"), 1):
        fenced ^= bool(_FENCE.match(line))
        if not fenced and line.startswith("<<<<<<< "):
            return number
    return 0
