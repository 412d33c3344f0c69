"""An index is searched in parts: Whoosh's segments, and the changes that are not saved yet."""

from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from gitmem.index.postings import Mask, Packing, PostingCache
from gitmem.index.rows import LINK, ROW, SEPARATOR, UNRANKED, Analysed, Tables


class Part(ABC):
    """Versions of some memories, whose rows are numbered from 0. It never changes, though they may be outdated."""

    def __init__(self, memories: Sequence[Tables]) -> None:
        self.rows = np.frombuffer(bytearray().join(rows for rows, _ in memories), ROW)
        self.links = np.frombuffer(bytearray().join(links for _, links in memories), LINK)
        self.packing = Packing(len(self.rows))
        first_rows = np.flatnonzero(self.rows["section"] == 0)
        self.links["row"] += first_rows.repeat([len(links) // LINK.itemsize for _, links in memories])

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
        super().__init__([memory.tables for memory in memories])
        self._sections = [terms for memory in memories for terms in memory.terms]
        self._cache: PostingCache | None = None

    def warm(self) -> PostingCache:
        if not self._cache:
            postings = defaultdict(list)
            for row, terms in enumerate(self._sections):
                for term, count in Counter(terms.split(SEPARATOR)).items():
                    postings[term].append((row, count))
            ranked = postings.keys() - UNRANKED
            self._cache = PostingCache((term, self.packing.pack(postings[term])) for term in ranked)
        return self._cache

    def postings(self, terms: Sequence[str]) -> list[bytes]:
        return self.warm().get(terms)

    def terms_with(self, prefix: str) -> Iterable[str]:
        return {term for terms in self._sections for term in terms.split(SEPARATOR) if term.startswith(prefix)}

    def holding(self, phrase: Sequence[str]) -> Mask:
        wanted = SEPARATOR.join(("", *phrase, ""))
        return np.array([wanted in f"{SEPARATOR}{terms}{SEPARATOR}" for terms in self._sections], bool)
