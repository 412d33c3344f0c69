"""What a store already holds, or has forgotten, on the subject of something about to be learned."""

import time

from gitmem.learn.choices import alternatives
from gitmem.learn.relation import MAX_COMPARED_CHARS, Relation, relate
from gitmem.memory.markdown import title_of
from gitmem.memory.model import Card, Memory
from gitmem.memory.names import new_id, suffix
from gitmem.search import ranking
from gitmem.search.query import Query
from gitmem.store import forgetting
from gitmem.store.memories import Memories

MAX_NEIGHBOURS = 12  # for each of the two searches


def related(store: Memories, text: str) -> list[tuple[Relation, Memory]]:
    """The memories in view that the text repeats or contradicts, or might. This is no recall, so no gate is asked."""
    shelves = [folder.index for folder in store.folders()]
    queries = filter(None, (text[:MAX_COMPARED_CHARS], " ".join(alternatives(text))))
    matches = (
        m for query in queries for m in ranking.search(shelves, Query(query, MAX_NEIGHBOURS, skip=only_tells), None)
    )
    cards = {(match.card.store, match.card.key): match.card for match in matches}
    judged = ((_relation(text, memory), memory) for memory in filter(None, map(store.load, cards.values())))
    return [(relation, memory) for relation, memory in judged if relation]


def learned_id(text: str, session: str, turn: str) -> str:
    """The same on every replay. Its last three characters alone depend on the turn."""
    return new_id(title_of(text), f"{session} {text}")[:-3] + suffix(f"{session} {turn}", 3)


def stays_gone(store: Memories, id: str, since: float) -> bool:
    """Whether this memory was forgotten, or its like from the same session, or its like at any time after `since`.

    A replayed hook looks like a new turn of its session, so only another session can bring the words back.
    """
    if id in forgetting.Gone(store):
        return True
    sql = "SELECT id FROM forgotten WHERE id GLOB ? AND (time > ? OR id GLOB ?)"
    rows = store.database.run(sql, f"{id[:-6]}??????", since, f"{id[:-3]}???")
    # Giving way to a newer memory is not the user saying "forget that".
    return bool(rows) and not {old for card in store.cards() for old in card.supersedes} >= {row[0] for row in rows}


def first_time(store: Memories, what: str) -> bool:
    """True once for each `what`, however often it is replayed."""
    return bool(store.database.run("INSERT OR IGNORE INTO handled VALUES (?, ?) RETURNING 1", what, time.time()))


def ids_under(memory: Memory, key: str) -> list[str]:
    """A front matter list, however a hand edit left it."""
    value = memory.extra.get(key) or []
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]


def only_tells(card: Card) -> bool:
    """Tells what happened, and so claims nothing."""
    return card.type == "session" or "signature" in card.marks


def _relation(text: str, memory: Memory) -> Relation:
    relation = relate(text, memory.content)
    # Repeating one sentence of a longer memory vouches for none of the rest.
    partly = relation == Relation.REPEATS and relate(memory.content, text) != Relation.REPEATS
    return Relation.UNRELATED if partly else relation
