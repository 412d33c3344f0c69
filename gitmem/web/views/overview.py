"""How much is known, how it has grown, and whether all is well."""

from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from starlette.responses import Response

from gitmem.doctor import examine
from gitmem.memory.model import Card
from gitmem.web.visit import Visit

_DAYS = 30
_YEAR_3000 = 32_500_000_000  # Not every system can turn a later time, or one before 1970, into a date.


class Totals(NamedTuple):
    types: Counter[str]
    sessions: int
    made: Counter[tuple[date, bool]]  # by day, and by whether they are session records


class Day(NamedTuple):
    day: date
    learned: int
    sessions: int

    @property
    def total(self) -> int:
        return self.learned + self.sessions


def show(visit: Visit) -> Response:
    store, repos = visit.store, {place.repo for place in visit.places}
    types, sessions, made = visit.from_cards(_totals)
    days = (date.today() - timedelta(back) for back in reversed(range(_DAYS)))
    return visit.show(
        "overview",
        types=types,
        days=[Day(day, made[day, False], made[day, True]) for day in days],
        sessions=sessions,
        told=sum(cost.told for cost in store.recall.costs(everywhere=True).values() if cost.repo in repos),
        findings=list(examine.quick(store)),
        stores=store.sync.status(),
        uncommitted=store.waiting().writes,
        hosts=[(target, store.hosts.status(target, folder=store.project_root)) for target in store.hosts.connected()],
        deliveries=store.sessions.deliveries(),
    )


def _totals(cards: list[Card]) -> Totals:
    dated = (card for card in cards if 0 < card.created < _YEAR_3000)
    made = Counter((date.fromtimestamp(card.created), card.type == "session") for card in dated)
    return Totals(Counter(card.type for card in cards), len({card.session for card in cards if card.session}), made)
