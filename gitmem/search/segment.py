"""A segment: some memories' cards and postings, never changed once built. A row is one section of one memory."""

import hashlib
import os
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress, takewhile
from sys import intern
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.memory.model import Card, Memory
from gitmem.search import links
from gitmem.search.sections import Document, Section, sections
from gitmem.search.table import TermTable
from gitmem.search.tokens import tokens

ROW = np.dtype(
    [
        ("memory", "i4"),  # its place in the segment's cards
        ("name", "i8"),  # a hash of store and key, which breaks ties the same way whatever the index's history
        ("session", "i8"),  # a hash; 0 for none
        ("section", "i4"),
        ("length", "i4"),  # in terms
        ("time", "f8"),
        ("is_turn", "?"),
        ("passage", "i8"),  # a hash of the embedded text
    ]
)
LINK = np.dtype([("row", "i4"), ("kind", "i1"), ("name", "i8")])
# A posting is 32 bits: the row, then how often the term occurs in it.
COUNT_BITS, MAX_COUNT = 8, 255

Stamp = tuple[int, ...]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Segment:
    keys: list[str]
    stamps: list[Stamp]
    cards: list[Card]
    rows: NDArray[Any]
    links: NDArray[Any]
    postings: dict[bytes, bytes] | TermTable  # a dict until it is first merged
    name: str = field(default_factory=lambda: os.urandom(8).hex())

    @cached_property
    def places(self) -> dict[str, int]:
        return dict(zip(self.keys, range(len(self.keys)), strict=True))

    def terms_with(self, prefix: bytes) -> Iterable[bytes]:
        if isinstance(self.postings, dict):
            return (term for term in self.postings if term.startswith(prefix))
        return takewhile(lambda term: term.startswith(prefix), self.postings.terms_from(prefix))


class Part(NamedTuple):
    """A segment, and which of its memories are still current."""

    segment: Segment
    alive: Mask

    @classmethod
    def whole(cls, segment: Segment) -> "Part":
        return cls(segment, np.ones(len(segment.keys), bool))

    def without(self, keys: Iterable[str]) -> "Part":
        alive, places = self.alive.copy(), self.segment.places
        alive[[places[key] for key in keys if key in places]] = False
        return Part(self.segment, alive)


def build(entries: Iterable[tuple[str, Stamp, Document]]) -> Segment:
    keys: list[str] = []
    stamps, cards, ties = [], [], []
    rows: list[tuple[float, ...]] = []
    postings: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
    for key, stamp, document in entries:
        memory = document.memory
        owner = len(keys), hash_of(f"{memory.store}/{key}"), hash_of(memory.session) if memory.session else 0
        for number, section in enumerate(sections(document)):
            terms = _terms(memory, section)
            row = len(rows) << COUNT_BITS
            for term, count in Counter(terms).items():
                postings[term].append(row | (count if count < MAX_COUNT else MAX_COUNT))
            ties += [(len(rows), *link) for link in links_of(memory, section)]
            rows.append((*owner, number, len(terms), section.time, bool(section.turn), passage_of(section)))
        keys.append(key)
        stamps.append(stamp)
        cards.append(_shared(memory.card()))
    packed = {term.encode(): found.tobytes() for term, found in postings.items()}
    return Segment(keys, stamps, cards, np.array(rows, ROW), np.array(ties, LINK), packed)


def merge(parts: Sequence[Part]) -> Segment:
    """One segment with what is alive in `parts`."""
    rows, ties = [], []
    postings: defaultdict[bytes, bytes] = defaultdict(bytes)
    memories = row_count = 0
    for segment, alive in parts:
        kept = alive[segment.rows["memory"]]
        for term, packed in _renumbered(segment, kept, row_count):
            postings[term] += packed
        rows.append(segment.rows[kept])
        rows[-1]["memory"] = (np.cumsum(alive) - 1 + memories)[rows[-1]["memory"]]
        ties.append(segment.links[kept[segment.links["row"]]])
        ties[-1]["row"] = (np.cumsum(kept) - 1 + row_count)[ties[-1]["row"]]
        memories += int(alive.sum())
        row_count += len(rows[-1])
    return Segment(
        [key for segment, alive in parts for key in compress(segment.keys, alive)],
        [stamp for segment, alive in parts for stamp in compress(segment.stamps, alive)],
        [card for segment, alive in parts for card in compress(segment.cards, alive)],
        np.concatenate(rows),
        np.concatenate(ties),
        TermTable.of((term, postings.pop(term)) for term in sorted(postings)),
    )


def links_of(memory: Memory, section: Section) -> list[tuple[int, int]]:
    return [(kind, hash_of(name)) for kind, name in links.names(memory, section)]


def passage_of(section: Section) -> int:
    return hash_of("\0".join(section.gist()))


def hash_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _terms(memory: Memory, section: Section) -> list[str]:
    """The title counts twice, as it is also in the parts. A turn's text already lists its files."""
    return tokens("\n".join((section.title, *section.parts(), *memory.tags, *(() if section.turn else section.files))))


def _shared(card: Card) -> Card:
    """Thousands of cards repeat these few strings."""
    return card._replace(repo=intern(card.repo), type=intern(card.type), source=intern(card.source))


def _renumbered(segment: Segment, kept: Mask, first_row: int) -> Iterator[tuple[bytes, bytes]]:
    """The postings of the kept rows, which are numbered from `first_row`."""
    items = list(segment.postings.items())
    packed = np.frombuffer(b"".join(found for _, found in items), np.uint32)
    numbers = (np.cumsum(kept) - 1 + first_row).astype(np.uint32)
    keep = kept[packed >> COUNT_BITS]
    data = (numbers[packed[keep] >> COUNT_BITS] << COUNT_BITS | packed[keep] & MAX_COUNT).tobytes()
    ends = np.cumsum(keep, dtype=np.uint32)[np.cumsum([len(found) // 4 for _, found in items], dtype=int) - 1] * 4
    start = 0
    for (term, _), end in zip(items, ends.tolist(), strict=True):
        if end > start:
            yield term, data[start:end]
        start = end
