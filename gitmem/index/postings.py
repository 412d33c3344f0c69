"""Postings as arrays, which numpy scores without a loop: a row, and how often the term is in it."""

from array import array
from collections.abc import Iterable, Sequence
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmem.index.hashes import Places

_MAX_COUNT = 255

Mask = NDArray[np.bool_]


class Packing:
    """Postings are most of what a worker holds of an index, so a row gets no more bytes than its part needs."""

    def __init__(self, rows: int) -> None:
        code = "H" if rows <= 2**16 else "I"
        self._struct, self._layout = Struct(f"={code}B"), np.dtype([("row", code), ("count", "B")])
        self.size = self._struct.size

    def pack(self, postings: Iterable[tuple[int, int]]) -> bytes:
        return b"".join([self._struct.pack(row, min(count, _MAX_COUNT)) for row, count in postings])

    def unpack(self, packed: Iterable[bytes]) -> NDArray[Any]:
        return np.frombuffer(b"".join(packed), self._layout)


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
