"""The few sentences of an agent's answer that are worth telling again: the cause, and what was done about it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.learn.lines import without_closing_lines
from gitmem.text import shorten

MAX_READ_CHARS = 8000
_SHORTEST_LEAD_IN = 70  # A shorter one means nothing without the code that follows it.
_CODE_BLOCK = re.compile(r"^ *(```|~~~).*?(?:^ *\1|\Z)", re.MULTILINE | re.DOTALL)
_HEADING = re.compile(r"#{1,6} +(.*)|(?:\d+\. )?\*\*([^*]{2,40}?)(?::\*\*|\*\*:|\*\*$) *(.*)")
_BOLD = re.compile(r"(?<![`*])\*\*([^*]{1,200})\*\*")
_BULLET = re.compile(r"^(?:[-*+•]|\d+[.)]) +")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.) +(?=[^a-z])|(?<=[。！？])")
_PLACE = re.compile(r" \((?:at |around )?lines? [\d, –-]+\)")  # Line numbers are soon wrong.

# What says nothing: applause, announcements, test reports and questions back.
_EMPTY = re.compile(
    r"(?i)^\W*(?:(?:perfect|great|excellent|done|sure|ok(?:ay)?|good (?:catch|point|question|call|idea)|got it"
    r"|understood|you(?:'re| are) (?:absolutely )?(?:right|correct)|you're welcome|anytime|noted)\W*$"
    r"|here(?:'s| is| are) (?:a |the )?(?:summary|what)|api error|thanks? (?:you )?for|now I (?:understand|see)"
    r"|let me\b|now let|(?:would|do) you (?:like|want)|want me\b|all (?:done|green|set)\W*$"
    r"|(?:all |the |build )(?:\w+,? ){0,4}(?:pass|succeed))"
    r"|successfully (?:fixed|completed|implemented|resolved)(?: \w+){0,2}(?: and \w+ the \w+)?[.!]$|[?？]$"
    r"|^(?!.*(?:cause|[`:]))[ -~]{0,60}!$|^let's\b"
)
_REPORT_HEADING = re.compile(r"(?i)\b(?:test(?:s|ing)?|verif\w+|validat\w+|output|patch|files?|next steps|impact)\b")
_CAUSE_HEADING = re.compile(r"(?i)\b(?:cause|why|diagnosis)\b(?! th)")
_PROBLEM_HEADING = re.compile(r"(?i)\b(?:problem|issue|bug)\b")
_FIX_HEADING = re.compile(r"(?i)\b(?:solution|fix(?:es)?|changes?|implementation|resolution)\b(?! summary)")
_CAUSE = re.compile(
    r"(?i)\b(?:because|caus(?:e|ed|es|ing)|due to|turn(?:s|ed) out|I was wrong"
    r"|the (?:real )?(?:problem|issue|bug) (?:is|was))\b"
)
_FIX = re.compile(
    r"(?i)^(?:I(?:'ve| have)? )?(?:added|changed|modified|moved|removed|replaced|switched|updated|wrapped|made|set)\b"
    r"|^the (?:fix|solution)\b|^fixed (?:it )?by\b|\bnow (?:\w+s)\b"
)
_RETRACTION = re.compile(
    r"(?i)\b(?:I was wrong|my mistake|correction|(?:real|actual) (?:root )?cause|turn(?:s|ed) out|red herring"
    r"|misdiagnos\w+|(?:^|I |'ve |have |and )(?:reverted|(?:went|rolled|switched) back)"
    r"|(?:was|is)(?:n['’]t| not) the)\b"
    r"|lag falsch|me equivoqué|suis trompé|я ошиб|判断错|間違って"
)


class _Sentence(NamedTuple):
    text: str
    heading: str

    def tells_cause(self) -> int:
        by_heading = 3 if _CAUSE_HEADING.search(self.heading) else bool(_PROBLEM_HEADING.search(self.heading))
        return by_heading + 2 * bool(_CAUSE.search(self.text))

    def tells_fix(self) -> int:
        return 2 * bool(_FIX_HEADING.search(self.heading)) + bool(_FIX.search(self.text))


def gist(answer: str, limit: int) -> str:
    """Whole sentences in their own order. Where no cue is known, as in other languages, the first ones."""
    sentences = list(_sentences(answer[:MAX_READ_CHARS]))
    fitting = [sentence for sentence in sentences if len(sentence.text) <= limit]
    causes = sorted(filter(_Sentence.tells_cause, fitting), key=lambda sentence: -sentence.tells_cause())
    fixes = sorted(filter(_Sentence.tells_fix, fitting), key=lambda sentence: -sentence.tells_fix())
    chosen: list[_Sentence] = []
    for wanted in (causes, fixes, causes, fixes) if causes and fixes else (causes, fixes, fitting, fitting, fitting):
        left = limit - sum(len(sentence.text) + 1 for sentence in chosen)
        untold = [sentence for sentence in wanted if sentence not in chosen][: 1 if len(chosen) > 1 else 3]
        chosen += [sentence for sentence in untold if len(sentence.text) <= left][:1]
    if sentences and not chosen:
        return shorten(sentences[0].text, limit)
    return " ".join(sentence.text for sentence in sorted(chosen, key=sentences.index))


def tells_a_cause(answer: str) -> bool:
    """An answer that only says what was built says what the code shows."""
    return any(sentence.tells_cause() for sentence in _sentences(answer[:MAX_READ_CHARS]))


def retracts(answer: str) -> bool:
    """Whether it takes back an earlier one."""
    return bool(_RETRACTION.search(answer[:600]))


def _sentences(answer: str) -> Iterator[_Sentence]:
    heading, lead_in, items = "", "", list[str]()
    for line in [*map(str.strip, _CODE_BLOCK.sub("```", without_closing_lines(answer)).split("\n")), "```"]:
        if not line:
            continue
        if lead_in and _BULLET.match(line):
            items.append(_plain(line).rstrip(".:;"))
            continue
        if items or len(lead_in) >= _SHORTEST_LEAD_IN:
            yield _Sentence(_joined(lead_in, items), heading)
        lead_in, items = "", []
        if titled := _HEADING.fullmatch(line):
            heading, line = titled[1] or titled[2], titled[3] or ""
        if line.startswith(("|", "```", ">", "---")) or _is_report(heading):
            continue
        for text in _SENTENCE_END.split(_plain(line)):
            if len(text) < 8 or _EMPTY.search(text):
                continue
            if text.endswith(":"):
                lead_in = text
            else:
                yield _Sentence(text if text[-1] in ".!。！…" else f"{text}.", heading)


def _is_report(heading: str) -> bool:
    return bool(_REPORT_HEADING.search(heading)) and not _CAUSE_HEADING.search(heading)


def _joined(lead_in: str, items: list[str]) -> str:
    """A sentence that opens a list, with as much of the list as keeps it short."""
    text = f"{lead_in} {items[0]}" if items else lead_in.rstrip(":")
    for item in items[1:]:
        if len(text) + len(item) > 260:
            break
        text += f"; {item}"
    return f"{text}."


def _plain(line: str) -> str:
    return _PLACE.sub("", _BOLD.sub(r"\1", _BULLET.sub("", line))).lstrip("✅❌✓ ")
