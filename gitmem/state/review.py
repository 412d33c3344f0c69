"""What the user has seen in `review` and chosen to leave as it is, where no memory's file can say so."""

import time
from typing import NamedTuple

from gitmem.state.table import Records


class Dismissal(NamedTuple):
    time: float


class Dismissed(Records[Dismissal]):
    """By a hash of what was shown."""

    name, row = "dismissed", Dismissal

    def add(self, key: str) -> None:
        self.put(key, Dismissal(time.time()))
