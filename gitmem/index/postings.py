"""Postings as arrays, which numpy scores without a loop: 32 bits each, the row and how often the term is in it."""

from array import array
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

COUNT_BITS, MAX_COUNT = 8, 255

Mask = NDArray[np.bool_]


def pack(postings: Iterable[tuple[int, int]]) -> bytes:
    return array("I", [row << COUNT_BITS | min(count, MAX_COUNT) for row, count in postings]).tobytes()


class PostingCache:
    """Every term's postings, found by the term's hash. A dict would take three times the memory."""

    def __init__(self, postings: Iterable[tuple[str, bytes]]) -> None:
        hashes, ends, data = array("q"), array("q", [0]), bytearray()
        for term, packed in postings:
            data += packed
            hashes.append(hash(term))
            ends.append(len(data))
        self._data = bytes(data)
        self._ends = np.array(ends, np.uint32)
        self._order = np.argsort(hashes).astype(np.int32)
        self._hashes = np.array(hashes, np.int64)[self._order]

    def get(self, terms: Sequence[str]) -> list[bytes]:
        if not len(self._hashes):
            return [b""] * len(terms)
        wanted = np.array([hash(term) for term in terms], np.int64)
        nearest = np.minimum(self._hashes.searchsorted(wanted), len(self._hashes) - 1)
        places = self._order[nearest]
        starts = self._ends[places]
        ends = np.where(self._hashes[nearest] == wanted, self._ends[places + 1], starts)
        return [self._data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]
