"""From a query or an address to memories. Nothing here looks among the secret ones, as `Store.get` would."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from gitmem.errors import NotFound
from gitmem.memory.model import SECRET, Card, Memory, key_of
from gitmem.search.query import Query
from gitmem.store import forgetting, hand_edits, lookup, searching
from gitmem.store.forgetting import Archived
from gitmem.store.searching import Hit
from gitmem.web.visit import Visit

_BEGUN_WORD = re.compile(r"\w{1,3}")  # The index itself completes longer ones.


def search(visit: Visit, limit: int) -> list[Hit]:
    def find(query: Query) -> list[Hit]:
        if not (folders := visit.listing.folders):
            return []
        hits = searching.in_folders(visit.store, folders, query)
        if not hits and _BEGUN_WORD.fullmatch(query.text):
            endings = islice(re.finditer(rf" {query.text.casefold()}\w+", visit.listing.titles), 5)
            hits = searching.in_folders(visit.store, folders, replace(query, text="".join(m[0] for m in endings)))
        return hits

    return searching.gated(visit.store, query_of(visit, limit), find)


def query_of(visit: Visit, limit: int) -> Query:
    types, tags = ((value,) if (value := visit.query.get(name)) else () for name in ("type", "tag"))
    return Query(visit.query.get("q", "").strip(), limit, types, tags)


def by_ref(visit: Visit, ref: str) -> Memory:
    """By id, its suffix, a unique prefix, or path; the current project first."""
    card = visit.catalog.named(ref)
    for exactly in (True, False):
        for listing in (visit.near, visit.catalog.listing(visit.catalog.folders)) if not card else ():
            files = ((visit.store.store_dir(each.store), each.key, each) for each in listing.cards)
            card = card or next(iter(lookup.pick(visit.store, ref, files, exactly)), None)
    return _loaded(visit, card, ref)


def addressed(visit: Visit) -> Memory:
    """The memory that the path names."""
    return _loaded(visit, visit.catalog.card(visit.parts["store"], visit.parts["repo"], _key(visit)), visit.parts["id"])


def addressed_or_forgotten(visit: Visit) -> tuple[Memory, bool]:
    """Also whether it is forgotten."""
    try:
        return addressed(visit), False
    except NotFound:
        for item in archived(visit):
            if (item.store_dir.name, item.key) == (visit.parts["store"], _key(visit)):
                return unearthed(item), True
        raise


def archived(visit: Visit) -> Iterator[Archived]:
    return (item for item in forgetting.archived(visit.store, everywhere=True) if item.store_dir.name != SECRET)


def unearthed(item: Archived) -> Memory:
    return hand_edits.placeholder(item.store_dir, item.key, item.read() or b"")


def _key(visit: Visit) -> str:
    return key_of(visit.parts["repo"], visit.parts["type"], visit.parts["id"])


def _loaded(visit: Visit, card: Card | None, ref: str) -> Memory:
    if not card or not (memory := visit.store.load(card)):
        raise NotFound(f"No memory matches {ref[:200]!r}; it may have been forgotten, so search for it.")
    return memory
