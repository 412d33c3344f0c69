"""Browsing and searching, among the memories or the forgotten ones."""

from typing import Any, NamedTuple

from starlette.responses import Response

from gitmem.api import Hit
from gitmem.api.browsing import Archived, Place
from gitmem.api.indexing import excerpt
from gitmem.memory import record
from gitmem.memory.key import Key
from gitmem.memory.model import TYPES, Card, Memory
from gitmem.web import finding
from gitmem.web.markup import cautions, headline_and_rest, preview
from gitmem.web.visit import EVERY_REPO, Visit

ROWS, HITS = 20, 10
_PREVIEW_CHARS = 200


class Row(NamedTuple):
    memory: Memory
    headline: str
    text: str
    cautions: list[str]
    terms: frozenset[str] = frozenset()
    forgotten: Archived | None = None


def memories(visit: Visit) -> Response:
    store, cards = visit.store, visit.store.browsing.cards(visit.places)
    facts: dict[str, Any] = _filters(visit, cards) | {
        "teams": visit.store_for(visit.repo).teams.of_repo(),
        "is_empty": not cards,
    }
    if text := visit.query.get("q", "").strip():
        hits = visit.page_of(finding.search(visit, visit.number("page", 1, 100) * HITS + 1), HITS)
        meant = store.indexing.did_you_mean(text, everywhere=bool(visit.repo))
        rows = list(map(_row_of_hit, hits.items))
        return visit.show("memories", page=hits, rows=rows, total=None, meant=meant, **facts)
    chosen = list(filter(finding.card_filter(visit), cards))
    page = visit.page_of(chosen, ROWS)
    rows = list(map(_row, store.load_many(page.items)))
    return visit.show("memories", page=page, rows=rows, total=len(chosen), meant="", **facts)


def forgotten(visit: Visit) -> Response:
    gone = [item for item in visit.store.browsing.forgotten() if _is_in_view(visit, item)]
    text = visit.query.get("q", "").strip()
    if text or any(map(visit.query.get, ("type", "tag", "only"))):  # Only then must all be read from history.
        passes = finding.card_filter(visit)
        read = {memory.path: (memory, item) for item in gone if passes((memory := item.memory()).card())}
        gone = [item for _, item in read.values()]
        if text:
            query = finding.query_of(visit, text, 100)
            found = visit.store.browsing.search_among(query, [memory for memory, _ in read.values()])
            hits = visit.page_of(found, ROWS)
            rows = [_row_of_hit(hit)._replace(forgotten=read[hit.memory.path][1]) for hit in hits.items]
            return _show_forgotten(visit, page=hits, rows=rows, total=None)
    page = visit.page_of(gone, ROWS)
    rows = [_row(item.memory())._replace(forgotten=item) for item in page.items]
    return _show_forgotten(visit, page=page, rows=rows, total=len(gone))


def _show_forgotten(visit: Visit, **facts: Any) -> Response:
    return visit.show("forgotten", **facts, **_filters(visit, visit.store.browsing.cards(visit.places)))


def _is_in_view(visit: Visit, item: Archived) -> bool:
    """A repo whose every memory is forgotten is no longer among the places."""
    place = Place(item.store_dir.name, Key.of(item.key).repo)
    is_named = visit.repo in (EVERY_REPO, place.repo) and visit.query.get("store", "") in ("", place.store)
    return is_named or place in visit.places


def _filters(visit: Visit, cards: list[Card]) -> dict[str, Any]:
    """What each filter offers."""
    return {
        "types": sorted({*TYPES, *(card.type for card in cards)}),
        "tags": sorted({tag.casefold() for card in cards for tag in card.tags}),
        "stores": list(dict.fromkeys(place.store for place in visit.everywhere)),
        "ONLY": finding.ONLY,
    }


def _row_of_hit(hit: Hit) -> Row:
    headline = headline_and_rest(hit.memory)[0]
    passage = hit.passage.lstrip("# ").removeprefix(headline)
    text = preview(excerpt(passage, hit.terms, _PREVIEW_CHARS), _PREVIEW_CHARS)
    return Row(hit.memory, headline, text, cautions(hit.memory, hit.freshness), hit.terms)


def _row(memory: Memory) -> Row:
    headline, text = headline_and_rest(memory)
    turns = record.turns(memory.content) if memory.type == "session" else []
    text = preview(record.parts(turns[0].text).answer if turns else text, _PREVIEW_CHARS)
    return Row(memory, headline, text.removeprefix(headline), cautions(memory))
