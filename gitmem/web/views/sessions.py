"""What each agent session learned and was told."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from starlette.responses import Response

from gitmem.errors import NotFound
from gitmem.history import undo
from gitmem.memory.model import Card
from gitmem.recall import injections
from gitmem.recall.injections import Injection
from gitmem.text import count
from gitmem.web.totals import Total
from gitmem.web.visit import EVERY_REPO, Visit

_SESSIONS, _GLIMPSE, _TOLD = 8, 3, 100


class Session(NamedTuple):
    id: str
    repo: str
    started: float
    told: int  # memories
    chars: int
    cards: Sequence[Card] = ()

    @property
    def records(self) -> list[Card]:
        return [card for card in reversed(self.cards) if card.type == "session"]

    @property
    def learned(self) -> list[Card]:
        return [card for card in self.cards if card.type != "session"]


def timeline(visit: Visit) -> Response:
    page = visit.page_of(newest_first(visit), _SESSIONS)
    lately = {each.id: _blocks(injections.history(visit.store, session=each.id, limit=20)) for each in page.items}
    told = {id: [row for block in blocks for row in block][:_GLIMPSE] for id, blocks in lately.items()}
    return visit.show("sessions", page=page, told=told, glimpse=_GLIMPSE)


def show(visit: Visit) -> Response:
    id, everything = visit.parts["id"], visit.catalog.listing(visit.catalog.folders)
    if not (session := _session(id, visit.viewer.totals.by_session().get(id), everything.sessions.get(id, []))):
        raise NotFound(f"Nothing is left of a session {id[:80]!r}; choose one from the timeline.")
    history = injections.history(visit.store, session=id, limit=visit.number("page", 1, 1000) * _TOLD + 1)
    page = visit.page_of(history, _TOLD)
    records = list(filter(None, map(visit.store.load, session.records))) if visit.full else []
    return visit.show("session", session=session, page=page, blocks=_blocks(page.items), records=records)


def undo_session(visit: Visit) -> Response:
    undone = undo.session(visit.store, visit.form.get("session", ""))
    outcomes = {
        "removed": len(undone.removed),
        "put back": len(undone.restored),
        "kept, as changed since": len(undone.skipped),
    }
    said = [f"{count(number, 'memory', 'memories')} {what}" for what, number in outcomes.items() if number]
    return visit.go("/sessions", f"Undone: {'; '.join(said)}." if said else "There was nothing left to undo.")


def newest_first(visit: Visit) -> list[Session]:
    totals = visit.viewer.totals.by_session()

    def gather() -> list[Session]:
        repos, cards = {folder.repo for folder in visit.listing.folders}, visit.listing.sessions
        told = {id: total for id, total in totals.items() if visit.repo == EVERY_REPO or total.repo in repos}
        sessions = (_session(id, told.get(id), cards.get(id, [])) for id in told.keys() | cards)
        return sorted(filter(None, sessions), key=lambda session: (-session.started, session.id))

    return visit.viewer.kept("sessions", (visit.listing, totals), gather)


def _session(id: str, total: Total | None, cards: list[Card]) -> Session | None:
    if not cards:
        return Session(id, *total) if total else None
    repo, started, told, chars = total or Total(cards[-1].repo, cards[-1].created, 0, 0)
    return Session(id, repo, min(started, cards[-1].created), told, chars, cards)


def _blocks(history: Sequence[Injection]) -> list[list[Injection]]:
    """What arrived together, the newest block first and each in the order in which the agent read it."""
    return [list(rows)[::-1] for _, rows in groupby(history, lambda row: (row.time, row.agent, row.event))]
