"""Which session records, and which of their turns, an agent may still be told."""

import re
from collections.abc import Iterable, Iterator

from gitmem.index.tokens import tokens
from gitmem.learn import conflicts
from gitmem.memory.model import Card, Memory
from gitmem.memory.record import Turn
from gitmem.search.vocabulary import COMMON, FILLER
from gitmem.store import searching
from gitmem.store.memories import Memories

# What a memory turns down by name, as in "never Celery" or "do not use `axios`".
_REJECTED = re.compile(
    r"(?i:\b(?:no|not|never|n['’]t|avoid|instead of) (?:use |add )?)(?:`([\w.-]+)`|([A-Z]\w+)|(\w+)(?=[.,;]|$))"
)


def usable(memories: Memories, cards: Iterable[Card]) -> Iterator[Memory]:
    loaded = filter(None, map(memories.load, cards))
    return (memory for memory in loaded if searching.may_show(memories, memory))


def still_holds(memories: Memories, turn: Turn) -> bool:
    """False once a memory that came from the turn is forgotten, superseded or corrected."""
    taught = (mark.rpartition("@") for mark in turn.taught)
    return all(any(card.digest[:6] == digest for card in memories.cards_with("id", id)) for id, _, digest in taught)


def is_overruled(memories: Memories, said: str) -> bool:
    """Whether a memory seems to say otherwise than these sentences of an old answer."""
    favoured = set(re.findall(r"[\w.-]*\w", said.lower())) - _rejected(said)
    if any(folder.cards_by(_rejected_by_rule, word) for folder in memories.folders() for word in favoured):
        return True
    return conflicts.any_against(memories, said.split(". ")[:4])


def _rejected_by_rule(card: Card) -> set[str]:
    return _rejected(card.title) if card.type in ("preference", "decision") else set()


def _rejected(text: str) -> set[str]:
    words = {"".join(groups).lower() for groups in _REJECTED.findall(text)}
    return {word for word in words if set(tokens(word)) - FILLER - COMMON}
