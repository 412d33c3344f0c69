"""Postings as arrays, which numpy scores without a loop: 32 bits each, the row and how often the term is in it."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from gitmem.index.hashes import Places

COUNT_BITS, MAX_COUNT = 8, 255

Mask = NDArray[np.bool_]


def pack(postings: Iterable[tuple[int, int]]) -> bytes:
    return array("I", [row << COUNT_BITS | min(count, MAX_COUNT) for row, count in postings]).tobytes()


class PostingCache:
    """Every term's postings end to end, found by the term's hash."""

    def __init__(self, postings: Iterable[tuple[str, bytes]]) -> None:
        hashes, ends, data = array("q"), array("I", [0]), bytearray()
        for term, packed in postings:
            data += packed
            hashes.append(hash(term))
            ends.append(len(data))
        self._data, self._ends, self._places = bytes(data), ends, Places(np.array(hashes))

    def get(self, terms: Sequence[str]) -> list[bytes]:
        places = self._places.of(np.array([hash(term) for term in terms], np.int64)).tolist()
        return [self._data[self._ends[place] : self._ends[place + 1]] if place >= 0 else b"" for place in places]
