"""One model's vectors for one index, a byte a dimension, found by the hash of the text they stand for.

Each search reads the file anew. That takes a third longer than keeping it, and spares a worker 4 MB for each 10,000.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmem.files import remove, write_atomically
from gitmem.index.hashes import Hashes, Places, among
from gitmem.index.model import Model, Vector
from gitmem.index.postings import Mask
from gitmem.locks import Lock

_BLOCK = 512  # records read and widened to floats at a time, so that they stay in the processor's cache
_SPARE = 1000  # unused vectors worth keeping, for a memory that is restored or a branch that comes back


class Vectors:
    """The file is records end to end, so any whole number of them is valid."""

    def __init__(self, folder: Path, model: Model) -> None:
        self._path = folder / f"{model.id}.vectors"
        self._layout = np.dtype([("values", "i1", model.dimensions), ("scale", "f4"), ("passage", "i8")])
        self._last: tuple[bytes, Hashes, NDArray[np.int32]] | None = None

    def cosines(self, vector: Vector, passages: Hashes) -> NDArray[np.float64]:
        """NaN for a passage that has none. Whole numbers add up exactly in any order, so its place changes nothing."""
        values, scale = _quantized(vector)
        stored, cosines = [], []
        for block in self._blocks():
            stored.append(block["passage"].tobytes())
            cosines.append(block["values"].astype(np.float32) @ values * block["scale"] * scale)
        return np.concatenate([*cosines, [np.nan]], dtype=np.float64)[self._places(b"".join(stored), passages)]

    def lacks(self, passages: Hashes) -> Mask:
        return self._places(b"".join(block["passage"].tobytes() for block in self._blocks()), passages) < 0

    def add(self, new: dict[int, Vector], needed: Hashes) -> None:
        """Drops the vectors of old texts once they outnumber the `needed` ones, and those of other models."""
        added = np.array([(*_quantized(vector), passage) for passage, vector in new.items()], self._layout).tobytes()
        with Lock(self._path.with_name("vectors.lock")).held():
            count, torn = divmod(self._path.stat().st_size if self._path.exists() else 0, self._layout.itemsize)
            if not torn and 0 < count <= 2 * len(needed) + _SPARE:
                with self._path.open("ab") as file:
                    file.write(added)
                return
            kept = (block[among(block["passage"], needed)].tobytes() for block in self._blocks())
            write_atomically(self._path, b"".join((*kept, added)))
            for other in set(self._path.parent.glob("*.vectors")) - {self._path}:
                remove(other)

    def _blocks(self) -> Iterator[NDArray[Any]]:
        with suppress(OSError), self._path.open("rb") as file:
            count = _BLOCK
            while count == _BLOCK:
                data = file.read(_BLOCK * self._layout.itemsize)
                count = len(data) // self._layout.itemsize
                yield np.frombuffer(data, self._layout, count)

    def _places(self, stored: bytes, passages: Hashes) -> NDArray[np.int32]:
        """Each passage's record, or -1. Finding them would double a search's time, so the last answer is kept."""
        last = self._last
        if not last or last[0] != stored or last[1] is not passages:
            last = self._last = stored, passages, Places(np.frombuffer(stored, np.int64)).of(passages)
        return last[2]


def _quantized(vector: Vector) -> tuple[Vector, np.float32]:
    scale = np.abs(vector).max() / 127
    return np.rint(vector / scale), scale
