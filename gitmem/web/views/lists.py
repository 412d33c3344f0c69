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
from gitmem.web.visit import EVERY_REPO, Page, Visit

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
    if visit.text:
        hits = visit.page_of(finding.search(visit, visit.number("page", 1, 100) * HITS + 1), HITS)
        meant = visit.store.indexing.did_you_mean(visit.text, everywhere=bool(visit.repo))
        return _show(visit, "memories", hits, list(map(_row_of_hit, hits.items)), meant)
    page = visit.page_of(finding.filtered(visit, visit.cards), ROWS)
    return _show(visit, "memories", page, list(map(_row, visit.store.load_many(page.items))))


def forgotten(visit: Visit) -> Response:
    gone = [item for item in visit.store.browsing.forgotten() if _is_in_view(visit, item)]
    if any(map(visit.query.get, ("type", "tag", "only"))):  # Only then must all be read from history.
        cards = finding.filtered(visit, [item.memory().card() for item in gone])
        passing = {(card.store, card.key) for card in cards}
        gone = [item for item in gone if (item.store_dir.name, item.key) in passing]
    if visit.text:
        by_path = {item.store_dir.root / item.key: item for item in gone}
        query = finding.query_of(visit, visit.text, 100)
        hits = visit.page_of(visit.store.browsing.search_among(query, [item.memory() for item in gone]), ROWS)
        rows = [_row_of_hit(hit)._replace(forgotten=by_path[hit.memory.path]) for hit in hits.items]
        return _show(visit, "forgotten", hits, rows)
    page = visit.page_of(gone, ROWS)
    return _show(visit, "forgotten", page, [_row(item.memory())._replace(forgotten=item) for item in page.items])


def _show(visit: Visit, template: str, page: Page[Any], rows: list[Row], meant: str = "") -> Response:
    types, tags = visit.from_cards(_types_and_tags)
    stores = list(dict.fromkeys(place.store for place in visit.everywhere))
    offered = {"types": types, "tags": tags, "stores": stores, "only": finding.ONLY}
    teams = visit.store_for(visit.repo).teams.of_repo()
    return visit.show(template, page=page, rows=rows, meant=meant, offered=offered, teams=teams)


def _types_and_tags(cards: list[Card]) -> tuple[list[str], list[str]]:
    types = {*TYPES, *(card.type for card in cards)}
    return sorted(types), sorted({tag.casefold() for card in cards for tag in card.tags})


def _is_in_view(visit: Visit, item: Archived) -> bool:
    """A repo whose every memory is forgotten is no longer among the places."""
    place = Place(item.store_dir.name, Key.of(item.key).repo)
    is_named = visit.repo in (EVERY_REPO, place.repo) and visit.query.get("store", "") in ("", place.store)
    return is_named or place in visit.places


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
