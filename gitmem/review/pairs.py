"""Finding the memories that say much the same, or opposite things."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from gitmem.errors import Unreadable
from gitmem.index.tokens import tokens
from gitmem.learn import conflicts
from gitmem.learn.keeping import as_list
from gitmem.memory import header, markdown
from gitmem.memory.model import Card, Memory
from gitmem.review.candidates import candidates
from gitmem.store.folder import Folder
from gitmem.store.memories import Memories

NEAR = 0.7  # the share of their words that near-duplicates have in common
NEAR_IN_ONE_TURN = 0.3  # as when the user and the agent each put a rule in their own words
AKIN = 0.3  # and that two texts need before they are searched for a conflict
READ_CHARS = 20_000


class Pair(NamedTuple):
    newer: Memory
    older: Memory
    contradicts: bool  # otherwise they are near-duplicates


def pairs(memories: Memories, folder: Folder) -> list[Pair]:
    """Oldest first, without those that the user chose to keep apart."""
    found = []
    for newer_card, older_card, contradicts in folder.derived("pairs", partial(_compare, folder)):
        newer, older = memories.load(newer_card), memories.load(older_card)
        if newer and older and not are_kept_apart(newer, older):
            found.append(Pair(newer, older, contradicts))
    return found


def are_kept_apart(one: Memory, other: Memory) -> bool:
    return one.id in as_list(other.extra.get("distinct")) or other.id in as_list(one.extra.get("distinct"))


def _compare(folder: Folder, cards: list[Card]) -> list[tuple[Card, Card, bool]]:
    cards = sorted((card for card in cards if not conflicts.claims_nothing(card)), key=attrgetter("created", "id"))
    texts = [_text(folder, card) for card in cards]
    found = list(_judged(cards, texts))
    # A memory that is like many others, and the same as none, is one of a series, such as numbered notes.
    partners = Counter(card.key for pair in found if pair[0].digest != pair[1].digest for card in pair[:2])
    return [
        (newer, older, contradicts)
        for newer, older, contradicts in found
        if newer.digest == older.digest or max(partners[newer.key], partners[older.key]) < conflicts.MAX_CONFLICTS
    ]


def _judged(cards: Sequence[Card], texts: Sequence[str]) -> Iterator[tuple[Card, Card, bool]]:
    words = [frozenset(tokens(text)) for text in texts]
    # A tool stands for its whole family, so that "use npm" is compared with "use pnpm".
    families = [frozenset(conflicts.rivals_of(text)[:1]) for text in texts]
    for new, old in candidates([own | family for own, family in zip(words, families, strict=True)]):
        likeness, newer, older = conflicts.likeness(words[new], words[old]), cards[new], cards[old]
        if (likeness >= AKIN or families[new] & families[old]) and conflicts.may_conflict(texts[new], texts[old]):
            yield newer, older, True
        elif likeness >= NEAR or (likeness >= NEAR_IN_ONE_TURN and _say_one_turn_twice(newer, older)):
            yield newer, older, False


def _say_one_turn_twice(one: Card, other: Card) -> bool:
    same_turn = "turn" in one.marks and (one.session, one.marks["turn"]) == (other.session, other.marks.get("turn"))
    return same_turn and one.marks.get("by") != other.marks.get("by")


def _text(folder: Folder, card: Card) -> str:
    """Without parsing the front matter, which would take several times as long."""
    try:
        return markdown.tidy(header.split(markdown.decode(folder.store_dir.read(card.key) or b"")).body[:READ_CHARS])
    except Unreadable:
        return ""
