"""Guesses for words that no memory holds: one slip, another inflection, or the start of a longer word."""

import re
from string import ascii_lowercase

import numpy as np

from gitmem.index.tokens import stem, without_accents
from gitmem.search.corpus import Corpus
from gitmem.search.keywords import Keywords

MAX_WORDS = 4
_WORD = re.compile(r"(?<![\w./-])[^\W\d_]{4,24}(?![\w*/]|[.-]\w)")  # not part of a name or a path
_MIN_SLIP = 5  # shorter words are one letter away from too many others
_CYRILLIC = "абвгдежзиклмнопрстуфхцчшщъыьэюя"
_LIKELY_LANGUAGES = ("german", "french", "spanish", "portuguese", "italian", "dutch")
_LEAST_STEM = 5


def corrections(corpus: Corpus, text: str, keywords: Keywords) -> list[str]:
    """The likeliest index term for each unknown word, when unknown words are at least half of the query."""
    if (keywords.holders == 0).sum() * 2 < len(keywords.terms):
        return []
    words = (without_accents(word).lower() for word in unknown_words(text, keywords))
    guesses = (respelled(corpus, word) or _commonest(corpus, _relatives(corpus, word)) for word in words)
    return list(filter(None, guesses))


def unknown_words(text: str, keywords: Keywords) -> list[str]:
    unknown = {term for term, holders in zip(keywords.terms, keywords.holders, strict=True) if not holders}
    words = dict.fromkeys(_WORD.findall(text[:200]))
    return [word for word in words if stem(without_accents(word).lower()) in unknown][:MAX_WORDS]


def respelled(corpus: Corpus, word: str) -> str:
    """The commonest term that is one slip away. Whoosh's corrector would compare the word with stems."""
    word, spellings = without_accents(word).lower(), set()
    letters = ascii_lowercase if word.isascii() else _CYRILLIC
    for place in range(len(word) + 1 if len(word) >= _MIN_SLIP else 0):
        left, right = word[:place], word[place:]
        spellings |= {left + right[1:], left + right[1:2] + right[:1] + right[2:]}
        if left:  # People seldom get the first letter wrong.
            spellings |= {left + letter + rest for letter in letters for rest in (right, right[1:])}
    return _commonest(corpus, set(map(stem, spellings)))


def _relatives(corpus: Corpus, word: str) -> set[str]:
    """Longer words, and other forms of it in a note that was too short to show its language."""
    stems = {language: found for language in _LIKELY_LANGUAGES if len(found := stem(word, language)) >= _LEAST_STEM}
    return {
        term
        for term in corpus.terms_with(word[:_LEAST_STEM])
        if term.startswith(word) or any(stem(term, language) == found for language, found in stems.items())
    }


def _commonest(corpus: Corpus, candidates: set[str]) -> str:
    terms = sorted(term for term in candidates if ":" not in term)
    holders = np.bincount(corpus.postings(terms).term)
    return terms[holders.argmax()] if holders.any() else ""
