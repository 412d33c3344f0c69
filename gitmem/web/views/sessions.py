"""What each agent session learned and was told."""

import time
from bisect import bisect_right
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from starlette.responses import Response

from gitmem.api.recall import Injection, Occasion
from gitmem.api.sessions import Session
from gitmem.errors import GitmemError, NotFound
from gitmem.memory import record
from gitmem.text import count, timestamp
from gitmem.web.viewer import Outcome
from gitmem.web.views.changing import NOISE
from gitmem.web.visit import EVERY_REPO, Visit

_SESSIONS, _TURNS, _GLIMPSE = 10, 50, 3
_MOST_INJECTIONS = 20_000
_SHORT_ID = 8


class Stretch(NamedTuple):
    """From one prompt to the next."""

    time: float
    turn: record.Turn | None  # None before the first prompt, and for one that the record lacks
    answers: list[list[Injection]]  # what reached the agent together


def timeline(visit: Visit) -> Response:
    store, repos = visit.store, {place.repo for place in visit.places}
    since, until = _day(visit, "since"), _day(visit, "until", days_later=1)
    everything = _all_sessions(visit)
    is_narrowed = bool(visit.text or since or until)
    found = store.sessions.find(visit.text, since=since, until=until, everywhere=True) if is_narrowed else everything
    chosen = [session for session in found if visit.repo == EVERY_REPO or session.repo in repos]
    page = visit.page_of(chosen, _SESSIONS)
    return visit.show(
        "sessions",
        page=page,
        elsewhere=len(found) - len(chosen),
        is_narrowed=is_narrowed,
        costs=store.recall.costs(everywhere=True),
        short_ids={session.id: _short(session.id, everything) for session in page.items},
        told={session.id: store.recall.injections(session=session.id, limit=_GLIMPSE)[::-1] for session in page.items},
        glimpse=_GLIMPSE,
    )


def show(visit: Visit) -> Response:
    store, session = visit.store, _addressed(visit)
    turns = [turn for memory in store.load_many(session.records) for turn in _turns(memory.content)]
    told = store.recall.injections(session=session.id, limit=_MOST_INJECTIONS)[::-1]
    return visit.show(
        "session",
        session=session,
        short_id=_short(session.id, _all_sessions(visit)),
        cost=store.recall.costs(everywhere=True).get(session.id),
        page=visit.page_of(_stretches(turns, store.browsing.prompt_times(session.id), told), _TURNS),
        noise={id for id, usage in store.recall.usage().items() if usage.noise},
    )


def noise(visit: Visit) -> Outcome:
    visit.store.recall.mark_noise(visit.store.browsing.get(visit.form.get("id", "")).id)
    return Outcome(visit.address(f"/sessions/{visit.parts['id']}", page=visit.query.get("page")), NOISE)


def undo(visit: Visit) -> Outcome:
    undone = visit.store.history.undo_session(visit.parts["id"])
    numbers = {"removed": len(undone.removed), "put back": len(undone.restored)}
    done = [f"{count(number, 'memory', 'memories')} {what}" for what, number in numbers.items() if number]
    said = [f"Undone: {' and '.join(done)}." if done else "There was nothing left to undo."]
    said += [f"`{id}` stays: {why}." for id, why in undone.skipped]
    return Outcome(visit.back or "/sessions", " ".join(said))


def _all_sessions(visit: Visit) -> list[Session]:
    """Also those that have no record yet, since their first turn has not ended."""
    store = visit.store
    recorded = visit.kept("sessions", lambda: store.sessions.find(everywhere=True))
    begun = {id for host in store.sessions.deliveries() for id in store.sessions.working(host)}
    begun -= {session.id for session in recorded}
    return [*(_unrecorded(id, store.repo, time.time()) for id in sorted(begun)), *recorded]


def _addressed(visit: Visit) -> Session:
    ref = visit.parts["id"]
    for session in _all_sessions(visit):
        if session.id == ref:
            return session
    try:
        return visit.store.sessions.get(ref)
    except NotFound:  # It may have been undone, and what it was told is still known.
        costs = visit.store.recall.costs(everywhere=True)
        if len(ids := [id for id in costs if id.startswith(ref)]) == 1:
            return _unrecorded(ids[0], costs[ids[0]].repo, costs[ids[0]].started)
        raise


def _unrecorded(id: str, repo: str, started: float) -> Session:
    return Session(id=id, repo=repo, host="", title="", branch="", started=started, records=[], learned=[])


def _turns(content: str) -> Sequence[record.Turn]:
    """A record written by hand has none, and is shown as one."""
    return record.turns(content) or [record.Turn("", "", "", content)]


def _stretches(turns: Sequence[record.Turn], times: dict[str, float], told: Sequence[Injection]) -> list[Stretch]:
    """Each injection goes under the prompt that drew it, or during whose turn it came."""
    prompted = {timestamp(row.time): row.time for row in told if row.occasion == Occasion.PROMPT}
    stretches = [Stretch(0, None, [])]
    for turn in turns:
        began = times.get(turn.id) or prompted.get(turn.time) or _seconds(turn.time)
        stretches.append(Stretch(max(began, stretches[-1].time), turn, []))
    unrecorded = {row.time for row in told if row.occasion == Occasion.PROMPT} - {each.time for each in stretches}
    stretches += [Stretch(began, None, []) for began in unrecorded]
    stretches.sort(key=lambda stretch: stretch.time)
    for (when, _), rows in groupby(told, lambda row: (row.time, row.agent)):
        stretches[bisect_right(stretches, when, key=lambda stretch: stretch.time) - 1].answers.append(list(rows))
    return [stretch for stretch in stretches if stretch.turn or stretch.answers]


def _seconds(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return 0


def _day(visit: Visit, name: str, days_later: int = 0) -> datetime | None:
    """Midnight here. A year that is still being typed counts as none."""
    try:
        day = date.fromisoformat(visit.query[name]) if visit.query.get(name) else date.min
        return datetime(day.year, day.month, day.day) + timedelta(days_later) if 1970 < day.year < 9999 else None
    except ValueError:
        raise GitmemError(f"`{name}` must be a date such as 2027-06-01.") from None


def _short(id: str, others: Sequence[Session]) -> str:
    """Its start, long enough to name it alone: some hosts begin their ids with the time."""
    size = _SHORT_ID
    while size < len(id) and any(other.id != id and other.id.startswith(id[:size]) for other in others):
        size += 1
    return id[:size]
