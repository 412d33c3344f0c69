"""One model's vectors for one index, a byte a dimension, found by the hash of the text they stand for."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmem.files import remove, write_atomically
from gitmem.index.model import Model, Vector
from gitmem.locks import Lock

_BLOCK = 512  # rows widened to floats at a time, so that they stay in the processor's cache
_SPARE = 1000  # unused vectors worth keeping, for a memory that is restored or a branch that comes back

Hashes = NDArray[np.int64]


class Vectors:
    """Its records never change. The file is those records end to end, so any whole number of them is valid."""

    def __init__(self, records: NDArray[Any], path: Path | None, saved: int) -> None:
        self.records = records
        self._saved = saved  # how many of the first records the file holds
        self._path = path
        self._order = np.argsort(records["passage"])
        self._sorted = records["passage"][self._order]

    @classmethod
    def open(cls, folder: Path | None, model: Model) -> "Vectors":
        layout = np.dtype([("values", "i1", model.dimensions), ("scale", "f4"), ("passage", "i8")])
        path = folder and folder / f"{model.id}.vectors"
        records = _read(path, layout)
        return cls(records, path, len(records))

    def places(self, passages: Hashes) -> NDArray[np.intp]:
        """Each passage's record, or -1."""
        if not len(self.records):
            return np.full(len(passages), -1)
        found = np.searchsorted(self._sorted, passages).clip(max=len(self.records) - 1)
        return np.where(self._sorted[found] == passages, self._order[found], -1)

    def cosines(self, vector: Vector) -> Vector:
        """Against every record. Whole numbers add up exactly in any order, so a record's place changes nothing."""
        values, scale = _quantized(vector)
        blocks = (self.records["values"][at : at + _BLOCK] for at in range(0, len(self.records), _BLOCK))
        products = [np.vecdot(block.astype(np.float32), values) for block in blocks]
        cosines: Vector = np.concatenate([np.empty(0, np.float32), *products]) * self.records["scale"] * scale
        return cosines

    def plus(self, new: dict[int, Vector], needed: Hashes) -> "Vectors":
        """With `new` added, and without the records of old texts once they outnumber the `needed` ones."""
        added = np.array([(*_quantized(vector), passage) for passage, vector in new.items()], self.records.dtype)
        crowded = len(self.records) > 2 * len(needed) + _SPARE
        kept = self.records[np.isin(self.records["passage"], needed)] if crowded else self.records
        return Vectors(np.concatenate((kept, added)), self._path, 0 if crowded else self._saved)

    def reconciled(self) -> "Vectors":
        """What the file holds now, then whatever it lacks of these; saved."""
        stored = _read(self._path, self.records.dtype)
        lacking = self.records[~np.isin(self.records["passage"], stored["passage"])]
        vectors = Vectors(np.concatenate((stored, lacking)), self._path, len(stored))
        vectors.save()
        return vectors

    def is_saved(self) -> bool:
        return self._path is None or _size(self._path) == self.records.nbytes

    def save(self) -> None:
        if self._path is None:
            return
        with Lock(self._path.with_name("vectors.lock")).held():
            if self._saved and _size(self._path) == self._saved * self.records.itemsize:
                with self._path.open("ab") as file:
                    file.write(self.records[self._saved :].tobytes())
            else:
                write_atomically(self._path, self.records.tobytes())
                for other in set(self._path.parent.glob("*.vectors")) - {self._path}:
                    remove(other)
        self._saved = len(self.records)


def _read(path: Path | None, layout: np.dtype[Any]) -> NDArray[Any]:
    try:
        data = path.read_bytes() if path else b""
    except OSError:
        data = b""
    return np.frombuffer(data, layout, len(data) // layout.itemsize)


def _quantized(vector: Vector) -> tuple[Vector, np.float32]:
    scale = np.abs(vector).max() / 127
    return np.rint(vector / scale), scale


def _size(path: Path) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
