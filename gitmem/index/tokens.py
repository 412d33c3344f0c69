"""Text to index terms. Documents and queries go through the same steps."""

import re
import threading
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from itertools import chain, pairwise

import snowballstemmer

MAX_TERM_CHARS = 48  # anything longer is a hash or a blob, and its start identifies it

_UNSPACED = "\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
_LETTERS = rf"(?:[^\W{_UNSPACED}]++[\u0300-\u036f\u0900-\u0963\u0980-\u0dff]*+)++"
_WORD = rf"[{_UNSPACED}]+|{_LETTERS}(?:[.'’-]{_LETTERS}){{0,7}}(?:(?:\+\+|#)(?!\w))?"  # slow to compile
_ASCII_WORD = re.compile(r"\w++(?:[.'-]\w++){0,7}(?:(?:\+\+|#)(?!\w))?", re.ASCII)  # the same, twice as fast
is_unspaced = re.compile(f"[{_UNSPACED}]").match
_ACCENT = re.compile("[\u0300-\u036f]")
_CONTRACTION = re.compile(r"(?:n['’]t|['’](?:s|re|ve|ll|d|m))$", re.IGNORECASE)
_HUMP = re.compile(r"_+|(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})")
_HASH = re.compile(r"(?![a-f]+\d+$)[0-9a-f]{7,}")
_VERSION = re.compile(r"(?<!\d)\d++(?:\.\d+)+")


class _Stemmer(threading.local):
    """Threads cannot share one. It is PyStemmer's where that is installed."""

    def __init__(self) -> None:
        self.stem: Callable[[str], str] = snowballstemmer.stemmer("english").stemWord


_stemmer = _Stemmer()


def stem(word: str) -> str:
    return _stemmer.stem(word)


STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but by ca can could did
    do does doing done during each for from had has have having he her here hers him his how i if in into is it its
    just me might more most my no nor not of on once only or other our ours please same shall she should so some such
    than that the their theirs them then there these they this those through to too us very was we were what when where
    which while who whom whose why will with wo would you your yours""".split()
)


def tokens(text: str) -> list[str]:
    """Stems without stop words; identifiers whole and in parts; unspaced scripts by character and by pair."""
    return list(chain.from_iterable(map(terms_of, words(text).findall(text))))


def words(text: str) -> re.Pattern[str]:
    """The pattern that finds the words of this text."""
    return _ASCII_WORD if text.isascii() else re.compile(_WORD)


@lru_cache(maxsize=8192)
def terms_of(word: str) -> tuple[str, ...]:
    if not word.isascii():
        if is_unspaced(word):
            word = unicodedata.normalize("NFKC", word)
            return (*word, *map("".join, pairwise(word)))
        word = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", word)))
    if "'" in word or "’" in word:
        word = _CONTRACTION.sub("", word).replace("’", ".").replace("'", ".")
    pieces = word.replace("-", ".").split(".")
    if len(pieces) == 1:
        return _identifier_terms(word)
    terms = tuple(chain.from_iterable(map(terms_of, pieces)))
    if versions := _VERSION.findall(word):
        return (*terms, *(version[:MAX_TERM_CHARS] for version in versions))
    return terms + _stems(["".join(pieces).replace("_", "")]) if len(pieces) == 2 else terms  # `pre-commit`, `go.mod`


def _identifier_terms(word: str) -> tuple[str, ...]:
    """`getUserById` and `get_user_by_id` give the same parts and the same whole."""
    if word.isdigit() or (word.isalpha() and word[1:].islower()) or _HASH.fullmatch(word):
        return _stems([word])
    parts = list(filter(None, _HUMP.split(word)))
    return _stems([*parts, "".join(parts)] if len(parts) > 1 else parts)


def _stems(parts: list[str]) -> tuple[str, ...]:
    folded = [part[:MAX_TERM_CHARS].casefold() for part in parts if part]
    return tuple([stem(part) for part in folded if part not in STOP_WORDS])
