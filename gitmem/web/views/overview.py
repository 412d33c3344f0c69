"""How much is known, how it has grown, and whether all is well."""

import time
from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from starlette.responses import Response

from gitmem.doctor import examine
from gitmem.memory.model import Card
from gitmem.web.visit import Visit

_DAYS = 30


class Day(NamedTuple):
    day: date
    learned: int
    sessions: int

    @property
    def total(self) -> int:
        return self.learned + self.sessions


def show(visit: Visit) -> Response:
    store, repos = visit.store, {place.repo for place in visit.places}
    cards = store.browsing.cards(visit.places)
    return visit.show(
        "overview",
        types=Counter(card.type for card in cards),
        days=_days(cards),
        sessions=len({card.session for card in cards if card.session}),
        told=sum(cost.told for cost in store.recall.costs(everywhere=True).values() if cost.repo in repos),
        findings=list(examine.quick(store)),
        stores=store.sync.status(),
        uncommitted=store.waiting().writes,
        hosts=[(target, store.hosts.status(target, folder=store.project_root)) for target in store.hosts.connected()],
        deliveries=store.sessions.deliveries(),
    )


def _days(cards: list[Card]) -> list[Day]:
    start, end = time.time() - _DAYS * 86400, time.time() + 86400
    recent = (card for card in cards if start < card.created < end)
    made = Counter((date.fromtimestamp(card.created), card.type == "session") for card in recent)
    days = (date.today() - timedelta(back) for back in reversed(range(_DAYS)))
    return [Day(day, made[day, False], made[day, True]) for day in days]
