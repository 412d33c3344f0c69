"""An index as it stood at one moment, with its current sections numbered from 0. Searches read nothing else."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.index import languages
from gitmem.index.hashes import Hashes, Places
from gitmem.index.parts import Part
from gitmem.index.postings import Mask
from gitmem.index.rows import LINK, ROW
from gitmem.memory.model import Card

# The share of a section's match that passes to those after it (an answer follows its question) and before it.
CONTEXT = {1: 0.35, 2: 0.2, -1: 0.2, -2: 0.12}

Rows = NDArray[np.intp]
Scores = NDArray[np.float64]


class Postings(NamedTuple):
    term: Rows  # a place in the list of terms asked for
    row: Rows
    times: Scores


class View:
    def __init__(self, parts: Sequence[Part], cards: Sequence[Card], versions: Hashes) -> None:
        """Only the rows of these versions count, and `cards` are theirs. If several parts hold one, the first does."""
        self._parts, self._cards = parts, cards
        sizes = [len(part.rows) for part in parts]
        self._starts = np.cumsum([0, *sizes])
        owners = Places(versions).of(_column(parts, "version"))
        in_part = np.arange(len(parts)).repeat(sizes)
        first_part = np.full(len(cards) + 1, len(parts))  # The last is for the outdated rows, whose owner is -1.
        np.minimum.at(first_part, owners, in_part)
        self._kept: Mask = (owners >= 0) & (in_part == first_part[owners])
        self._owners = owners[self._kept]
        self._numbers = np.where(self._kept, np.cumsum(self._kept) - 1, -1)  # by a row's place among all the parts'
        self.columns = {name: _column(parts, name)[self._kept] for name in ROW.names or () if name != "version"}
        self.languages = languages.from_bits(int(np.bitwise_or.reduce(self.columns["languages"])))
        self.links = self._links()
        self._timeline = self._sessions_in_order()
        self.neighbours = np.array([self._neighbours(step) for step in CONTEXT], np.int32)

    def __len__(self) -> int:
        return len(self._owners)

    def card(self, row: int) -> Card:
        return self._cards[int(self._owners[row])]

    def postings(self, terms: Sequence[str], first_row: int) -> Postings:
        sizes, rows, counts = [], [], []
        for part, start in zip(self._parts, self._starts, strict=False):
            packed = part.postings(terms)
            found = part.packing.unpack(packed)
            sizes += [len(each) // part.packing.size for each in packed]
            rows.append(found["row"] + start)
            counts.append(found["count"])
        row = self._numbers[np.concatenate(rows)]
        term = np.tile(np.arange(len(terms)), len(self._parts)).repeat(sizes)
        current = row >= 0
        return Postings(term[current], row[current] + first_row, np.concatenate(counts)[current].astype(float))

    def terms_with(self, prefix: str) -> set[str]:
        """Some may be left over from sections that are no longer current."""
        return {term for part in self._parts for term in part.terms_with(prefix)}

    def holding(self, phrase: Sequence[str]) -> Mask:
        found = [part.holding(phrase) for part in self._parts]
        return np.concatenate([np.empty(0, bool), *found])[self._kept]

    def best_in_session(self, scores: Scores) -> Scores:
        rows, sessions = self._timeline
        best = np.zeros(len(rows))
        np.maximum.at(best, sessions, scores[rows])
        scores = scores.copy()
        scores[rows] = best[sessions]
        return scores

    def _neighbours(self, step: int) -> Rows:
        """For each row, the row `step` places later in its session, or -1."""
        rows, sessions = self._timeline
        same = np.roll(sessions, -step) == sessions
        same[slice(-step, None) if step > 0 else slice(-step)] = False
        found = np.full(len(self), -1)
        found[rows[same]] = np.roll(rows, -step)[same]
        return found

    def _links(self) -> tuple[NDArray[Any], ...]:
        """Rows, and the kind and name of a link that each holds."""
        links = np.concatenate([np.empty(0, LINK), *(part.links for part in self._parts)])
        rows = self._numbers[links["row"] + self._starts[:-1].repeat([len(part.links) for part in self._parts])]
        return rows[rows >= 0], links["kind"][rows >= 0], links["name"][rows >= 0]

    def _sessions_in_order(self) -> tuple[Rows, Rows]:
        """The rows that belong to a session, each session's together and in order of time; and its number."""
        rows = np.flatnonzero(self.columns["session"])
        rows = rows[np.lexsort([self.columns[name][rows] for name in ("section", "name", "time", "session")])]
        sessions = self.columns["session"][rows]
        return rows, np.cumsum(sessions != np.concatenate((sessions[:1], sessions[:-1])))


def _column(parts: Sequence[Part], name: str) -> NDArray[Any]:
    return np.concatenate([np.empty(0, ROW[name]), *(part.rows[name] for part in parts)])
