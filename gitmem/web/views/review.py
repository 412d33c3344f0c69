"""The review queue."""

import time

from starlette.responses import Response

from gitmem.api.review import Item
from gitmem.text import count as counted
from gitmem.web import api
from gitmem.web.viewer import Outcome
from gitmem.web.visit import EVERY_REPO, Visit

_ITEMS = 10


def queue(visit: Visit) -> Response:
    is_ready = visit.full or "done" in visit.query  # After a decision, little is left to work out.
    items = _items(visit) if is_ready else []
    page = visit.page_of(items, _ITEMS)
    return visit.show("review", is_ready=is_ready, page=page, total=len(items), review=visit.store.review)


def count(visit: Visit) -> Response:
    """For the dot. Code can go stale at any time, so nothing but making the queue tells its length."""
    with visit.viewer.counting:
        known = visit.viewer.to_review.get(visit.repo)
        is_current = known and known.holds_until > time.monotonic()
        return api.reply({"items": known.items if known and is_current else len(_items(visit))})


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
    visit.viewer.note_count(visit.repo, len(items), started)
    return items
