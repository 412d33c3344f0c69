"""Text to index terms. Documents and queries go through the same steps."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import snowballstemmer

MAX_TERM_CHARS = 48  # anything longer is a hash or a blob, and its start identifies it

_UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
_LETTERS = rf"(?:[^\W{_UNSPACED}]++[\u0300-\u036f\u0900-\u0963\u0980-\u0dff]*+)++"
_WORD = rf"[{_UNSPACED}]+|{_LETTERS}(?:[.'’-]{_LETTERS}){{0,7}}(?:(?:\+\+|#)(?!\w))?"  # slow to compile
_ASCII_WORD = re.compile(r"\w++(?:[.'-]\w++){0,7}(?:(?:\+\+|#)(?!\w))?", re.ASCII)  # the same, twice as fast
is_unspaced = re.compile(f"[{_UNSPACED}]").match
_ACCENT = re.compile("[\u0300-\u036f]")
_CONTRACTION = re.compile(r"(?:n['’]t|['’](?:s|re|ve|ll|d|m))$", re.IGNORECASE)
_NEGATED = re.compile(r"n['’]t$", re.IGNORECASE)
_JOINT = re.compile(r"[.'’-]")
_HUMP = re.compile(r"_+|(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_HASH = re.compile(r"(?![a-f]+\d+$)[0-9a-f]{7,}")
_VERSION = re.compile(r"(?<!\d)\d++(?:\.\d+)+")


class _Stemmers(threading.local):
    """Threads cannot share one. They are PyStemmer's where that is installed."""

    def __init__(self) -> None:
        self.of = cache(_new_stemmer)


def _new_stemmer(language: str) -> Any:
    stemmer = snowballstemmer.stemmer(language)
    stemmer.maxCacheSize = 0  # `analyse` remembers already, and PyStemmer would take 2 MB for each thread.
    return stemmer


_stemmers = _Stemmers()


def stem(word: str, language: str = "english") -> str:
    stemmed: str = _stemmers.of(language).stemWord(word)
    return stemmed


STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by ca can could did
    do does doing done during each for from had has have having he her here hers him his how i if in into is it its
    just me might more most my no nor not of on once only or other our ours please same shall she should so some such
    than that the their theirs them then there these they this those through to too us very was we were what when where
    which while who whom whose why will with wo would you your yours""".split()
)


class Word(NamedTuple):
    parts: tuple[str, ...]  # in order and with stop words, as a phrase needs them
    wholes: tuple[str, ...] = ()  # an identifier in one piece, a version, or pairs of unspaced characters
    terms: tuple[str, ...] = ()  # what ranks: both of those, without the stop words


def tokens(text: str) -> list[str]:
    """Stems without stop words; identifiers whole and in parts; unspaced scripts by character and by pair."""
    return [term for word in words(text).findall(text) for term in analyse(word).terms]


def phrase_terms(text: str) -> list[str]:
    return [part for word in words(text).findall(text) for part in analyse(word).parts]


def words(text: str) -> re.Pattern[str]:
    """The pattern that finds the words of this text."""
    return _ASCII_WORD if text.isascii() else re.compile(_WORD)


def without_accents(word: str) -> str:
    return unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", word)))


@lru_cache(maxsize=4096)  # A worker holds 350 bytes for each.
def analyse(word: str) -> Word:
    if word.isascii() and word.isalpha() and word[1:].islower():  # Most words; this halves the time to index.
        alone = (_term(word),)
        return Word(alone, (), () if alone[0] in STOP_WORDS else alone)
    if is_unspaced(word):
        word = unicodedata.normalize("NFKC", word)
        pairs = tuple(map("".join, pairwise(word)))
        return Word(tuple(word), pairs, (*word, *pairs))
    parts, wholes = _split(word if word.isascii() else without_accents(word))
    in_order = tuple(_term(part) for part in parts if part)
    in_one_piece = _ranking(_term(whole) for whole in wholes if whole)
    return Word(in_order, in_one_piece, _ranking(in_order) + in_one_piece)


def _split(word: str) -> tuple[list[str], list[str]]:
    """`getUserById` and `get_user_by_id` give the same parts and the same whole."""
    negation = ["not"] if _NEGATED.search(word) else []
    pieces = _JOINT.split(_CONTRACTION.sub("", word))
    parts, wholes = [], []
    for piece in pieces:
        is_simple = piece.isdigit() or (piece.isalpha() and piece[1:].islower()) or _HASH.fullmatch(piece)
        humps = [piece] if is_simple else list(filter(None, _HUMP.split(piece)))
        parts += humps
        if len(humps) > 1:
            wholes.append("".join(humps))
    if len(pieces) > 1:  # `1.10.2`, `pre-commit`, `go.mod`
        wholes += _VERSION.findall(word) or ["".join(parts)]
    return parts + negation, wholes


def _term(part: str) -> str:
    folded = part[:MAX_TERM_CHARS].casefold()
    stemmed = stem(folded)
    return folded if folded in STOP_WORDS or stemmed in STOP_WORDS else stemmed  # `others` is not `other`


def _ranking(terms: Iterable[str]) -> tuple[str, ...]:
    return tuple(term for term in terms if term not in STOP_WORDS)
