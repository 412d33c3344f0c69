"""What a store already holds, or has forgotten, on the subject of something about to be learned."""

from gitmem.learn.choices import alternatives
from gitmem.learn.relation import MAX_COMPARED_CHARS, Relation, relate
from gitmem.memory.model import Card, Memory
from gitmem.search import ranking
from gitmem.search.query import Query
from gitmem.store import Store, forgetting

MAX_NEIGHBOURS = 12  # for each of the two searches


def related(store: Store, text: str) -> list[tuple[Relation, Memory]]:
    """The memories in view that the text repeats or contradicts, or might. This is no recall, so no gate is asked."""
    shelves = [folder.shelf for folder in store.folders()]
    queries = filter(None, (text[:MAX_COMPARED_CHARS], " ".join(alternatives(text))))
    matches = (m for query in queries for m in ranking.search(shelves, Query(query, MAX_NEIGHBOURS, skip=_tells), None))
    cards = {(match.card.store, match.card.key): match.card for match in matches}
    judged = ((_relation(text, memory), memory) for memory in filter(None, map(store.load, cards.values())))
    return [(relation, memory) for relation, memory in judged if relation]


def stays_gone(store: Store, id: str, since: float) -> bool:
    """Whether this memory was forgotten, or one that differs only in its suffix was forgotten after `since`."""
    if forgetting.was_forgotten(store, id):
        return True
    stem = id.rpartition("-")[0]
    rows = store.database.run("SELECT id FROM forgotten WHERE id GLOB ? AND time > ?", f"{stem}-??????", since)
    # Giving way to a newer memory is not the user saying "forget that".
    return bool(rows) and not {old for card in store.cards() for old in card.supersedes} >= {row[0] for row in rows}


def ids_under(memory: Memory, key: str) -> list[str]:
    """A front matter list, however a hand edit left it."""
    value = memory.extra.get(key) or []
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def _tells(card: Card) -> bool:
    """Tells what happened, and so claims nothing."""
    return card.type == "session" or "signature" in card.marks


def _relation(text: str, memory: Memory) -> Relation:
    relation = relate(text, memory.content)
    # Repeating one sentence of a longer memory vouches for none of the rest.
    partly = relation == Relation.REPEATS and relate(memory.content, text) != Relation.REPEATS
    return Relation.UNRELATED if partly else relation
