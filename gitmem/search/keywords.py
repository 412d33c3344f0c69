"""BM25 over a corpus: any word may match."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property
from types import MappingProxyType

import numpy as np

from gitmem.index import languages
from gitmem.index.tokens import analyse, tokens, words
from gitmem.index.view import CONTEXT, Postings, Rows, Scores
from gitmem.search.corpus import Corpus

K1, B = 1.0, 0.65
QUERY_K = 8  # a word that a prompt repeats counts for more, up to a point
# Of a long prompt, the start and the end count: what lies between is usually pasted.
HEAD_CHARS, TAIL_CHARS = 3000, 500
HEAD_TERMS, TAIL_TERMS = 80, 16
CONTEXT_POSTINGS = 2000  # only the rarest words reach neighbours, which bounds the work
# In `cart.py` the name counts, and the whole. That it is a `py` file says nothing.
_EXTENSION = re.compile(r"\w\.(py|pyi|[cm]?[jt]sx?|rb|rs|go|java|kt|swift|cs|cc|cpp|[ch]|php|sh|md|txt)\b(?![.-]\w)")

Forms = Mapping[str, Collection[str]]  # for a term of the query, other terms that count as the same word


def query_terms(text: str) -> dict[str, int]:
    text = _counted(text)
    found = tokens(text)
    counts = Counter(found) - Counter(tokens(" ".join(_EXTENSION.findall(text))))
    chosen = list(counts)[:HEAD_TERMS] + list(dict.fromkeys(reversed(found)))[:TAIL_TERMS]
    return {term: counts[term] for term in chosen if term in counts}


def inflections(corpus: Corpus, text: str) -> Forms:
    """Each word's stems in the other languages that the corpus holds."""
    if not corpus.languages:
        return {}
    text = _counted(text)
    found = ((analyse(word).terms, word) for word in words(text).findall(text))
    return {terms[-1]: languages.stems(word, corpus.languages) for terms, word in found if terms}


def _counted(text: str) -> str:
    return f"{text[:HEAD_CHARS]}\n{text[HEAD_CHARS:][-TAIL_CHARS:]}"


class Keywords:
    """How each row matches the terms of one query."""

    def __init__(self, corpus: Corpus, counts: Mapping[str, int], forms: Forms = MappingProxyType({})) -> None:
        self.terms = list(counts)
        self._corpus, self._counts, self._forms = corpus, counts, forms
        others = [(place, form) for place, term in enumerate(self.terms) for form in sorted(forms.get(term, ()))]
        self._asked = self.terms + [form for _, form in others]
        self._found = corpus.postings(self._asked)
        owners = np.array([*range(len(self.terms)), *(place for place, _ in others)])
        self.term, self.row, self._times = _folded(self._found, owners, len(corpus)) if others else self._found
        self.holders = np.bincount(self.term, minlength=len(self.terms))
        repeats = np.array(list(counts.values()), float)
        self.emphasis = repeats * (QUERY_K + 1) / (repeats + QUERY_K)
        self._weights = self.emphasis * np.log(1 + (len(corpus) - self.holders + 0.5) / (self.holders + 0.5))

    @cached_property
    def scores(self) -> Scores:
        return self.total(self._weights)

    def plus(self, terms: Collection[str]) -> "Keywords":
        return Keywords(self._corpus, {**dict.fromkeys(terms, 1), **self._counts}, self._forms) if terms else self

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
        return frozenset(self._asked[term] for term in self._found.term[self._found.row == row].tolist())

    @cached_property
    def _density(self) -> Scores:
        lengths = self._corpus["length"]
        density: Scores = self._times / (1 - B + B * lengths / max(lengths.mean(), 1))[self.row]
        return density

    @cached_property
    def _saturation(self) -> Scores:
        return _saturated(self._density)

    def _by_row(self, rows: Rows, values: Scores) -> Scores:
        return np.bincount(rows, values, len(self._corpus)).astype(float, copy=False)


def _folded(found: Postings, owners: Rows, size: int) -> Postings:
    """One posting for each word and row, with the count of its commonest form there."""
    is_form = owners[found.term] != found.term
    shared = np.isin(owners[found.term], owners[found.term[is_form]])
    cells, which = np.unique(owners[found.term[shared]] * size + found.row[shared], return_inverse=True)
    times = np.zeros(len(cells))
    np.maximum.at(times, which, found.times[shared])
    term, row, alone = found.term[~shared], found.row[~shared], found.times[~shared]
    return Postings(np.append(term, cells // size), np.append(row, cells % size), np.append(alone, times))


def _saturated(density: Scores) -> Scores:
    return density * (K1 + 1) / (density + K1)
