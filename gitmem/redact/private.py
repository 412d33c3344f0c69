"""What the user marks with `<private>`."""

import re

from gitmem.redact.patterns import PRIVATE, Span, compiled

_TAG = r"""(?i)<\s{0,4}(?P<closes>[/\\]\s{0,4})?private(?:\s{1,4}[\w-]{1,30}=[^<>\n]{1,100})?\s{0,4}/?>"""


def marked(text: str, at: int) -> Span | None:
    """A tag that is nearly right hides its text too, and one that is never closed hides all the rest."""
    start = text.rfind("<", max(at - 10, 0), at)
    opening = compiled(_TAG).match(text, start) if start >= 0 else None
    if not opening or opening["closes"] or text[start - 1 : start] == text[opening.end() : opening.end() + 1] == "`":
        return None
    depth = 0
    for tag in compiled(_TAG).finditer(text, start):
        depth += -1 if tag["closes"] else 1
        if not depth:
            return start, tag.end()
    return start, len(text)


def pieces(marked_text: str) -> list[str]:
    """What could recur of it: its lines, and its words that are no plain words."""
    lines = [line.strip() for line in compiled(_TAG).sub("\n", marked_text).splitlines()]
    words = [word.strip(".!?") for line in lines for word in re.split(r"[\s=:,;\"'`()<>]+", line)]
    unusual = [word for word in words if len(word) >= 4 and re.search(r"[\d_@.-]|[a-z][A-Z]", word)]
    return [piece for piece in lines + unusual if len(piece) >= 3 and re.search(r"\w", piece)]


def hide(text: str, piece: str) -> str:
    """In any case, and however its lines are wrapped."""
    words = r"\s+".join(map(re.escape, piece.split()))
    if len(piece) < 6:  # A short one is also part of other words.
        words = rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])"
    return re.sub(rf"(?i)(\[private\]|\[redacted\])|{words}", lambda found: found[1] or PRIVATE, text)
