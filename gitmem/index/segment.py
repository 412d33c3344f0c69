"""A segment: some memories' cards and postings, never changed once built. A row is one section of one memory."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, takewhile
from sys import intern
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gitmem.index import links
from gitmem.index.postings import Index, Inverter, Mask
from gitmem.index.sections import Document, Section, sections
from gitmem.index.table import TermTable
from gitmem.index.tokens import tokens
from gitmem.memory.model import Card, Memory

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
BULK = 100  # memories from which postings go straight into a table, which is smaller than a dict but slower to make
_NO_MARKS: dict[str, Any] = {}

Stamp = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Segment:
    keys: list[str]
    stamps: list[Stamp]
    cards: list[Card]
    rows: NDArray[Any]
    links: NDArray[Any]
    postings: Index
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
    rows, ties, inverter = bytearray(), bytearray(), Inverter()
    for key, stamp, document in entries:
        memory = document.memory
        owner = len(keys), hash_of(f"{memory.store}/{key}"), hash_of(memory.session) if memory.session else 0
        for number, section in enumerate(sections(document)):
            row, terms = len(rows) // ROW.itemsize, _terms(memory, section)
            inverter.add_row(row, terms)
            ties += np.array([(row, *link) for link in links_of(memory, section)], LINK).tobytes()
            facts = (*owner, number, len(terms), section.time, bool(section.turn), passage_of(section))
            rows += np.array(facts, ROW).tobytes()
        keys.append(key)
        stamps.append(stamp)
        cards.append(_shared(memory.card()))
    postings = dict(inverter.items()) if len(keys) < BULK else TermTable.of(inverter.items())
    return Segment(keys, stamps, cards, np.frombuffer(rows, ROW), np.frombuffer(ties, LINK), postings)


def merge(parts: Sequence[Part]) -> Segment:
    """One segment with what is alive in `parts`."""
    rows, ties, inverter = [], [], Inverter()
    memories = row_count = 0
    for segment, alive in parts:
        kept = alive[segment.rows["memory"]]
        inverter.add_index(segment.postings, kept, row_count)
        rows.append(_renumbered(segment.rows, "memory", alive, memories))
        ties.append(_renumbered(segment.links, "row", kept, row_count))
        memories += int(alive.sum())
        row_count += len(rows[-1])
    return Segment(
        [key for segment, alive in parts for key in compress(segment.keys, alive)],
        [stamp for segment, alive in parts for stamp in compress(segment.stamps, alive)],
        [card for segment, alive in parts for card in compress(segment.cards, alive)],
        np.concatenate(rows),
        np.concatenate(ties),
        TermTable.of(inverter.items()),
    )


def links_of(memory: Memory, section: Section) -> list[tuple[int, int]]:
    return [(kind, hash_of(name)) for kind, name in links.names(memory, section)]


def passage_of(section: Section) -> int:
    return hash_of("\0".join(section.gist()))


def hash_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def _terms(memory: Memory, section: Section) -> list[str]:
    """The title counts twice, as it is also in the parts. A turn's text already lists its files."""
    texts = [section.title, *section.parts(), *memory.tags[: links.MAX_LABELS]]
    if not section.turn:
        texts += section.files[: links.MAX_LABELS]
    elif not section.start and memory.title != section.title:
        texts.append(memory.title)
    return tokens("\n".join(texts))


def _shared(card: Card) -> Card:
    """Thousands of cards repeat these few values."""
    strings: dict[str, Any] = {name: intern(getattr(card, name)) for name in ("repo", "type", "source", "session")}
    return card._replace(**strings, marks=card.marks or _NO_MARKS)


def _renumbered(records: NDArray[Any], column: str, kept: Mask, first: int) -> NDArray[Any]:
    """The records whose `column` points at something kept, when what is kept is numbered from `first`."""
    records = records.compress(kept[records[column]])
    records[column] = (np.cumsum(kept) - 1 + first)[records[column]]
    return records
