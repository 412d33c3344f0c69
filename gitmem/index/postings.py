"""Postings, packed: 32 bits each, the row and then how often the term occurs in it."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from gitmem.index.table import TermTable

COUNT_BITS, MAX_COUNT = 8, 255

Mask = NDArray[np.bool_]
Index = dict[bytes, bytes] | TermTable  # term -> postings


class Inverter:
    """Gathers postings in flat arrays: a list for each term would take several times the memory."""

    def __init__(self) -> None:
        self._ids: defaultdict[str, int] = defaultdict(count().__next__)
        self._terms, self._postings = array("I"), array("I")

    def add_row(self, row: int, terms: Iterable[str]) -> None:
        counts = Counter(terms)
        times = counts.values() if counts.total() <= MAX_COUNT else map(min, counts.values(), repeat(MAX_COUNT))
        self._terms.extend(map(self._ids.__getitem__, counts))
        self._postings.extend(map((row << COUNT_BITS).__or__, times))

    def add_index(self, index: Index, kept: Mask, first_row: int) -> None:
        """The postings of the kept rows, which are numbered from `first_row`."""
        ids, sizes, data = array("I"), array("I"), bytearray()
        for term, found in index.items():
            ids.append(self._ids[term.decode()])
            sizes.append(len(found) // 4)
            data += found
        packed = np.frombuffer(data, np.uint32)
        numbers = (np.cumsum(kept) - 1 + first_row).astype(np.uint32)
        keep = kept[packed >> COUNT_BITS]
        self._terms.frombytes(np.repeat(np.asarray(ids), sizes)[keep].tobytes())
        self._postings.frombytes((numbers[packed >> COUNT_BITS] << COUNT_BITS | packed & MAX_COUNT)[keep].tobytes())

    def items(self) -> Iterator[tuple[bytes, bytes]]:
        """Each term that has postings, in order."""
        terms = np.asarray(self._terms)
        data = np.asarray(self._postings)[np.argsort(terms, kind="stable")].tobytes()
        ends = array("q", [0])
        ends.frombytes((np.cumsum(np.bincount(terms, minlength=len(self._ids)), dtype=np.int64) * 4).tobytes())
        for term in sorted(self._ids):
            place = self._ids[term]
            if found := data[ends[place] : ends[place + 1]]:
                yield term.encode(), found
