"""A segment: some memories' cards and postings, never changed once built. A row is one section of one memory."""

import hashlib
import os
import sys
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress, takewhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.memory.model import Card
from gitmem.search.sections import Document, Section, sections
from gitmem.search.table import TermTable
from gitmem.search.tokens import tokens

TITLE_WEIGHT = 2
ROW = np.dtype(
    [
        ("memory", "i4"),  # its place in the segment's cards
        ("section", "i4"),
        ("length", "f4"),
        ("time", "f8"),
        ("session", "i8"),  # a hash; 0 for none
        ("name", "i8"),  # a hash of store and key, which breaks ties the same way whatever the index's history
        ("passage", "i8"),  # a hash of the embedded text
    ]
)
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
    stamps, cards = [], []
    rows: list[tuple[float, ...]] = []
    postings: defaultdict[str, array[int]] = defaultdict(partial(array, "I"))
    for key, stamp, document in entries:
        card = _shared(document.memory.card())
        labels = tokens(" ".join((*card.tags, *card.files)))
        session, name = card.session and hash_of(card.session), hash_of(f"{card.store}/{key}")
        for number, section in enumerate(sections(document)):
            terms = tokens(section.title) * TITLE_WEIGHT + tokens(_body(section)) + labels
            row = len(rows) << COUNT_BITS
            for term, count in Counter(terms).items():
                postings[term].append(row | (count if count < MAX_COUNT else MAX_COUNT))
            rows.append((len(keys), number, len(terms), section.time, session or 0, name, hash_of(passage(section))))
        keys.append(key)
        stamps.append(stamp)
        cards.append(card)
    packed = {term.encode(): found.tobytes() for term, found in postings.items()}
    return Segment(keys, stamps, cards, np.array(rows, ROW), packed)


def merge(parts: Sequence[Part]) -> Segment:
    """One segment with what is alive in `parts`."""
    rows = []
    postings: defaultdict[bytes, bytes] = defaultdict(bytes)
    memories = row_count = 0
    for segment, alive in parts:
        kept = alive[segment.rows["memory"]]
        for term, packed in _renumbered(segment, kept, row_count):
            postings[term] += packed
        rows.append(segment.rows[kept])
        rows[-1]["memory"] = (np.cumsum(alive) - 1 + memories)[rows[-1]["memory"]]
        memories += int(alive.sum())
        row_count += len(rows[-1])
    return Segment(
        [key for segment, alive in parts for key in compress(segment.keys, alive)],
        [stamp for segment, alive in parts for stamp in compress(segment.stamps, alive)],
        [card for segment, alive in parts for card in compress(segment.cards, alive)],
        np.concatenate(rows),
        TermTable.of((term, postings.pop(term)) for term in sorted(postings)),
    )


def passage(section: Section) -> str:
    """The text that stands for a section's meaning."""
    return " ".join(f"{section.title} {_body(section)[:2000]}".split())


def hash_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _body(section: Section) -> str:
    return section.text.removeprefix(section.title)


def _shared(card: Card) -> Card:
    """Thousands of cards repeat these few strings."""
    return card._replace(**{name: sys.intern(getattr(card, name)) for name in ("store", "repo", "type", "source")})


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
