"""The memories that need a person's eye, and what can be done about each, from the terminal or the viewer."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple, get_args

from gitmem.errors import GitmemError
from gitmem.learn.known import ids_under
from gitmem.learn.statements import confirmed
from gitmem.memory.model import GLOBAL, PERSONAL, Card, Memory
from gitmem.review.pairs import Pair, pairs
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories
from gitmem.sync import teams

Kind = Literal["disputed", "conflict", "proposal", "belief", "stale", "duplicate"]
_KINDS = get_args(Kind)
_MARKS = frozenset(("conflicts", "disputed", "proposed"))


class Item(NamedTuple):
    kind: Kind
    memory: Memory
    reason: str
    other: Memory | None = None  # what it conflicts with, or duplicates
    gone: tuple[str, ...] = ()  # those of a stale memory's files that no longer exist

    def as_json(self) -> dict[str, Any]:
        other = self.other and self.other.as_json()
        return {"kind": self.kind, "reason": self.reason, "memory": self.memory.as_json(), "other": other}


class Doubts(NamedTuple):
    """What the memory files alone decide, which therefore holds until one of them changes."""

    items: list[Item]
    tied: list[Memory]  # to code, which may change at any time


def queue(store: Memories, known: Doubts | None = None) -> list[Item]:
    """For this project, its teams and `_global`: the most pressing kinds first, and each memory once."""
    with store.one_look():
        items, tied = known or doubts(store)
        items = [*items, *(item for memory in tied if (item := _stale(store, memory)))]
    first: dict[tuple[str, str], Item] = {}
    for item in sorted(items, key=lambda item: _KINDS.index(item.kind)):
        first.setdefault((item.memory.store, item.memory.key), item)
    return list(first.values())


def doubts(store: Memories) -> Doubts:
    """Reads only the files whose cards give cause."""
    with store.one_look():
        cards = [card for card in store.cards() if card.type != "session" or "disputed" in card.marks]
        memories = list(filter(None, (store.load(card) for card in cards if card.files or is_in_doubt(card))))
        items = [item for memory in memories for item in _concerns(store, memory)]
        items += [_pair_item(pair) for folder in store.folders() for pair in pairs(store, folder)]
    return Doubts(items, [memory for memory in memories if memory.files])


def is_in_doubt(card: Card) -> bool:
    return card.type == "belief" or not _MARKS.isdisjoint(card.marks)


def keep(store: Memories, item: Item, content: str | None = None) -> Memory:
    """Right as it stands, or with new text: a belief is confirmed, a stale memory tied anew, and a pair both stay."""
    store.require_user("review memories")
    return store.update(item.memory, content, **_settled(item))


def forget(store: Memories, item: Item) -> Memory:
    store.require_user("review memories")
    writing.change(store, remove=[item.memory], reason=f"Reviewed: {item.reason}")
    return item.memory


def replace(store: Memories, item: Item) -> Memory:
    """Keep this memory in place of the other one."""
    store.require_user("review memories")
    memory, other = item.memory, item.other
    if not other or other.store != memory.store:
        raise GitmemError("A memory can only replace one in the same store; forget the other one instead.")
    fields = _settled(item)
    fields.update(distinct=ids_under(memory, "distinct"), supersedes=[*memory.supersedes, other.id])
    draft = drafts.revised(store, memory, **fields)
    return writing.change(store, [draft], [other], reason=f"Supersedes {other.id}.")[0]


def share(store: Memories, item: Item, team: str = "") -> Memory:
    """Keep it and give it to the team, or make it global if that is what an agent proposed."""
    store.require_user("review memories")
    if is_for_everywhere(item):
        return store.update(item.memory, repo=GLOBAL, **_settled(item))
    store.team_place(team)  # With no team, nothing is changed.
    return teams.share(store, keep(store, item).id, team)


def is_for_everywhere(item: Item) -> bool:
    return item.memory.extra.get("proposed") == "global"


def _settled(item: Item) -> dict[str, Any]:
    memory = item.memory
    fields = confirmed(memory) if memory.type == "belief" or item.kind == "proposal" else {}
    match item.kind:
        case "disputed":
            return fields | {"disputed": None}
        case "proposal":
            return fields | {"proposed": None}
        case "stale":
            return fields | {"files": [name for name in memory.files if name not in item.gone]}
    if item.other:
        conflicts = [id for id in ids_under(memory, "conflicts") if id != item.other.id]
        return fields | {"conflicts": conflicts, "distinct": [*ids_under(memory, "distinct"), item.other.id]}
    return fields


def _concerns(store: Memories, memory: Memory) -> Iterator[Item]:
    if memory.extra.get("disputed"):
        yield Item("disputed", memory, "two copies were changed in different ways; edit it to say one thing")
    if memory.store == PERSONAL:
        rivals = (card for id in ids_under(memory, "conflicts") for card in store.cards_with("id", id))
        for other in filter(None, map(store.load, rivals)):
            yield Item("conflict", memory, f"it may contradict {other.id}", other)
        if wish := memory.extra.get("proposed"):
            yield Item("proposal", memory, f"an agent wants it {'in every project' if wish == 'global' else 'shared'}")
        if memory.type == "belief":
            yield Item("belief", memory, "it was inferred, and you have not confirmed it")


def _stale(store: Memories, memory: Memory) -> Item | None:
    if not store.project.root or store.freshness(memory) not in ("changed", "gone"):
        return None
    lost = store.runtime.freshness.losses(memory, store.project.root)
    gone = tuple(name for name, words in lost.items() if words is None)
    notes = [f"{name} is gone" for name in gone]
    notes += [f"{name} no longer has {', '.join(words)}" for name, words in lost.items() if words]
    return Item("stale", memory, "; ".join(notes), gone=gone)


def _pair_item(pair: Pair) -> Item:
    if pair.contradicts:
        return Item("conflict", pair.newer, f"it contradicts {pair.older.id}", pair.older)
    return Item("duplicate", pair.newer, f"it says much the same as {pair.older.id}", pair.older)
