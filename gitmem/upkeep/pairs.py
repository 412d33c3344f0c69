"""Finding the memories that say much the same, or opposite things, without comparing every two."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitmem.learn.choices import alternatives
from gitmem.learn.relation import Relation, relate
from gitmem.memory.model import Memory, digest_of
from gitmem.search.tokens import tokens
from gitmem.upkeep.known import ids_under

NEAR = 0.75  # the share of their words that near-duplicates have in common
SHORT_CHARS = 300  # longer texts say too many things to contradict each other whole
_KEYS = 4  # rarest words by which a memory meets others
_MET = 20  # most recent holders of each word
_SERIES = 3  # a memory at odds with this many is one of a series, such as numbered notes


class Pair(NamedTuple):
    newer: Memory
    older: Memory
    contradicts: bool  # otherwise they are near-duplicates
    fuller: Memory | None = None  # the one that says all that the other does, if either


def pairs(memories: Sequence[Memory]) -> list[Pair]:
    """Within each repo's folder, oldest first."""
    memories = sorted(memories, key=lambda memory: (memory.created, memory.id))
    words = [frozenset(tokens(memory.content[:20_000])) for memory in memories]
    found = []
    for new, old in _meetings(memories, words):
        likeness = len(words[new] & words[old]) / len(words[new] | words[old])
        if pair := _judged(memories[new], memories[old], likeness):
            found.append(pair)
    odds = Counter(memory.id for pair in found if not pair.fuller for memory in (pair.newer, pair.older))
    return [pair for pair in found if pair.fuller or max(odds[pair.newer.id], odds[pair.older.id]) < _SERIES]


def _meetings(memories: Sequence[Memory], words: Sequence[frozenset[str]]) -> Iterator[tuple[int, int]]:
    holders = Counter(word for own in words for word in own)
    seen: defaultdict[tuple[str, str, str], list[int]] = defaultdict(list)
    for at, (memory, own) in enumerate(zip(memories, words, strict=True)):
        rarest = sorted((word for word in own if holders[word] > 1), key=lambda word: (holders[word], word))[:_KEYS]
        rivals = alternatives(memory.content) if len(memory.content) <= SHORT_CHARS and own else []
        places = [seen[memory.store, memory.repo, word] for word in {*rarest, *rivals}]
        yield from ((at, other) for other in sorted({other for place in places for other in place[-_MET:]}))
        for place in places:
            place.append(at)


def _judged(newer: Memory, older: Memory, likeness: float) -> Pair | None:
    if older.id in ids_under(newer, "distinct") or "signature" in newer.extra:
        return None  # The user chose to keep both; or it is a lesson, and those all read alike.
    if likeness == 1 and digest_of(newer.content) == digest_of(older.content):
        return Pair(newer, older, False, older)
    short = max(len(newer.content), len(older.content)) <= SHORT_CHARS
    comparable = likeness >= NEAR or (short and (likeness >= 0.3 or alternatives(newer.content)))
    relation = relate(newer.content, older.content) if comparable and short else Relation.UNRELATED
    if relation == Relation.CONTRADICTS:
        return Pair(newer, older, True)
    if likeness < NEAR and relation != Relation.REPEATS:
        return None
    shorter, longer = sorted((newer, older), key=lambda memory: len(memory.content))
    whole = relation == Relation.REPEATS or _opens(longer.content, shorter.content)
    return Pair(newer, older, False, longer if whole else None)


def _opens(longer: str, shorter: str) -> bool:
    """The same text, with more sentences after it."""
    start = shorter.casefold().rstrip(".")
    return longer.casefold().startswith((f"{start}. ", f"{start}.\n", f"{start}\n"))
