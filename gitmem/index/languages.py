"""Inflections in languages other than English.

A section in such a language gets a second term for each word, such as `german:datenbank`. A query is too short to
show its language, so it is stemmed in each language that the index holds.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

import snowballstemmer
from whoosh.lang import aliases
from whoosh.lang.stopwords import stoplists

from gitmem.index.tokens import MAX_TERM_CHARS, STOP_WORDS, stem, without_accents

_BY_SCRIPT = {
    "arabic": re.compile("[\u0620-\u064a]"),
    "armenian": re.compile("[\u0531-\u0586]"),
    "greek": re.compile("[\u0386-\u03ce]{3}"),  # A letter or two is mathematics.
    "hindi": re.compile("[\u0904-\u0939]"),
    "persian": re.compile("[\u067e\u0686\u0698\u06a9\u06af\u06cc]"),
    "russian": re.compile("[\u0410-\u044f]"),
    "tamil": re.compile("[\u0b85-\u0bb9]"),
    "yiddish": re.compile("[\u05d0-\u05f2]"),
}
_FROM_WHOOSH = """danish dutch finnish french german hungarian italian norwegian portuguese russian spanish swedish
    turkish"""
# Whoosh has no stop words for these.
_OTHER_COMMON_WORDS = {
    "basque": "eta da ez du dira bat ere baina behar dute izan hau",
    "catalan": "de la el els les amb per que del dels una és al en",
    "czech": "se na je že pro jsou ale nebo jako při musí vždy není",
    "estonian": "ja ei et kui ning või see oma tuleb peab alati enne",
    "indonesian": "yang dan di untuk dengan tidak ini itu dari harus pada ke",
    "irish": "agus na ar tá ní le ag sa bhí níl gach",
    "lithuanian": "ir yra kad su į iš turi arba prieš visada nėra",
    "nepali": "छ छन् र मा गर्न लागि पनि गर्नुहोस्",
    "polish": "się nie na że jest w z dla są przez oraz zawsze przed",
    "romanian": "și în de la cu pe nu este pentru sunt din să",
    "serbian": "je se na da za su od ili nije kao što uvek",
}
COMMON_WORDS = {name: frozenset(stoplists[aliases[name]]) for name in _FROM_WHOOSH.split()} | {
    name: frozenset(words.split()) for name, words in _OTHER_COMMON_WORDS.items()
}
NAMES = sorted({*_BY_SCRIPT, *COMMON_WORDS}.intersection(snowballstemmer.algorithms()))
_ALL_COMMON = frozenset().union(*COMMON_WORDS.values()) - STOP_WORDS
_SAMPLE_WORDS = 80
_LEAST_SHARE = 1 / 8  # of common words; prose has three times that


def detect(text: str) -> list[str]:
    """The languages besides English that it may be in. A wrong guess only lets a few more forms match."""
    found = [] if text.isascii() else [name for name, letters in _BY_SCRIPT.items() if letters.search(text)]
    sample = text[: _SAMPLE_WORDS * 10].lower().split()[:_SAMPLE_WORDS]
    if _votes(_ALL_COMMON, sample) >= len(sample) * _LEAST_SHARE:
        votes = {name: _votes(common, sample) for name, common in COMMON_WORDS.items()}
        best = max(*votes.values(), _votes(STOP_WORDS, sample) + 1)
        found += [name for name, count in votes.items() if count == best]
    return [name for name in NAMES if name in found]


def without_common_words(text: str, known: Iterable[str]) -> str:
    """A query without the stop words of its language. One such word proves no language: `os`, `bin`, `war`."""
    common = frozenset().union(*(COMMON_WORDS.get(name, ()) for name in set(known).intersection(detect(text))))
    words = text.split()
    kept = [word for word in words if word.lower() not in common]
    return " ".join(kept) if kept and len(words) - len(kept) > 1 else text


def stems(word: str, names: Iterable[str]) -> list[str]:
    return [_stem(word.lower(), name) for name in names if not (name in _BY_SCRIPT and word.isascii())]


def of_terms(terms: Iterable[str]) -> set[str]:
    return {term.partition(":")[0] for term in terms if ":" in term}


def as_bits(names: Iterable[str]) -> int:
    return sum(1 << NAMES.index(name) for name in names)


def from_bits(bits: int) -> list[str]:
    return [name for place, name in enumerate(NAMES) if bits & 1 << place]


def _votes(common: frozenset[str], words: list[str]) -> int:
    return len([word for word in words if word in common])


@lru_cache(maxsize=1024)
def _stem(word: str, name: str) -> str:
    word = max(re.split("['’]", word), key=len)  # without the article of `l'index`
    return f"{name}:{without_accents(stem(word[:MAX_TERM_CHARS], name))}"
