"""Showing where a text matched."""

from collections import Counter
from collections.abc import Collection

from gitmem.index import languages
from gitmem.index.tokens import analyse, is_unspaced, words
from gitmem.text import shorten


def marks(text: str, terms: Collection[str]) -> list[tuple[int, int]]:
    """The spans of the words that hold one of `terms`, in order and apart."""
    spans: list[tuple[int, int]] = []
    for start, end, _ in _hits(text, terms):
        if spans and start <= spans[-1][1]:
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def excerpt(text: str, terms: Collection[str], width: int) -> str:
    """At most `width` characters around the place with the most different terms, with `…` where it was cut."""
    text = text.strip()
    if len(text) <= width:
        return text
    lead = width // 5
    first = _densest(_hits(text, terms), width - lead - 2)
    start = max(0, min(first - lead, len(text) - width + 1))
    if not start:
        return shorten(text, width)
    gaps = (text.find(gap, start, max(first, start)) for gap in ("\n", ". ", " "))
    start = next((gap + 1 for gap in gaps if gap >= 0), start)
    return shorten("…" + text[start:].lstrip(), width)


def _hits(text: str, terms: Collection[str]) -> list[tuple[int, int, str]]:
    hits, wanted, spoken = [], frozenset(terms), languages.of_terms(terms)
    for word in words(text).finditer(text) if wanted else ():
        own = analyse(word[0]).terms
        if spoken:
            own += tuple(languages.stems(word[0], spoken))
        if wanted.isdisjoint(own):
            continue
        if is_unspaced(word[0]):
            hits += [(at, at + 1, text[at]) for at in range(*word.span()) if text[at] in wanted]
        else:
            hits += [(*word.span(), term) for term in own if term in wanted]
    return hits


def _densest(hits: list[tuple[int, int, str]], width: int) -> int:
    """Where the first tight window with the most different terms begins."""
    inside: Counter[str] = Counter()
    best = most = left = 0
    for right, (_, end, term) in enumerate(hits):
        inside[term] += 1
        while left < right and (end - hits[left][0] > width or inside[hits[left][2]] > 1):
            inside[leaving := hits[left][2]] -= 1
            if not inside[leaving]:
                del inside[leaving]
            left += 1
        if len(inside) > most:
            best, most = hits[left][0], len(inside)
    return best
