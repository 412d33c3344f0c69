"""What the index keeps of one memory. Each of its sections is one Whoosh document, and one row of the ranking."""

import zlib
from functools import lru_cache
from sys import intern
from typing import Any, NamedTuple

import numpy as np

from gitmem.index import languages, links
from gitmem.index.hashes import hash_of
from gitmem.index.sections import Document, Section, sections
from gitmem.index.tokens import STOP_WORDS, analyse, tokens, words
from gitmem.memory.model import Card, Memory

ROW = np.dtype(
    [
        ("name", "i8"),  # a hash of store and key, which breaks ties the same way whatever the index's history
        ("version", "i8"),
        ("session", "i8"),  # a hash; 0 for none
        ("in_record", "?"),  # of a session
        ("section", "i4"),
        ("length", "i4"),  # in terms
        ("time", "f8"),
        ("is_turn", "?"),
        ("passage", "i8"),  # a hash of the embedded text
        ("languages", "i4"),  # a bit for each of `languages.NAMES`
    ]
)
LINK = np.dtype([("row", "i4"), ("kind", "i1"), ("name", "i8")])
BREAK = "¶"  # a term that no word gives, so that no phrase runs from a title into the text
UNRANKED = STOP_WORDS | {BREAK}  # Only phrases need them, and their postings would be a third of all.
SEPARATOR = "\0"  # between a section's terms, which as one string take a fraction of a list's memory
_FEW_TURNS = 10

Stamp = tuple[int, ...]
Tables = tuple[bytes, bytes]  # of `ROW`, and of `LINK` with rows counted from the memory's first


class Analysed(NamedTuple):
    card: Card
    version: int
    tables: Tables
    terms: list[str]  # of each section, in order of position


def analysed(document: Document, stamp: Stamp) -> Analysed:
    memory, card = document.memory, _interned(document.memory.card())
    version, session = version_of(card.key, stamp), hash_of(memory.session) if memory.session else 0
    of_memory = name_of(card), version, session, memory.type == "session"
    rows, ties, terms = [], [], []
    for number, section in enumerate(sections(document)):
        file_name = "" if section.start else " ".join(links.file_name_words(memory))
        find_terms = _remembered_terms if section.turn and number >= _FEW_TURNS else _terms
        found, length, spoken = find_terms(tuple(_texts(memory, section)), section.parts(), file_name)
        terms.append(found)
        ties += [(number, *link) for link in links_of(memory, section)]
        of_section = number, length, section.time, bool(section.turn), passage_of(section), spoken
        rows.append((*of_memory, *of_section))
    return Analysed(card, version, (np.array(rows, ROW).tobytes(), np.array(ties, LINK).tobytes()), terms)


def name_of(card: Card) -> int:
    return hash_of(f"{card.store}/{card.key}")


def version_of(key: str, stamp: Stamp) -> int:
    """One file at one moment. Python hashes numbers alike in every process, and fast enough for a scan of all files."""
    return hash((zlib.crc32(key.encode(errors="replace")), *stamp))


def links_of(memory: Memory, section: Section) -> list[tuple[int, int]]:
    return [(kind, hash_of(name)) for kind, name in links.names(memory, section)]


def passage_of(section: Section) -> int:
    return hash_of("\0".join(section.gist()))


def _interned(card: Card) -> Card:
    """Thousands of cards repeat these values, and `marshal` keeps them shared."""
    shared: dict[str, Any] = {name: intern(getattr(card, name)) for name in ("store", "repo", "type", "source")}
    return card._replace(**shared, files=tuple(map(intern, card.files)), tags=tuple(map(intern, card.tags)))


def _terms(texts: tuple[str, ...], prose: tuple[str, str], file_name: str) -> tuple[str, int, int]:
    """The words in their order, for phrases, then the other terms that find it. Also its length and languages."""
    spoken = languages.detect("\n".join(prose))
    in_order: list[str] = []
    others: list[str] = []
    length = 0
    for text in filter(None, texts):
        found = words(text).findall(text)
        for parts, wholes, ranking in map(analyse, found):
            in_order += parts
            others += wholes
            length += len(ranking)
        in_order.append(BREAK)
        if spoken:
            others += (stem for word in found for stem in languages.stems(word, spoken))
    # An id usually repeats the title, which counts enough already.
    others += sorted(set(tokens(file_name)).difference(in_order))
    return SEPARATOR.join(in_order + others) or BREAK, length, languages.as_bits(spoken)


# A record is indexed again after each turn, which is slow for a long one unless its earlier turns are remembered.
_remembered_terms = lru_cache(maxsize=500)(_terms)


def _texts(memory: Memory, section: Section) -> list[str]:
    """The title counts twice, as it is also in the parts. A turn's text already lists its files."""
    texts = [section.title, *section.parts(), *memory.tags[: links.MAX_LABELS]]
    if not section.turn:
        texts += section.files[: links.MAX_LABELS]
    elif not section.start and memory.title != section.title:
        texts.append(memory.title)
    if not section.start:
        texts += [*links.aliases(memory), str(memory.extra.get("description") or "")]
    return texts
