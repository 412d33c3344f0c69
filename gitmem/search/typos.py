"""Guesses for words that no memory holds: one slip of the fingers, or the start of a longer word."""

import re
from string import ascii_lowercase

import numpy as np

from gitmem.index.tokens import stem
from gitmem.search.corpus import Corpus
from gitmem.search.keywords import Keywords

MAX_WORDS = 4
_WORD = re.compile(r"\b[a-z]{4,24}\b")
_MIN_SLIP = 5  # shorter words are one letter away from too many others


def corrections(corpus: Corpus, text: str, keywords: Keywords) -> list[str]:
    """The likeliest index term for each unknown word, when unknown words are at least half of the query."""
    unknown = {term for term, holders in zip(keywords.terms, keywords.holders, strict=True) if not holders}
    if len(unknown) * 2 < len(keywords.terms):
        return []
    words = [word for word in dict.fromkeys(_WORD.findall(text[:200].lower())) if stem(word) in unknown]
    guesses = (
        _commonest(corpus, _slips(word)) or _commonest(corpus, _longer(corpus, word)) for word in words[:MAX_WORDS]
    )
    return list(filter(None, guesses))


def _slips(word: str) -> set[str]:
    spellings = set()
    for place in range(len(word) + 1 if len(word) >= _MIN_SLIP else 0):
        left, right = word[:place], word[place:]
        spellings |= {left + right[1:], left + right[1:2] + right[:1] + right[2:]}
        if left:  # People seldom get the first letter wrong.
            spellings |= {left + letter + rest for letter in ascii_lowercase for rest in (right, right[1:])}
    return set(map(stem, spellings))


def _longer(corpus: Corpus, word: str) -> set[str]:
    segments = (segment for view in corpus.views for segment in view.segments)
    return {term.decode() for segment in segments for term in segment.terms_with(word.encode())}


def _commonest(corpus: Corpus, candidates: set[str]) -> str:
    terms = sorted(candidates)
    holders = np.bincount(corpus.postings(terms).term)
    return terms[holders.argmax()] if holders.any() else ""
