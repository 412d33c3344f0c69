"""The review queue."""

import time

from starlette.responses import Response

from gitmem.api.review import Item
from gitmem.text import count as counted
from gitmem.web import api
from gitmem.web.viewer import Count, Outcome
from gitmem.web.visit import EVERY_REPO, Visit

_ITEMS = 10
_REST = 20  # times as long as a count took, so that a large store's keeps no core busy
_LONGEST_REST_SECONDS = 30


def queue(visit: Visit) -> Response:
    is_ready = visit.full or "done" in visit.query  # After a decision, little is left to work out.
    page = visit.page_of(_items(visit) if is_ready else [], _ITEMS)
    return visit.show("review", is_ready=is_ready, page=page, review=visit.store.review)


def count(visit: Visit) -> Response:
    """For the dot. Code can go stale at any time, so nothing but making the queue tells its length."""
    with visit.viewer.counting:
        known = visit.viewer.to_review.get(visit.repo, Count(0, 0))
        return api.reply({"items": known.items if known.holds_until > time.monotonic() else len(_items(visit))})


def decide(visit: Visit) -> Outcome:
    review, form = visit.store_for(visit.repo).review, visit.form
    item = review.find(form.get("item", ""), everywhere=visit.repo == EVERY_REPO)
    action, _, team = form.get("action", "").partition(":")
    return Outcome(visit.back or "/review", review.decide(item, action, form.get("text", ""), team=team))


def accept_all(visit: Visit) -> Outcome:
    """Only the changes that the page showed, as it showed them."""
    shown = [item for item in _items(visit) if item.key in visit.form.getlist("item")]
    return Outcome(visit.back or "/review", f"Accepted {counted(visit.store.review.accept_all(shown), 'change')}.")


def _items(visit: Visit) -> list[Item]:
    started = time.monotonic()
    items = visit.store_for(visit.repo).review.items(everywhere=visit.repo == EVERY_REPO)
    rest = min(_REST * (time.monotonic() - started), _LONGEST_REST_SECONDS)
    visit.viewer.to_review[visit.repo] = Count(len(items), time.monotonic() + rest)
    return items
