"""Turning memories into HTML. Whatever a memory holds stays text: no tags, no images, and links only to the web."""

import re
import time
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from gitmem.memory import record
from gitmem.memory.cautions import cautions as told_to_agents
from gitmem.memory.markdown import title_of
from gitmem.memory.model import TYPES, Memory
from gitmem.search.excerpt import marks
from gitmem.text import age, clean, count, one_line, timestamp

# This preset escapes HTML. A link definition would be read by agents and shown to nobody, so it stays text too.
_MARKDOWN = MarkdownIt("js-default", {"breaks": True, "maxNesting": 20}).disable("reference")
MAX_MARKDOWN_CHARS = 100_000
_WEB_LINK = re.compile(r"(https?://|mailto:)", re.IGNORECASE)
_CODE = re.compile(r"`([^`\n]+)(?:`|(?=…$))")  # A cut may have taken the closing mark.
_DECORATION = re.compile(r"```\w*|(?<!\S)\*\*(?=\w)|(?<=[\w:.])\*\*(?!\w)")
_LONGEST_HEADLINE = 140
_LINE_KINDS = {"+": "added", "-": "removed", "@": "gap"}


@lru_cache(maxsize=1024)  # A live session's page is made again at every tool call.
def markdown(text: str) -> Markup:
    if len(text) > MAX_MARKDOWN_CHARS:
        return Markup('<pre class="long">{}</pre>').format(clean(text))
    tokens = _MARKDOWN.parse(clean(text))
    for token in tokens:
        if token.type.startswith("heading_"):  # The page has the first two levels.
            token.tag = f"h{min(int(token.tag[1]) + 2, 6)}"
        if style := token.attrs.pop("style", None):  # A table's alignment, which the content policy would block.
            token.attrs["class"] = str(style).removeprefix("text-align:")
        token.children = token.children and [_inert(child) for child in token.children]
    return Markup(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}))


def _inert(token: Token) -> Token:
    if token.type == "image":
        return Token("code_inline", "code", 0, content=f"image: {token.content} {token.attrs['src']}")
    if token.type == "link_open":
        outward = {"target": "_blank", "rel": "noreferrer noopener"}
        token.attrs = token.attrs | outward if _WEB_LINK.match(str(token.attrs["href"])) else {}
    return token


def marked(text: str, terms: Collection[str] = ()) -> Markup:
    """One line, with the words that matched highlighted and `code` set as code."""
    pieces, at = [], 0
    for start, end in marks(text, terms) if terms else ():
        pieces.append(f"{escape(text[at:start])}<mark>{escape(text[start:end])}</mark>")
        at = end
    return Markup(_CODE.sub(r"<code>\1</code>", "".join(pieces) + str(escape(text[at:]))))


def headline_and_rest(memory: Memory) -> tuple[str, str]:
    """Most titles are the first line of the text, perhaps cut short, which need not be read twice."""
    first, _, rest = memory.content.partition("\n")
    if title_of(first) == memory.title and len(first) <= _LONGEST_HEADLINE:
        return one_line(first.lstrip("# "), _LONGEST_HEADLINE), rest
    return memory.title, memory.content


def cautions(memory: Memory, freshness: str | None = None) -> list[str]:
    """Those that an agent is given, and one that it never needs."""
    expired = memory.expires and memory.expires.timestamp() < time.time()
    return told_to_agents(memory, freshness) + ["expired"] * bool(expired)


def preview(text: str, limit: int) -> str:
    return one_line(_DECORATION.sub("", text[: limit * 2]), limit)


def diff_lines(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The kind and text of each line of a unified diff, less its two headers and first hunk marker."""
    for line in list(lines)[3:]:
        kind = _LINE_KINDS.get(line[:1], "same")
        yield kind, "" if kind == "gap" else line[1:]


def when(moment: float | datetime) -> Markup:
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    exactly = timestamp(seconds)
    return Markup(f'<time datetime="{exactly}" title="{exactly}">{age(seconds)}</time>')


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(markdown=markdown, marked=marked, when=when, counted=count, preview=preview)
TEMPLATES.globals.update(TYPES=TYPES, cautions=cautions, turns=record.turns, headline_and_rest=headline_and_rest)
