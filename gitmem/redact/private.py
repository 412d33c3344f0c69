"""What the user marks with `<private>`."""

import re

from gitmem.redact.patterns import PRIVATE, Span, compiled

_TAG = r"""(?i)<\s{0,4}(?P<closes>[/\\]\s{0,4})?private(?:\s{1,4}[\w-]{1,30}=[^<>\n]{1,100})?\s{0,4}/?>"""
_OPENS, _ENDS = r"(?:<|&lt;|\[|\uff1c)", r"(?:>|&gt;|\]|\uff1e)"
_CLOSING = r"/\s{0,4}private\s{0,4}" + _ENDS
_MISTYPED = rf"{_OPENS}\s{{0,4}}p[rivate]{{4,7}}\b{_ENDS}?|(?<!\S)private>"


def marked(text: str, at: int) -> Span | None:
    """A tag that is nearly right hides its text too, and one that is never closed hides all the rest."""
    start = text.rfind("<", max(at - 10, 0), at)
    opening = compiled(_TAG).match(text, start) if start >= 0 else None
    is_generic = compiled(r"(?<=\w)<Private>").match(text, max(start, 0))  # as in `PKey<Private>`
    if not opening or opening["closes"] or opening.end() < at or is_generic:
        return _closed_only(text, at)
    if text[start - 1 : start] == text[opening.end() : opening.end() + 1] == "`":
        return None
    depth = 0
    for tag in compiled(_TAG).finditer(text, start):
        depth += -1 if tag["closes"] else 1
        if not depth:
            return start, tag.end()
    return start, len(text)


def _closed_only(text: str, at: int) -> Span | None:
    """A closing tag shows that something like an opening one, since the last closing tag, was meant as one."""
    slash = text.rfind("/", max(at - 5, 0), at)
    if slash < 0 or not (closing := compiled(f"(?i){_CLOSING}").match(text, slash)):
        return None
    last = compiled(rf"(?is).*(?:{_CLOSING}|(?<!`)({_MISTYPED}))").match(text, 0, slash)
    return (last.start(1), closing.end()) if last and last[1] else None


def pieces(marked_text: str) -> list[str]:
    """What could recur of it: its lines, and its words that are no plain words."""
    bare = compiled(rf"{_TAG}|{_OPENS}?{_CLOSING}|{_MISTYPED}").sub("\n", marked_text)
    lines = [line.strip() for line in bare.splitlines()]
    words = [word.strip(".!?") for line in lines for word in re.split(r"[\s=:,;\"'`()<>]+", line)]
    unusual = [word for word in words if len(word) >= 4 and re.search(r"[\d_@.-]|[a-z][A-Z]", word)]
    return [piece for piece in lines + unusual if len(piece) >= 3 and re.search(r"\w", piece)]


def hide(text: str, piece: str) -> str:
    """In any case, and however its lines are wrapped."""
    words = r"\s+".join(map(re.escape, piece.split()))
    if len(piece) < 6:  # A short one is also part of other words.
        words = rf"(?<![A-Za-z0-9]){words}(?![A-Za-z0-9])"
    return re.sub(rf"(?i)(\[private\]|\[redacted\])|{words}", lambda found: found[1] or PRIVATE, text)
