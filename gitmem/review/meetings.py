"""Which memories are worth comparing: those that share a rare word, or name rival tools."""

import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.index.tokens import tokens
from gitmem.learn.choices import alternatives

SHORT_CHARS = 300  # longer texts say too many things to contradict each other whole
_READ_CHARS = 20_000
_KEYS = 4  # rarest words by which a memory meets others
_MET = 20  # most recent holders of each word

Numbers = NDArray[np.int64]


class Sketch(NamedTuple):
    """What is needed of a text to choose its partners. Words are packed hashes, which load at once."""

    words: bytes
    rivals: bytes
    short: bool

    @classmethod
    def of(cls, text: str) -> "Sketch":
        words, short = tokens(text[:_READ_CHARS]), len(text) <= SHORT_CHARS
        return cls(_packed(words), _packed(alternatives(text) if short and words else ()), short)

    def likeness(self, other: "Sketch") -> float:
        """The share of their words that the two have in common."""
        both = memoryview(self.words + other.words).cast("I")
        either = len(set(both))
        return (len(both) - either) / either


def meetings(sketches: Sequence[Sketch]) -> Numbers:
    """For sketches given oldest first, a row for each meeting, in order: the places of the newer and of the older."""
    keys = zip(_rarest([each.words for each in sketches]), _unpacked([each.rivals for each in sketches]), strict=True)
    owners, words = map(np.concatenate, keys)
    words, owners = _in_order(words, owners)
    # The holders of a word now stand in a row, and each meets those just before it.
    newer, older = [], []
    for back in range(1, _MET + 1):
        same = words[back:] == words[:-back]
        newer.append(owners[back:][same])
        older.append(owners[:-back][same])
    return np.stack(_in_order(np.concatenate(newer), np.concatenate(older)), axis=1)


def _rarest(texts: Sequence[bytes]) -> tuple[Numbers, Numbers]:
    """Of each text's words, the few that the fewest others share, beside the place of the text."""
    owners, words = _unpacked(texts)
    words, owners = _in_order(words, owners)
    holders = np.unique(words, return_counts=True)[1]
    holders = holders.repeat(holders)
    rarest_first = np.argsort(holders, kind="stable")[np.count_nonzero(holders == 1) :]
    owners, ranks = _in_order(owners[rarest_first], np.arange(len(rarest_first)))
    leading = np.arange(len(owners)) - owners.searchsorted(owners) < _KEYS
    return owners[leading], words[rarest_first[ranks[leading]]]


def _in_order(first: Numbers, second: Numbers) -> tuple[Numbers, Numbers]:
    """Couples sorted, and each once. As one number apiece, they sort many times faster than by `lexsort`."""
    couples = np.sort(first << 31 | second)
    return np.divmod(couples[np.diff(couples, prepend=-1) > 0], 1 << 31)


def _packed(words: Iterable[str]) -> bytes:
    return np.array(list({zlib.crc32(word.encode()) for word in set(words)}), np.uint32).tobytes()


def _unpacked(texts: Sequence[bytes]) -> tuple[Numbers, Numbers]:
    """Every word of every text, beside the place of its text."""
    sizes = np.array([len(text) // 4 for text in texts], np.int64)
    return np.arange(len(texts)).repeat(sizes), np.frombuffer(b"".join(texts), np.uint32).astype(np.int64)
