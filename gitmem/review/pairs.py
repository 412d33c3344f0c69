"""Finding the memories that say much the same, or opposite things.

Reading and comparing 10,000 texts takes seconds. So each text's words, and the verdict on each two, are kept in the
cache under the texts' digests. A later look reads only what is new, and finds what it would find without the cache.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from operator import attrgetter
from pathlib import Path
from typing import Literal, NamedTuple

from gitmem import __version__
from gitmem.errors import Unreadable
from gitmem.index import cachefile
from gitmem.index.tokens import tokens
from gitmem.learn import conflicts
from gitmem.memory import header, markdown
from gitmem.memory.mentions import listed
from gitmem.memory.model import Card, Memory
from gitmem.review.candidates import candidates
from gitmem.review.items import Item
from gitmem.state.index_generation import IndexGeneration
from gitmem.store.folder import Folder
from gitmem.store.memories import Memories

NEAR = 0.7  # the share of their words that near-duplicates have in common
AKIN = 0.3  # and that two texts need to be searched for a conflict, or to be one turn said twice
READ_CHARS = 20_000

Verdict = Literal["unrelated", "akin", "near", "conflict"]


class _Text(NamedTuple):
    content: str
    words: frozenset[str]
    family: frozenset[str]  # one name for all rival tools, so that "use npm" is compared with "use pnpm"


def pairs(memories: Memories, folder: Folder) -> Iterator[Item]:
    """Each newer memory with its older `other`, oldest first, without those that the user chose to keep apart."""
    saved = memories.home.cache / "pairs" / __version__ / folder.store_dir.name / folder.repo
    generation = IndexGeneration(memories.database).current()
    related = _related(folder, saved)
    if generation != IndexGeneration(memories.database).current():
        saved.unlink(missing_ok=True)  # A purge has emptied the cache meanwhile, and its words may be among ours.
    # A memory that is like many others, and the same as none, is one of a series, such as numbered notes.
    partners = Counter(card.key for new, old, _ in related if new.digest != old.digest for card in (new, old))
    for new, old, verdict in related:
        if new.digest != old.digest and max(partners[new.key], partners[old.key]) >= conflicts.MAX_CONFLICTS:
            continue
        newer, older = memories.load(new), memories.load(old)
        if not newer or not older or are_kept_apart(newer, older):
            continue
        if verdict == "conflict":
            yield Item("conflict", newer, f"it may contradict {older.id}", older)
        else:
            yield Item("duplicate", newer, f"it says much the same as {older.id}", older)


def are_kept_apart(one: Memory, other: Memory) -> bool:
    return one.id in listed(other.extra.get("distinct")) or other.id in listed(one.extra.get("distinct"))


def _related(folder: Folder, saved: Path) -> list[tuple[Card, Card, Verdict]]:
    cards = sorted(filter(conflicts.makes_a_claim, folder.cards()), key=attrgetter("created", "id"))
    try:
        known_words, known_verdicts = cachefile.read(saved)
    except cachefile.Damaged:
        known_words, known_verdicts = {}, {}
    read = cache(partial(_read, folder))
    words = {card.digest: known_words.get(card.digest) or _to_keep(read(card.key)) for card in cards}
    verdicts, related = {}, []
    for newer, places in zip(cards, candidates([words[card.digest] for card in cards]), strict=True):
        for older in (cards[place] for place in places):
            both = newer.digest + older.digest
            verdict = verdicts[both] = known_verdicts.get(both) or _judge(read(newer.key), read(older.key))
            if verdict in ("near", "conflict") or (verdict == "akin" and _say_one_turn_twice(newer, older)):
                related.append((newer, older, verdict))
    if words.keys() != known_words.keys():
        with suppress(OSError):  # The home may be read-only.
            cachefile.write(saved, (words, verdicts))
    return related


def _judge(newer: _Text, older: _Text) -> Verdict:
    likeness = conflicts.likeness(newer.words, older.words)
    if (likeness >= AKIN or newer.family & older.family) and conflicts.may_conflict(newer.content, older.content):
        return "conflict"
    if likeness >= NEAR:
        return "near"
    return "akin" if likeness >= AKIN else "unrelated"


def _say_one_turn_twice(one: Card, other: Card) -> bool:
    """As when the user and the agent each put a rule in their own words."""
    same_turn = "turn" in one.marks and (one.session, one.marks["turn"]) == (other.session, other.marks.get("turn"))
    return same_turn and one.marks.get("by") != other.marks.get("by")


def _to_keep(text: _Text) -> tuple[str, ...]:
    """Interned, so that the cache holds each word once."""
    return tuple(map(sys.intern, text.words | text.family))


def _read(folder: Folder, key: str) -> _Text:
    """Without parsing the front matter, which would take several times as long."""
    try:
        content = markdown.tidy(header.split(markdown.decode(folder.store_dir.read(key) or b"")).body[:READ_CHARS])
    except Unreadable:
        content = ""
    return _Text(content, frozenset(tokens(content)), frozenset(conflicts.rivals_of(content)[:1]))
