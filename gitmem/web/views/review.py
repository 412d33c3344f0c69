"""The review queue. Making it reads every memory, so the last one is shown while the next is made."""

import time
from typing import NamedTuple

from starlette.responses import Response

from gitmem.errors import Conflict, GitmemError
from gitmem.store import Store
from gitmem.upkeep import review
from gitmem.web.visit import Visit

_ITEMS = 10
_FRESH_SECONDS = 10  # The project's own files are not watched, and a change to them can make a memory stale.
_ACTIONS = {
    "keep": (review.keep, "Kept"),
    "forget": (review.forget, "Forgotten"),
    "replace": (review.replace, "Kept in place of the other"),
    "share": (review.share, "Shared"),
}


class Waiting(NamedTuple):
    item: review.Item
    stamps: list[object]


def queue(visit: Visit) -> Response:
    store = _store(visit)
    known = _fresh(visit, store) if visit.full else visit.viewer.last(f"review {store.repo}")
    current = [each.item for each in known or () if each.stamps == _stamps(visit, each.item)]
    page, teams = visit.page_of(current, _ITEMS), [tree.name for tree, _ in store.team_places()]
    return visit.show("review", page=page, teams=teams, is_for_everywhere=review.is_for_everywhere)


def decide(visit: Visit) -> Response:
    store, form = _store(visit), visit.form
    name, _, team = form.get("action", "").partition(":")
    if name not in _ACTIONS:
        raise GitmemError(f"There is no such action; use one of {', '.join(_ACTIONS)}.")
    for item, _ in visit.viewer.last(f"review {store.repo}") or ():
        if f"{item.kind} {item.memory.store} {item.memory.key} {item.memory.revision}" == form.get("item"):
            action, said = _ACTIONS[name]
            review.share(store, item, team) if name == "share" else action(store, item)
            return visit.go("/review", f"{said}: {item.memory.title}", repo=visit.query.get("repo", ""))
    raise Conflict("That memory changed in the meantime, so nothing was done; look at the queue again.")


def _store(visit: Visit) -> Store:
    return visit.store_for(visit.repo if visit.repo in visit.catalog.repos else "")


def _fresh(visit: Visit, store: Store) -> list[Waiting]:
    def make() -> list[Waiting]:
        return [Waiting(item, _stamps(visit, item)) for item in review.queue(store)]

    return visit.viewer.kept(f"review {store.repo}", (visit.catalog.number, time.time() // _FRESH_SECONDS), make)


def _stamps(visit: Visit, item: review.Item) -> list[object]:
    return [visit.catalog.stamp(memory) for memory in (item.memory, item.other) if memory]
