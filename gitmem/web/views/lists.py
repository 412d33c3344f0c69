"""Browsing and searching, among the memories or the forgotten ones."""

from functools import lru_cache
from typing import NamedTuple

from starlette.responses import Response

from gitmem.memory import record
from gitmem.memory.model import Card, Memory
from gitmem.store import Hit, fence, searching
from gitmem.store.folder import Folder
from gitmem.text import one_line
from gitmem.web import finding
from gitmem.web.visit import EVERY_REPO, Page, Visit

ROWS, HITS = 20, 10
_PREVIEW_CHARS = 200


class Row(NamedTuple):
    memory: Card | Memory
    text: str = ""
    cautions: tuple[str, ...] = ()
    terms: frozenset[str] = frozenset()


def memories(visit: Visit) -> Response:
    if visit.query.get("q", "").strip():
        hits = visit.page_of(finding.search(visit, visit.number("page", 1, 100) * HITS + 1), HITS)
        return visit.show("memories", page=hits, rows=list(map(row_of_hit, hits.items)), total=None)
    cards = visit.listing.narrowed(visit.query.get("type", ""), visit.query.get("tag", ""))
    page = visit.page_of(cards, ROWS)
    rows = [_row_of_card(visit.catalog.folder_of(c.store, c.repo), c.key, visit.catalog.stamp(c)) for c in page.items]
    return visit.show("memories", page=page, rows=list(filter(None, rows)), total=len(cards))


def forgotten(visit: Visit) -> Response:
    if not visit.full:
        return visit.show("forgotten", page=Page([], 1, False), rows=[])
    places = {(folder.tree, folder.repo) for folder in visit.listing.folders}
    items = [
        item
        for item in finding.archived(visit)
        if visit.repo == EVERY_REPO or (item.tree, item.key.split("/")[1]) in places
    ]
    if (query := finding.query_of(visit, 100)).text:
        found = searching.gated(visit.store, query, lambda q: searching.in_memories(map(finding.unearthed, items), q))
        hits = visit.page_of(found, ROWS)
        return visit.show("forgotten", page=hits, rows=list(map(row_of_hit, hits.items)))
    page = visit.page_of(items, ROWS)
    return visit.show("forgotten", page=page, rows=[_row(finding.unearthed(item)) for item in page.items])


def row_of_hit(hit: Hit) -> Row:
    text = _after_title(hit.memory, hit.excerpt(_PREVIEW_CHARS))
    return Row(hit.memory, text, tuple(fence.cautions(hit.memory, hit.freshness)), hit.terms)


@lru_cache(maxsize=1024)
def _row_of_card(folder: Folder | None, key: str, stamp: object) -> Row | None:
    document = folder.document(key) if folder else None
    return _row(document.memory) if document else None


def _row(memory: Memory) -> Row:
    turns = record.turns(memory.content) if memory.type == "session" else []
    text = one_line(turns[0].text if turns else memory.content, _PREVIEW_CHARS + len(memory.title))
    return Row(memory.card(), _after_title(memory, text), tuple(fence.cautions(memory)))


def _after_title(memory: Memory, text: str) -> str:
    """Most titles are the first line of the text, which need not be read twice."""
    text, start = text.lstrip("# "), memory.title.removesuffix("…")
    if not text.startswith(start):
        return text
    return text[len(start) :].lstrip(" .:") if start == memory.title else "…" + text[start.rfind(" ") + 1 :]
