"""The shelves of one search as a single run of rows, so that statistics span them all."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmem.index import links
from gitmem.index.model import Model, Vector
from gitmem.index.repo_index import RepoIndex
from gitmem.index.view import CONTEXT, Postings, Rows, Scores, View
from gitmem.memory.model import Card


class Corpus:
    def __init__(self, shelves: Sequence[RepoIndex]) -> None:
        self._shelves = shelves
        self.views = [shelf.view() for shelf in shelves]
        self._starts = np.cumsum([0, *map(len, self.views)])
        self._placed: list[tuple[int, View]] = list(zip(self._starts.tolist(), self.views, strict=False))
        self._columns: dict[str, NDArray[Any]] = {}

    def __len__(self) -> int:
        return int(self._starts[-1])

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            self._columns[column] = np.concatenate([view.columns[column] for view in self.views])
        return self._columns[column]

    def card(self, row: int) -> Card:
        start, view = next(placed for placed in reversed(self._placed) if placed[0] <= row)
        return view.card(row - start)

    def postings(self, terms: Sequence[str]) -> Postings:
        found = [view.postings(terms, start) for start, view in self._placed if len(view)]
        return found[0] if len(found) == 1 else Postings(*map(np.concatenate, zip(*found, strict=True)))

    def cosines(self, model: Model, vector: Vector) -> Scores:
        """0 for unrelated texts whatever the model, 1 for the same text, NaN for a section not yet embedded."""
        pairs = zip(self._shelves, self.views, strict=True)
        return model.calibrated(np.concatenate([view.cosines(shelf.vectors(model), vector) for shelf, view in pairs]))

    def neighbours(self, rows: Rows) -> Rows:
        """For each step of `CONTEXT`, the row that far from each of these in its session, or -1."""
        found = np.empty((len(CONTEXT), len(rows)), np.intp)
        for start, view in self._placed:
            own = (rows >= start) & (rows < start + len(view))
            near = view.neighbours[:, rows[own] - start]
            found[:, own] = np.where(near < 0, -1, near + start)
        return found

    def best_in_session(self, scores: Scores) -> Scores:
        """For each row, the best score in its session; its own if it has none."""
        return np.concatenate([view.best_in_session(scores[start : start + len(view)]) for start, view in self._placed])

    def links_of(self, row: int) -> set[tuple[int, int]]:
        rows, kinds, names = self._links
        return set(zip(kinds[rows == row].tolist(), names[rows == row].tolist(), strict=True))

    def linked(self, held: set[tuple[int, int]]) -> tuple[Scores, Rows]:
        """How closely each row is tied to the holder of some names, from 0 to 1; and the rows tied by a citation."""
        rows, kinds, names = self._links
        near = np.flatnonzero(np.isin(names, [name for _, name in held]))
        rows, kinds, names = rows[near], kinds[near], names[near]
        cites = np.isin(names, [name for kind, name in held if kind == links.CITED]) & (kinds == links.OWN)
        cites |= np.isin(names, [name for kind, name in held if kind == links.OWN]) & (kinds == links.CITED)
        _, which, holders = np.unique(names, return_inverse=True, return_counts=True)
        rarity = (np.log((len(self) + 1) / holders) / np.log(len(self) + 1))[which]
        strength = np.zeros(len(self))
        np.maximum.at(strength, rows, np.where(cites, 1, rarity * (kinds != links.OWN)))
        return strength, rows[cites]

    @cached_property
    def _links(self) -> tuple[NDArray[Any], ...]:
        each = [(view.links[0] + start, *view.links[1:]) for start, view in self._placed]
        return tuple(map(np.concatenate, zip(*each, strict=True)))
