"""How much is known, how it has grown, and whether sync and hooks work."""

from datetime import date, timedelta
from typing import NamedTuple

from starlette.responses import Response

from gitmem.capture import trouble
from gitmem.install import checks
from gitmem.redact import redact
from gitmem.store import journal
from gitmem.sync import remote, state
from gitmem.web.catalog import CHART_DAYS
from gitmem.web.views.sessions import newest_first
from gitmem.web.visit import Visit

_PROBLEMS = 20


class Day(NamedTuple):
    day: date
    learned: int
    sessions: int

    @property
    def total(self) -> int:
        return self.learned + self.sessions


def show(visit: Visit) -> Response:
    store, activity, sessions = visit.store, visit.listing.activity, newest_first(visit)
    days = [date.today() - timedelta(back) for back in reversed(range(CHART_DAYS))]
    return visit.show(
        "overview",
        days=[Day(day, activity[day, False], activity[day, True]) for day in days],
        sessions=len(sessions),
        told=sum(session.told for session in sessions),
        warnings=[*trouble.urgent(store), *map(str, store.problems()[:_PROBLEMS])],
        stores=[
            (store_dir.name, remote.origin_of(store_dir).name, state.load(store, store_dir.name))
            for store_dir in store.versioned_dirs()
        ],
        uncommitted=journal.waiting(store.runtime)[0],
        capture=store.database.get("last-capture"),
        hosts=[checks.status(each, store.caller.env) for each in checks.wired(store.caller.env)] if visit.full else [],
        lifecycle=[(hook.event, redact(hook.command)) for hook in store.settings.hooks],
    )
