"""The memories that need a person's eye, and what can be done about each, from the terminal or the viewer."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, get_args

from gitmem.errors import GitmemError
from gitmem.memory.model import GLOBAL, PERSONAL, Memory
from gitmem.store import Store, drafts, writing
from gitmem.sync import teams
from gitmem.upkeep.known import ids_under
from gitmem.upkeep.pairs import pairs
from gitmem.upkeep.statements import confirmed

Kind = Literal["disputed", "conflict", "proposal", "belief", "stale", "duplicate"]


class Item(NamedTuple):
    kind: Kind
    memory: Memory
    reason: str
    other: Memory | None = None  # what it conflicts with, or duplicates
    gone: tuple[str, ...] = ()  # those of a stale memory's files that no longer exist

    def as_json(self) -> dict[str, Any]:
        other = self.other and self.other.as_json()
        return {"kind": self.kind, "reason": self.reason, "memory": self.memory.as_json(), "other": other}


def queue(store: Store) -> list[Item]:
    """For this project, its teams and `_global`: the most pressing kinds first, and each memory once."""
    with store.one_look():
        memories = knowledge(store)
        by_id = {memory.id: memory for memory in memories}
        items = [item for memory in memories for item in _concerns(store, memory, by_id)]
        items += _pair_items(memories)
    first: dict[str, Item] = {}
    for item in sorted(items, key=lambda item: get_args(Kind).index(item.kind)):
        first.setdefault(str(item.memory.path), item)
    return list(first.values())


def knowledge(store: Store) -> list[Memory]:
    cards = (card for card in store.cards() if card.type != "session" or "disputed" in card.marks)
    return [memory for memory in map(store.load, cards) if memory]


def keep(store: Store, item: Item, content: str | None = None) -> Memory:
    """Right as it stands, or with new text: a belief is confirmed, a stale memory tied anew, and a pair both stay."""
    store.require_user("review memories")
    return store.update(item.memory, content, **_settled(item))


def forget(store: Store, item: Item) -> Memory:
    store.require_user("review memories")
    writing.change(store, remove=[item.memory], reason=f"Reviewed: {item.reason}")
    return item.memory


def replace(store: Store, item: Item) -> Memory:
    """Keep this memory in place of the other one."""
    store.require_user("review memories")
    memory, other = item.memory, item.other
    if not other or other.store != memory.store:
        raise GitmemError("A memory can only replace one in the same store; forget the other one instead.")
    fields = _settled(item)
    fields.update(distinct=ids_under(memory, "distinct"), supersedes=[*memory.supersedes, other.id])
    draft = drafts.revised(store, memory, **fields)
    return writing.change(store, [draft], [other], reason=f"Supersedes {other.id}.")[0]


def share(store: Store, item: Item, team: str = "") -> Memory:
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


def _concerns(store: Store, memory: Memory, by_id: dict[str, Memory]) -> Iterator[Item]:
    if memory.extra.get("disputed"):
        yield Item("disputed", memory, "two copies were changed in different ways; edit it to say one thing")
    if memory.store == PERSONAL:
        for other in filter(None, map(by_id.get, ids_under(memory, "conflicts"))):
            yield Item("conflict", memory, f"it may contradict {other.id}", other)
        if wish := memory.extra.get("proposed"):
            yield Item("proposal", memory, f"an agent wants it {'in every project' if wish == 'global' else 'shared'}")
        if memory.type == "belief":
            yield Item("belief", memory, "it was inferred, and you have not confirmed it")
    if store.project.root and store.freshness(memory) in ("changed", "gone"):
        lost = store.runtime.freshness.losses(memory, store.project.root)
        gone = tuple(name for name, words in lost.items() if words is None)
        notes = [f"{name} is gone" for name in gone]
        notes += [f"{name} no longer has {', '.join(words)}" for name, words in lost.items() if words]
        yield Item("stale", memory, "; ".join(notes), gone=gone)


def _pair_items(memories: Sequence[Memory]) -> Iterator[Item]:
    for pair in pairs(memories):
        if pair.contradicts:
            yield Item("conflict", pair.newer, f"it contradicts {pair.older.id}", pair.older)
        else:
            yield Item("duplicate", pair.newer, f"it says much the same as {pair.older.id}", pair.older)
