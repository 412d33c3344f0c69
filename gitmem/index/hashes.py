"""Hashes of 64 bits stand for texts in arrays, where numpy can compare and sort them."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.int64]


def hash_of(text: str) -> int:
    """The same in every process, unlike `hash`."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


class Places:
    """Finds hashes in an array of them. A dict would take eight times the memory."""

    def __init__(self, hashes: Hashes) -> None:
        self._order = np.argsort(hashes).astype(np.int32)
        self._sorted = hashes[self._order]

    def of(self, wanted: Hashes) -> NDArray[np.int32]:
        """-1 for one that is not there."""
        if not len(self._sorted):
            return np.full(len(wanted), -1, np.int32)
        nearest = np.minimum(self._sorted.searchsorted(wanted), len(self._sorted) - 1)
        return np.where(self._sorted[nearest] == wanted, self._order[nearest], -1)


def among(hashes: Hashes, others: Hashes | Sequence[int]) -> NDArray[np.bool_]:
    """`np.isin` would be slower, and imports masked arrays, which take 9 ms and a megabyte."""
    return Places(np.asarray(others, np.int64)).of(hashes) >= 0
