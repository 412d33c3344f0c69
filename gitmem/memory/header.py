"""Front matter: reading it as people write it, and changing one key without disturbing the rest."""

import json
import re
import tomllib
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import frontmatter
import yaml
from frontmatter.default_handlers import YAMLHandler

from gitmem.errors import Unreadable
from gitmem.text import timestamp

MAX_HEADER_CHARS = 64 * 1024
MAX_NESTING = 16

# Every scalar stays a string: YAML's own guesses turn `no` into False and `12:30` into 750.
_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_OPENING = re.compile(r"\s*^-{3,}[ \t]*\n", re.MULTILINE)
_CLOSING = re.compile(r"^(?:-{3,}|\.{3})[ \t]*(?:\n|\Z)", re.MULTILINE)
_TOML = re.compile(rf"\+\+\+[ \t]*\n(.{{0,{MAX_HEADER_CHARS}}}?)^\+\+\+[ \t]*(?:\n|\Z)", re.MULTILINE | re.DOTALL)
# A title without quotes, all on one line. It is read as it was typed, although `Re: x` is not YAML.
_TITLE_LINE = re.compile(r"^title[ \t]*:[ \t]+([^\s\"'>|].*)$(?!\n[ \t]+\S)", re.MULTILINE | re.IGNORECASE)
_REMARK = re.compile(r"(?<![ \t])[ \t]++#[^\n\"']*+\n\Z")
# What every YAML reader takes for text without quotes: inside brackets, and as a key's whole value.
_PLAIN = re.compile(r"[^\W\d][\w ./@+()'-]*(?<! )|(?=.*[g-z/-].*[a-z/-])\w[\w./-]*")
_PLAIN_SENTENCE = re.compile(r"[^\W\d](?:[^\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff:#]|:(?=\S))*(?<!\s)")
_YAML_WORDS = frozenset(("y", "n", "yes", "no", "on", "off", "true", "false", "null"))
_NEEDS_ESCAPE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Parts(NamedTuple):
    header: str
    body: str


class Handler(YAMLHandler):
    """python-frontmatter's YAML handler, made to keep every value as it was written and to name what is wrong."""

    def detect(self, text: str) -> bool:
        return bool(_OPENING.match(text) or _TOML.match(text))

    def split(self, text: str) -> Parts:
        """The text between the `---` lines, and the untouched text after them."""
        opening = _OPENING.match(text)
        if not opening:
            return _split_toml(text)
        closing = _CLOSING.search(text, opening.end())
        if not closing:
            raise Unreadable("the front matter is never closed; add a `---` line after it")
        if closing.start() - opening.end() > MAX_HEADER_CHARS:
            raise Unreadable(f"the front matter is longer than {MAX_HEADER_CHARS:,} characters; move text to the body")
        return Parts(text[opening.end() : closing.start()], text[closing.end() :])

    def load(self, fm: str, **kwargs: object) -> dict[str, Any]:
        """The header's keys, in lower case."""
        header = _TITLE_LINE.sub(lambda line: f"title: {_quoted(line[1].rstrip())}", fm)
        try:
            _check_shape(header)
            fields = super().load(header, Loader=_LOADER) or {}
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            problem = getattr(error, "problem", None) or "it holds a control character"
            line = mark.line + 2 if mark else 1
            raise Unreadable(f"the front matter is not valid YAML ({problem}); correct that line", line) from None
        if not isinstance(fields, dict):
            raise Unreadable("the front matter must be `key: value` lines; correct it or remove the `---` lines", 2)
        return {str(key).lower(): value for key, value in fields.items()}

    def export(self, metadata: Mapping[str, Any], **kwargs: object) -> str:
        """One line a key. Empty values are left out."""
        return "".join(f"{_flow(key)}: {_value(value)}\n" for key, value in metadata.items() if not is_empty(value))


_HANDLER = Handler()
split, load, dump = _HANDLER.split, _HANDLER.load, _HANDLER.export


def read(text: str) -> tuple[dict[str, Any], str]:
    """The keys and the body."""
    if not _HANDLER.detect(text):
        return {}, text
    fields, _ = frontmatter.parse(text, handler=_HANDLER)
    return fields, split(text).body  # The library's own body has lost the indentation of its first line.


def join(header: str, body: str) -> str:
    return f"---\n{header}---\n{body}" if header or _HANDLER.detect(body) else body


def change(header: str, fields: Mapping[str, Any]) -> str:
    """Set keys, or remove those whose value is empty, keeping comments, order and every other key's spelling."""
    before, wanted = load(header), load(dump(fields))
    for key, value in fields.items():
        if before.get(key) != wanted.get(key):
            header = _splice(header, key, dump({key: value}))
    expected = {key: value for key, value in before.items() if key not in fields} | wanted
    if load(header) != expected:
        raise Unreadable("the front matter is laid out in a way gitmem cannot edit; put one key on each line", 2)
    return header


def _split_toml(text: str) -> Parts:
    """Hugo and Zola write TOML between `+++` lines. It is read as the same keys in YAML."""
    found = _TOML.match(text)
    try:
        return Parts(dump(tomllib.loads(found[1])), text[found.end() :]) if found else Parts("", text)
    except (ValueError, RecursionError):
        return Parts("", text)


def _splice(header: str, key: str, line: str) -> str:
    # A value runs on through indented lines and list items.
    entry = rf"^[\"']?{re.escape(key)}[\"']?[ \t]*:.*\n(?:(?:[ \t]*\n|#.*\n)*(?:[ \t]+[^\s#]|- |[\]}}]).*\n)*"
    found = list(re.finditer(entry, header, re.MULTILINE | re.IGNORECASE))
    if not found:
        return header + line
    for match in reversed(found):
        remark = _REMARK.search(match[0]) if line and key != "title" else None
        header = header[: match.start()] + (line[:-1] + remark[0] if remark else line) + header[match.end() :]
        line = ""
    return header


def _check_shape(header: str) -> None:
    if "*" not in header and sum(map(header.count, ("[", "{", "- ", "? ", "\n "))) < MAX_NESTING:
        return
    depth = 0
    for event in yaml.parse(header, Loader=_LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if isinstance(event, yaml.AliasEvent):
            raise Unreadable("the front matter uses a YAML alias; quote the value that starts with `*`", 2)
        if depth > MAX_NESTING:
            raise Unreadable(f"the front matter nests more than {MAX_NESTING} levels; flatten it", 2)


def is_empty(value: Any) -> bool:
    return value is None or value is False or (isinstance(value, str | list | tuple | dict) and not value)


def _value(value: Any) -> str:
    if isinstance(value, str) and _PLAIN_SENTENCE.fullmatch(value) and value.lower() not in _YAML_WORDS:
        return value
    return _flow(value)


def _flow(value: Any) -> str:
    match value:
        case str():
            return value if _PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS else _quoted(value)
        case datetime():
            return timestamp(value.timestamp())
        case list() | tuple():
            return f"[{', '.join(map(_flow, value))}]"
        case Mapping():
            return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
        case _:
            return json.dumps(value, default=str)


def _quoted(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda char: f"\\u{ord(char[0]):04x}", json.dumps(text, ensure_ascii=False))
