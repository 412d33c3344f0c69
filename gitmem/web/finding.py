"""From an address or a query to memories."""

import re
import time
from collections.abc import Callable

from gitmem.api import Hit
from gitmem.api.browsing import Archived, Query
from gitmem.errors import GitmemError, NotFound, Unreadable
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, Card, Memory
from gitmem.web.visit import Visit

# The choices of the `only` filter.
ONLY = {
    "pinned": "Pinned",
    "enforced": "Enforced",
    "agent": "Written by an agent",
    "unused": "Unused for 30 days",
    "noise": "Marked as noise",
    "muted": "Muted",
    "expired": "Expired",
}
_BEGUN_WORD = re.compile(r"\w{2,3}")  # The index itself completes longer ones.


def search(visit: Visit, limit: int) -> list[Hit]:
    hits = visit.store.browsing.search(query_of(visit, visit.text, limit), visit.places)
    if not hits and _BEGUN_WORD.fullmatch(visit.text):
        return visit.store.browsing.search(query_of(visit, f"{visit.text}*", limit), visit.places)
    return hits


def query_of(visit: Visit, text: str, limit: int) -> Query:
    type, tag, passes = visit.query.get("type"), visit.query.get("tag"), _only(visit)
    return Query(text, limit, (type,) if type else (), (tag,) if tag else (), skip=lambda card: not passes(card))


def filtered(visit: Visit, cards: list[Card]) -> list[Card]:
    if type := visit.query.get("type"):
        cards = [card for card in cards if card.type == type]
    if tag := visit.query.get("tag"):
        cards = [card for card in cards if tag.casefold() in map(str.casefold, card.tags)]
    return list(filter(_only(visit), cards)) if visit.query.get("only") else cards


def addressed(visit: Visit) -> Memory:
    """The memory that the path names."""
    return visit.store.browsing.at(visit.parts["store"], key_of(visit))


def forgotten_at(visit: Visit, store: str, key: str) -> Archived:
    for item in visit.store.browsing.forgotten():
        if (item.store_dir.name, item.key) == (store, key):
            return item
    raise NotFound(f"No memory matches {Key.of(key).id[:200]!r} here or among the forgotten; search for it.")


def addressed_or_forgotten(visit: Visit) -> tuple[Memory, Archived | None]:
    try:
        return addressed(visit), None
    except NotFound:
        item = forgotten_at(visit, visit.parts["store"], key_of(visit))
        return item.memory(), item


def moved(visit: Visit, digest: str = "") -> Memory:
    """The addressed memory under its new type or store or, given the `digest` of its text, its new repo or name."""
    store, repo, id = visit.parts["store"], visit.parts["repo"], visit.parts["id"]
    cards = visit.store.browsing.cards(visit.everywhere)
    found = [card for card in cards if card.id == id and (card.repo == repo or card.digest == digest)]
    found += [card for card in cards if (card.store, card.repo, card.digest) == (store, repo, digest)]
    if found:
        card = min(found, key=lambda card: (card.id != id, card.store != store))
        return visit.store.browsing.at(card.store, card.key)
    for problem in visit.store.problems():
        if problem.path.stem == id and repo in problem.path.parts:
            raise Unreadable(f"{problem}.")
    raise NotFound(f"No memory matches {id[:200]!r}; it may have been forgotten, so search for it.")


def key_of(visit: Visit) -> str:
    return Key(visit.parts["repo"], visit.parts["type"], visit.parts["id"]).path


def _only(visit: Visit) -> Callable[[Card], bool]:
    store = visit.store
    match visit.query.get("only", ""):
        case "":
            return lambda card: True
        case "pinned":
            return lambda card: card.pinned and card.store == PERSONAL
        case "enforced":
            return lambda card: "enforce" in card.marks
        case "agent":
            return lambda card: card.marks.get("by") == "agent"
        case "muted":
            return store.teams.is_muted
        case "expired":
            return lambda card: 0 < card.expires < time.time()
        case "unused":
            ids = {card.id for card in store.recall.unused(everywhere=True)}
        case "noise":
            ids = {id for id, usage in store.recall.usage().items() if usage.noise}
        case _:
            raise GitmemError(f"`only` must be one of {', '.join(ONLY)}.")
    return lambda card: card.id in ids
