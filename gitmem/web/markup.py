"""Turning memories into HTML. Whatever a memory holds stays text: no tags, no images, and links only to the web."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from itertools import dropwhile, islice, takewhile
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, link
from markdown_it.token import Token
from markupsafe import Markup, escape

from gitmem.api.indexing import marks
from gitmem.memory.cautions import cautions as told_to_agents
from gitmem.memory.markdown import title_of
from gitmem.memory.mentions import listed
from gitmem.memory.model import PERSONAL, TYPES, Memory
from gitmem.redact import redact
from gitmem.text import age, clean, count, one_line, timestamp


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other stays text, as `handlers[name](event)` must."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


# This preset escapes HTML. A link definition would be read by agents and shown to nobody, so it stays text too.
_MARKDOWN = _Markdown("js-default", {"breaks": True, "maxNesting": 20}).disable(["reference", "entity"])
_BLOCKS = _Markdown("js-default", {"maxNesting": 20}).disable("reference")
_BLOCKS.core.ruler.enableOnly(["normalize", "block"])  # A list needs the inside of only each memory's first block.
MAX_MARKDOWN_CHARS = 100_000
_CODE = re.compile(r"`([^`\n]+)(?:`|(?=…$))")  # A cut may have taken the closing mark.
_DECORATION = re.compile(r"```\w*|(?<!\S)\*\*(?=\w)|(?<=[\w:.])\*\*(?!\w)")
_LONGEST_HEADLINE = 140
_OPENING_CHARS = 1000
_LINE_KINDS = {"+": "added", "-": "removed", "@": "gap"}
# Far more often part of a name, a glob or a path than emphasis or an escape: `__init__.py`, `src/*.py`, `\d\.`.
_LITERAL = re.compile(r"_+|(?<=/)\*+|\*++(?=/|\.\w)|(?<=[a-zA-Z0-9])\*+(?=[a-zA-Z0-9])|\\[^\sa-zA-Z]?")
_CITATION = re.compile(r"\[\[([^\[\]\n]{1,400})\]\]")
_NO_ADDRESS = re.compile(r"\]\(\s*\)\Z")
Resolver = Callable[[str], str]  # from what stands in `[[…]]` to an address; empty if it names no memory


def _literal(state: StateInline, silent: bool) -> bool:
    if found := _LITERAL.match(state.src, state.pos, state.posMax):
        state.pending += "" if silent else found[0]
        state.pos = found.end()
    return bool(found)


def _citation(state: StateInline, silent: bool) -> bool:
    resolve, found = state.env.get("resolve"), _CITATION.match(state.src, state.pos, state.posMax)
    if silent or state.linkLevel or not (resolve and found and (address := resolve(found[1]))):
        return False
    state.push("citation_open", "a", 1).attrs = {"href": address, "title": found[1]}
    state.push("text", "", 0).content = found[1].rpartition("|")[2]
    state.push("citation_close", "a", -1)
    state.pos = found.end()
    return True


def _link(state: StateInline, silent: bool) -> bool:
    """`validateLink` is not asked about an empty address, as in `handlers[name]()`."""
    start = state.pos
    is_link = link(state, True) and not _NO_ADDRESS.search(state.src, start, state.pos)
    state.pos = start
    return is_link and link(state, silent)


_MARKDOWN.inline.ruler.at("link", _link)
_MARKDOWN.inline.ruler.before("escape", "literal", _literal)
_MARKDOWN.inline.ruler.before("link", "citation", _citation)


def markdown(text: str, resolve: Resolver | None = None) -> Markup:
    if len(text) > MAX_MARKDOWN_CHARS:
        return Markup('<pre class="long">{}</pre>').format(clean(text))
    tokens = _MARKDOWN.parse(clean(text), {"resolve": resolve})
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
        token.attrs |= {"target": "_blank", "rel": "noreferrer noopener"}
    return token


def marked(text: str, terms: Collection[str] = ()) -> Markup:
    """One line, with the words that matched highlighted and `code` set as code."""
    pieces, at = [], 0
    for start, end in marks(text, terms) if terms else ():
        pieces.append(f"{escape(text[at:start])}<mark>{escape(text[start:end])}</mark>")
        at = end
    return Markup(_CODE.sub(r"<code>\1</code>", "".join(pieces) + str(escape(text[at:]))))


def headline_and_rest(memory: Memory) -> tuple[str, str]:
    """Most titles are the text's first line, which need not be read twice. It is cut only if that loses nothing."""
    if memory.title != title_of(memory.content):
        return memory.title, memory.content
    first, _, rest = memory.content.partition("\n")
    tokens = _BLOCKS.parse(clean(memory.content[:_OPENING_CHARS]))
    blocks = [token for token in tokens if token.map and token.content.strip()]
    if not blocks:
        return memory.title, memory.content
    headline = " · ".join(_first_line(token) for token in blocks if token.map == blocks[0].map)
    is_sentence = tokens[0].type == "paragraph_open" or tokens[0].markup.startswith("#")
    is_whole = headline == first.lstrip("# ").rstrip() and "[[" not in first and len(first) <= _LONGEST_HEADLINE
    headline = one_line(_without_brackets(headline), _LONGEST_HEADLINE) or memory.title
    return headline, rest if is_sentence and is_whole else memory.content


def _first_line(block: Token) -> str:
    """Without links and emphasis."""
    if block.type != "inline":
        return block.content.strip().partition("\n")[0]
    pieces = _MARKDOWN.parseInline(block.content)[0].children or []
    line = takewhile(lambda token: not token.type.endswith("break"), pieces)
    return "".join(f"`{token.content}`" if token.type == "code_inline" else token.content for token in line)


def _without_brackets(text: str) -> str:
    """A shell's `[[ -f x ]]` has spaces inside, and a link has none."""
    return _CITATION.sub(lambda found: found[0] if found[1][0] == " " else found[1].rpartition("|")[2], text)


def cautions(memory: Memory, freshness: str | None = None) -> list[str]:
    """Those that an agent is given, and one that it never needs."""
    return told_to_agents(memory, freshness) + (["expired"] if has_expired(memory) else [])


def has_expired(memory: Memory) -> bool:
    return bool(memory.expires and memory.expires.timestamp() < time.time())


def preview(text: str, limit: int) -> str:
    return one_line(_without_brackets(_DECORATION.sub("", text[: limit * 2])), limit)


def as_told(text: str) -> str:
    """An injected note, less the marks that keep its later lines inside its list item."""
    return re.sub(r"\n  > ?", "\n", text)


def gist(text: str) -> str:
    """An injected note, less its id and label."""
    return preview(re.sub(r"^(\[\S+\] )?(\([^()\n]*\) )?", "", as_told(text)), 200)


def diff_lines(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The kind and text of each line of a unified diff, less its headers and first hunk marker."""
    for line in islice(dropwhile(lambda line: not line.startswith("@@"), lines), 1, None):
        kind = _LINE_KINDS.get(line[:1], "same")
        yield kind, "" if kind == "gap" else line[1:]


def when(moment: float | datetime) -> Markup:
    seconds = moment.timestamp() if isinstance(moment, datetime) else moment
    exactly = timestamp(seconds)
    return Markup(f'<time datetime="{exactly}" title="{exactly}">{age(seconds)}</time>')


def day(seconds: float) -> str:
    """Here, as the date filters take it."""
    return time.strftime("%Y-%m-%d", time.localtime(seconds))


TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(markdown=markdown, marked=marked, preview=preview, diff_lines=diff_lines, redact=redact)
TEMPLATES.filters.update(when=when, day=day, counted=count, listed=listed, as_told=as_told, gist=gist)
TEMPLATES.globals.update(TYPES=TYPES, PERSONAL=PERSONAL, cautions=cautions, headline_and_rest=headline_and_rest)
