"""BM25 over a corpus: any word may match."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from gitmem.index.tokens import tokens
from gitmem.index.view import CONTEXT, Rows, Scores
from gitmem.search.corpus import Corpus

K1, B = 1.0, 0.65
QUERY_K = 8  # a word that a prompt repeats counts for more, up to a point
# Of a long prompt, the start and the end count: what lies between is usually pasted.
HEAD_CHARS, TAIL_CHARS = 3000, 500
HEAD_TERMS, TAIL_TERMS = 80, 16
CONTEXT_POSTINGS = 2000  # only the rarest words reach neighbours, which bounds the work


def query_terms(text: str) -> dict[str, int]:
    head = text[:HEAD_CHARS]
    found = tokens(f"{head}\n{text[len(head) :][-TAIL_CHARS:]}")
    counts = Counter(found)
    chosen = list(counts)[:HEAD_TERMS] + list(dict.fromkeys(reversed(found)))[:TAIL_TERMS]
    return {term: counts[term] for term in chosen}


class Keywords:
    """How each row matches the terms of one query."""

    def __init__(self, corpus: Corpus, counts: Mapping[str, int]) -> None:
        self.terms = list(counts)
        self._corpus = corpus
        self.term, self.row, times = corpus.postings(self.terms)
        self.holders = np.bincount(self.term, minlength=len(self.terms))
        repeats = np.array(list(counts.values()), float)
        self.emphasis = repeats * (QUERY_K + 1) / (repeats + QUERY_K)
        self._weights = self.emphasis * np.log(1 + (len(corpus) - self.holders + 0.5) / (self.holders + 0.5))
        lengths = corpus["length"]
        self._density = times / (1 - B + B * lengths / max(lengths.mean(), 1))[self.row]
        self._saturation = _saturated(self._density)
        self.scores = self.total(self._weights)

    def total(self, weights: Scores) -> Scores:
        """Each row's score when the terms have these weights."""
        return self._by_row(self.row, weights[self.term] * self._saturation)

    def context(self) -> Scores:
        """What each row gains when its neighbours' words count, more weakly, as its own."""
        size = len(self._corpus)
        order = np.argsort(self.holders, kind="stable")
        rare = np.empty(len(order), bool)
        rare[order] = (np.cumsum(self.holders[order]) <= CONTEXT_POSTINGS) & (self.holders[order] <= max(size / 4, 2))
        chosen = np.flatnonzero(rare[self.term] & (self._corpus["session"] != 0)[self.row])
        if not len(chosen):
            return np.zeros(size)
        term, row, density = self.term[chosen], self.row[chosen], self._density[chosen]
        reached = np.concatenate([row, *self._corpus.neighbours(row)])
        shares = np.outer([1, *CONTEXT.values()], density).ravel()[reached >= 0]
        cells, which = np.unique((np.tile(term, len(CONTEXT) + 1) * size + reached)[reached >= 0], return_inverse=True)
        pooled = _saturated(np.bincount(which, shares).astype(float))
        together = self._by_row(cells % size, self._weights[cells // size] * pooled)
        return np.maximum(together - self._by_row(row, self._weights[term] * self._saturation[chosen]), 0)

    def matched(self, row: int) -> frozenset[str]:
        return frozenset(self.terms[term] for term in self.term[self.row == row].tolist())

    def _by_row(self, rows: Rows, values: Scores) -> Scores:
        return np.bincount(rows, values, len(self._corpus)).astype(float, copy=False)


def _saturated(density: Scores) -> Scores:
    return density * (K1 + 1) / (density + K1)
