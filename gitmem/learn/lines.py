"""Finding the lines that close an answer, such as `Remembered (rule): Use logging, never print.`"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.memory.echo import without_echo

# An agent that answers in another language sometimes translates the label too.
_RULE = "rule preference convention decision fact regel règle regla regra regola правило ルール 规则 규칙"
_FINDING = "finding insight lesson erkenntnis befund constat hallazgo descoberta scoperta находка 発見 发现 발견"
_TYPES = dict.fromkeys(_RULE.split(), "preference") | dict.fromkeys(_FINDING.split(), "insight")

_LINE = re.compile(
    r"""(?ix) (?:\d{1,2}[.)]\ +)? [^\w`"'“”„«「>|<(\[]{0,12}? (?P<opening>[*_`]{0,3}) remembered [*_]{0,3}
    \ ?[(\[（] [*_]{0,2} (?P<kind>[^\W_]{1,20}) (?P<details>[^()（）\n]{0,200}?) [)\]）]
    (?P<closing>[*_`]{0,3}\ ?[:：—–-][*_`]{0,3}?(?=\s|$) | [*_`]{0,3}\ ?[:：](?:\*\*)?) (?P<text>.*)"""
)
_FENCE = re.compile(r"\s*(?:[-*+] |\d+[.)] )?(`{3,}(?=[^`]*$)|~{3,})")
_QUOTING = re.compile(r'(?ms)^<!--.*?(?:-->|\Z)|^<(pre|code|blockquote)\b.*?(?:</\1>|\Z)|^""".*?"""')
_INTRODUCES_QUOTE = re.compile(
    r"(?i)\b(?:says?|said|reads?|contains?|wrote|prints?|printed|example|like this|looks? like)\b[^.:]{0,40}:\W*$"
)
_REPLACES = re.compile(r"(?i)\b(?:replac(?:es|ing)|supersedes)\b(.*)")
_NOTHING = re.compile(r"(?i)\W*(?:none|nothing(?: new| to \w+)?(?: this turn)?|n/a)?\W*|<[^>]*>")
_BULLET = re.compile(r"\s*[-*+•] +")


class Line(NamedTuple):
    text: str
    type: str  # `preference` for a rule, `insight` for a finding
    replaces: tuple[str, ...] = ()  # ids, or their suffixes


def find(answer: str) -> list[Line]:
    """Those in the agent's own voice: not in code, a quotation or what gitmem told it."""
    if "remembered" not in answer.lower():
        return []
    rows = list(_own_rows(answer))
    found = []
    for row, following in zip(rows, [*rows[1:], ""], strict=False):
        match = _LINE.fullmatch(row)
        if match and match["kind"].lower() in _TYPES and (text := _text(match, following)):
            named = _REPLACES.search(match["details"])
            ids = (
                [id for id in re.findall(r"[^\W_][\w:-]*", named[1]) if id not in ("and", "ID", "id")] if named else []
            )
            found.append(Line(text, _TYPES[match["kind"].lower()], tuple(ids)))
    return list(dict.fromkeys(found))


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


def _text(match: re.Match[str], following: str) -> str:
    text, opening = match["text"].strip(), match["opening"]
    if opening and opening[0] not in match[0][match.end("opening") : match.start("text")]:
        if "`" in opening:
            return ""  # The whole line is code.
        text = re.sub(rf"{re.escape(opening[::-1])}(?=\.?$)", "", text)
    wrapped = following.strip()[:1].islower() and not text.endswith((".", "!", "?"))
    if (wrapped or not text) and not _LINE.fullmatch(following):
        text = f"{text} {_BULLET.sub('', following, count=1) if not text else following.strip()}".strip()
    return "" if _NOTHING.fullmatch(text) else text
