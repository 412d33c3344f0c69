"""Finding the lines that close an answer, such as `Remembered (rule): Use logging, never print.`"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from gitmem.memory.echo import without_echo

# An agent that answers in another language sometimes translates the label too.
_RULE = """rule rules replaces preference convention decision fact
    regel règle regla regra regola правило ルール 规则 규칙"""
_FINDING = """finding findings insight lesson trap erkenntnis befund constat hallazgo descoberta scoperta
    находка 発見 发现 발견"""
_REMEMBERED = "remembered|gemerkt|mémorisé|retenu|recordado|lembrado|ricordato|запомнено|已记住|記憶|기억됨"
_TYPES = dict.fromkeys(_RULE.split(), "preference") | dict.fromkeys(_FINDING.split(), "insight")

_LINE = re.compile(
    rf"""(?ix) (?:\d{{1,2}}[.)]\ +)? [^\w`"'“”„«「>|<(\[]{{0,12}}? (?P<opening>[*_`]{{0,3}}) (?:{_REMEMBERED})"""
    r"""[*_]{0,3} \s?[(\[（] [*_]{0,2} (?:(?:project|user|new)\ )? (?P<kind>[^\W_]{1,20})
    (?P<details>[^()（）\n]{0,200}? (?:\)\ \(replaces[^()\n]{1,200})?) [)\]）]
    (?P<closing>[*_`]{0,3}\s?[:：—–-][*_`]{0,3}?(?=\s|$) | [*_`]{0,3}\s?[:：](?:\*\*)?) (?P<text>.*)"""
)
# Two lines that a model ran together, as Markdown shows them anyway.
_SECOND_LINE = re.compile(r"(?:(?<=[.。]) +| *<br ?/?>)(?=\**Remembered \((?:rule|finding))")
_TRAILING_REPLACES = re.compile(r" \(([Rr]eplaces [`\[]?[a-z2-9]{6}[`\]]?)\)(?=\.?$)")
_FENCE = re.compile(r"\s*(?:[-*+] |\d+[.)] )?(`{3,}(?=[^`]*$)|~{3,})")
_QUOTING = re.compile(r'(?ms)^<!--.*?(?:-->|\Z)|^<(pre|code|blockquote)\b.*?(?:</\1>|\Z)|^""".*?"""')
_INTRODUCES_QUOTE = re.compile(
    r"(?i)\b(?:says?|said|reads?|contains?|wrote|prints?|printed|example|like this|looks? like)\b[^.:]{0,40}:\W*$"
)
_REPLACES = re.compile(r"(?i)\b(?:replac(?:es|ing)|supersedes|ersetzt|remplace|reemplaza|substitui|заменяет)\b(.*)")
_NOTHING = re.compile(
    r"""(?ix) \W* (?: (?:none|nothing|n/a|no(?:\ new)?\ (?:rules?|findings?))
        (?:\ (?:new|to\ \w+|worth\ \w+|(?:for\ |in\ )?this\ (?:turn|time)|here|lasting))*
        (?:\ ?[—–(;].*|\ -\ .*)? )? \W*
    | <[^>]*>"""
)
_BULLET = re.compile(r"\s*[-*+•] +")


class Line(NamedTuple):
    text: str
    type: str  # `preference` for a rule, `insight` for a finding
    replaces: tuple[str, ...] = ()  # ids, or their suffixes


def find(answer: str) -> list[Line]:
    """Those in the agent's own voice: not in code, a quotation or what gitmem told it."""
    if not re.search(_REMEMBERED, answer.lower()):
        return []
    rows = [part for row in _own_rows(answer) for part in (_SECOND_LINE.split(row) if _LINE.match(row) else [row])]
    found = []
    for at, row in enumerate(rows):
        if (match := _LINE.fullmatch(row)) and match["kind"].lower() in _TYPES:
            found += [
                _line(match, text) for text in _texts(match, rows[at + 1 : at + 4]) if not _NOTHING.fullmatch(text)
            ]
    return list(dict.fromkeys(found))


def without_closing_lines(answer: str) -> str:
    """For retelling an answer: its lines became memories, which may have been corrected since."""
    return "\n".join(row for row in answer.split("\n") if not _LINE.match(row.strip()))


def _line(match: re.Match[str], text: str) -> Line:
    named = _REPLACES.search(" ".join([match["kind"], match["details"], *_TRAILING_REPLACES.findall(text)]))
    ids = [id for id in re.findall(r"[^\W_][\w:-]*", named[1]) if id not in ("and", "ID", "id")] if named else []
    return Line(_TRAILING_REPLACES.sub("", text), _TYPES[match["kind"].lower()], tuple(ids))


def _own_rows(answer: str) -> Iterator[str]:
    """The answer row by row, with an empty one for each that is code or quoted."""
    fence, quoting, introduced = "", False, False
    for row in _QUOTING.sub("", without_echo(answer)).splitlines():
        mark = _FENCE.match(row)
        if fence:
            if mark and mark[1].startswith(fence) and not row[mark.end() :].strip():
                fence = ""
        elif mark:
            fence, quoting, introduced = mark[1], False, False
        elif not row.strip():
            quoting = False
        elif quoting or introduced or row.lstrip().startswith(">"):
            quoting, introduced = True, False  # As in Markdown, a quotation runs on to the next empty row.
        else:
            introduced = bool(_INTRODUCES_QUOTE.search(row[-200:]))
            yield "" if row.startswith(("    ", "\t")) else row.strip()
            continue
        yield ""


def _texts(match: re.Match[str], following: list[str]) -> list[str]:
    """What the label introduces: the rest of its row, or else the rows below it."""
    text, opening = match["text"].removesuffix("\\").strip(), match["opening"]
    if opening and opening[0] not in match[0][match.end("opening") : match.start("text")]:
        if "`" in opening:
            return []  # The whole line is code.
        text = re.sub(rf"{re.escape(opening[::-1])}(?=\.?$)", "", text)
    below = list(takewhile(lambda row: row and not _LINE.fullmatch(row), following))
    if not text:
        return [_BULLET.sub("", row, count=1) for row in takewhile(_BULLET.match, below)] or below[:1]
    is_wrapped = below and below[0][0].islower() and not text.endswith((".", "!", "?"))
    return [f"{text} {below[0]}" if is_wrapped else text]
