"""Browsing and searching, among the memories or the forgotten ones."""

from functools import lru_cache
from typing import NamedTuple

from starlette.responses import Response

from gitmem.memory import record
from gitmem.memory.model import Card, Memory
from gitmem.search.excerpt import excerpt
from gitmem.store import searching
from gitmem.store.folder import Folder
from gitmem.store.searching import Hit
from gitmem.web import finding
from gitmem.web.markup import cautions, headline_and_rest, preview
from gitmem.web.visit import EVERY_REPO, Page, Visit

ROWS, HITS = 20, 10
_PREVIEW_CHARS = 200


class Row(NamedTuple):
    memory: Card | Memory
    headline: str
    text: str
    cautions: list[str]
    terms: frozenset[str] = frozenset()


def memories(visit: Visit) -> Response:
    if visit.query.get("q", "").strip():
        hits = visit.page_of(finding.search(visit, visit.number("page", 1, 100) * HITS + 1), HITS)
        return visit.show("memories", page=hits, rows=list(map(_row_of_hit, hits.items)), total=None)
    cards = visit.listing.narrowed(visit.query.get("type", ""), visit.query.get("tag", ""))
    page = visit.page_of(cards, ROWS)
    rows = [_row_of_card(visit.catalog.folder_of(c.store, c.repo), c.key, visit.catalog.stamp(c)) for c in page.items]
    return visit.show("memories", page=page, rows=list(filter(None, rows)), total=len(cards))


def forgotten(visit: Visit) -> Response:
    if not visit.full:
        return visit.show("forgotten", page=Page([], 1, False), rows=[])
    places = {(folder.store_dir, folder.repo) for folder in visit.listing.folders}
    items = [
        item
        for item in finding.archived(visit)
        if visit.repo == EVERY_REPO or (item.store_dir, item.key.split("/")[1]) in places
    ]
    if (query := finding.query_of(visit, 100)).text:
        found = searching.gated(visit.store, query, lambda q: searching.in_memories(map(finding.unearthed, items), q))
        hits = visit.page_of(found, ROWS)
        return visit.show("forgotten", page=hits, rows=list(map(_row_of_hit, hits.items)))
    page = visit.page_of(items, ROWS)
    return visit.show("forgotten", page=page, rows=[_row(finding.unearthed(item)) for item in page.items])


def _row_of_hit(hit: Hit) -> Row:
    headline = headline_and_rest(hit.memory)[0]
    passage = hit.passage.lstrip("# ").removeprefix(headline)
    text = preview(excerpt(passage, hit.terms, _PREVIEW_CHARS), _PREVIEW_CHARS)
    return Row(hit.memory, headline, text, cautions(hit.memory, hit.freshness), hit.terms)


@lru_cache(maxsize=1024)
def _row_of_card(folder: Folder | None, key: str, stamp: object) -> Row | None:
    document = folder.document(key) if folder else None
    return _row(document.memory) if document else None


def _row(memory: Memory) -> Row:
    headline, text = headline_and_rest(memory)
    turns = record.turns(text) if memory.type == "session" else []
    text = preview(record.answer_and_files(turns[0].text)[0] if turns else text, _PREVIEW_CHARS)
    return Row(memory.card(), headline, text, cautions(memory))
