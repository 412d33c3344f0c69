"""The indexes of one search as a single run of rows, so that statistics span them all."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gitmem.index import links
from gitmem.index.hashes import hash_of
from gitmem.index.model import Model, Vector
from gitmem.index.postings import Mask
from gitmem.index.repo_index import RepoIndex
from gitmem.index.rows import UNRANKED
from gitmem.index.view import CONTEXT, Postings, Rows, Scores, View
from gitmem.memory.model import Card


class Corpus:
    def __init__(self, indexes: Sequence[RepoIndex]) -> None:
        self._indexes = indexes
        self.views = [index.view() for index in indexes]
        self.languages = sorted({name for view in self.views for name in view.languages})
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

    def terms_with(self, prefix: str) -> set[str]:
        return {term for view in self.views for term in view.terms_with(prefix)}

    def holding(self, phrase: Sequence[str]) -> Mask:
        if len(phrase) == 1 and phrase[0] not in UNRANKED:
            return self.holding_any(phrase)
        return np.concatenate([view.holding(phrase) for view in self.views])

    def holding_any(self, terms: Collection[str]) -> Mask:
        found = np.zeros(len(self), bool)
        found[self.postings(list(terms)).row] = True
        return found

    def named(self, name: str) -> Rows:
        """The first rows of the memories that answer to a name, given in its `links.spelling`."""
        rows, kinds, names = self._links
        found: Rows = rows[(names == hash_of(name)) & (kinds == links.OWN)]
        return found

    def cosines(self, model: Model, vector: Vector) -> Scores:
        """0 for unrelated texts whatever the model, 1 for the same text, NaN for a section not yet embedded."""
        cosines = np.full(len(self), np.nan)
        for index, (start, view) in zip(self._indexes, self._placed, strict=True):
            if len(view) and (vectors := index.vectors(model)):
                cosines[start : start + len(view)] = vectors.cosines(vector, view.columns["passage"])
        return model.calibrated(cosines)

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
