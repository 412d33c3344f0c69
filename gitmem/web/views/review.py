"""The review queue."""

from starlette.responses import Response

from gitmem.errors import Conflict, GitmemError
from gitmem.review import queue as review
from gitmem.store.memories import Memories
from gitmem.web.visit import Visit

_ITEMS = 10
_ACTIONS = {
    "keep": (review.keep, "Kept"),
    "forget": (review.forget, "Forgotten"),
    "replace": (review.replace, "Kept in place of the other"),
    "share": (review.share, "Shared"),
}


def queue(visit: Visit) -> Response:
    store = _store(visit)
    ready = visit.full or "said" in visit.query  # After a decision, little is left to work out.
    return visit.show(
        "review",
        ready=ready,
        page=visit.page_of(_queue(visit, store) if ready else [], _ITEMS),
        teams=[store_dir.name for store_dir, _ in store.team_places()],
        is_for_everywhere=review.is_for_everywhere,
        name_of=_name_of,
    )


def decide(visit: Visit) -> Response:
    store, form = _store(visit), visit.form
    name, _, team = form.get("action", "").partition(":")
    if name not in _ACTIONS:
        raise GitmemError(f"There is no such action; use one of {', '.join(_ACTIONS)}.")
    for item in _queue(visit, store):
        if _name_of(item) == form.get("item"):
            action, said = _ACTIONS[name]
            review.share(store, item, team) if name == "share" else action(store, item)
            return visit.go("/review", f"{said}: {item.memory.title}", repo=visit.query.get("repo", ""))
    raise Conflict("That memory changed in the meantime, so nothing was done; look at the queue again.")


def _name_of(item: review.Item) -> str:
    """So that a decision applies only to the very texts that were shown."""
    return " ".join([item.kind, *(f"{m.store} {m.key} {m.revision}" for m in (item.memory, item.other) if m)])


def _store(visit: Visit) -> Memories:
    return visit.store_for(visit.repo if visit.repo in visit.catalog.repos else "")


def _queue(visit: Visit, store: Memories) -> list[review.Item]:
    stamp = visit.catalog.number, store.team_places()
    return review.queue(store, visit.viewer.kept(f"review {store.repo}", stamp, lambda: review.doubts(store)))
