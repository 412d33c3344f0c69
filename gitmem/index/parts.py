"""An index is searched in parts: Whoosh's segments, and the changes that are not saved yet."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gitmem.index.postings import Mask, PostingCache, pack
from gitmem.index.rows import LINK, ROW, UNRANKED, Analysed, Stamp, Summary


class Part(ABC):
    """Some memories, whose rows are numbered from 0. Its contents never change."""

    def __init__(self, summaries: Sequence[Summary]) -> None:
        self.stamps = [summary.stamp for summary in summaries]
        self.cards = [summary.card for summary in summaries]
        self.places = {summary.key: place for place, summary in enumerate(summaries) if summary.key}
        self.rows = np.frombuffer(b"".join(summary.rows for summary in summaries), ROW)
        self.first_rows = np.cumsum([0, *(len(summary.rows) // ROW.itemsize for summary in summaries)])
        self.owners = np.arange(len(summaries), dtype=np.int32).repeat(np.diff(self.first_rows))
        self.links = np.frombuffer(b"".join(summary.links for summary in summaries), LINK).copy()
        self.links["row"] += self.first_rows[:-1].repeat([len(each.links) // LINK.itemsize for each in summaries])

    def stamp_of(self, key: str) -> Stamp:
        return self.stamps[self.places[key]]

    @abstractmethod
    def warm(self) -> PostingCache:
        """Gather all postings now, so that no search has to."""

    @abstractmethod
    def postings(self, terms: Sequence[str]) -> list[bytes]:
        """Packed, for each term. Those of `UNRANKED` have none."""

    @abstractmethod
    def terms_with(self, prefix: str) -> Iterable[str]: ...

    @abstractmethod
    def holding(self, phrase: Sequence[str]) -> Mask:
        """The rows that have these terms next to each other, in this order."""


class Unsaved(Part):
    """Searchable at once, since a Whoosh commit would take a good share of the time that a write may."""

    def __init__(self, memories: Sequence[Analysed]) -> None:
        super().__init__([memory.summary for memory in memories])
        self._terms = [terms for memory in memories for terms in memory.terms]
        self._cache: PostingCache | None = None

    def postings(self, terms: Sequence[str]) -> list[bytes]:
        return self.warm().get(terms)

    def terms_with(self, prefix: str) -> Iterable[str]:
        return (term for term in set[str]().union(*self._terms) if term.startswith(prefix))

    def holding(self, phrase: Sequence[str]) -> Mask:
        wanted = "\0".join(("", *phrase, ""))
        return np.array([wanted in "\0".join(("", *terms, "")) for terms in self._terms], bool)

    def warm(self) -> PostingCache:
        if not self._cache:
            postings = defaultdict(list)
            for row, terms in enumerate(self._terms):
                for term, count in Counter(terms).items():
                    postings[term].append((row, count))
            self._cache = PostingCache((term, pack(postings[term])) for term in postings.keys() - UNRANKED)
        return self._cache


class Current(NamedTuple):
    """A part, and which of its memories have not been changed or removed since."""

    part: Part
    alive: Mask

    @classmethod
    def none_of(cls, part: Part) -> "Current":
        return cls(part, np.zeros(len(part.cards), bool))

    def living(self) -> set[str]:
        return {key for key, place in self.part.places.items() if self.alive[place]}

    def marking(self, keys: Iterable[str], alive: bool) -> "Current":
        marked, places = self.alive.copy(), self.part.places
        marked[[places[key] for key in keys if key in places]] = alive
        return Current(self.part, marked)
