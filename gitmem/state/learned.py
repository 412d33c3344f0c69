"""Which session said what, and the memory that it went to. Of the words, only a hash is kept."""

import time
from typing import NamedTuple

from gitmem.state.table import Purged, Records


class Saying(NamedTuple):
    wording: str  # a hash of the repo and the words
    session: str
    memory: str  # empty once it has been purged
    time: float


class Learned(Records[Saying]):
    name, row = "learned", Saying

    def with_wording(self, wording: str) -> list[Saying]:
        return list(self.where("wording = ?", wording).values())

    def erase(self, purged: Purged) -> None:
        """The hash stays, so that importing the session cannot bring the words back."""
        sql = "UPDATE learned SET memory = '', time = ? WHERE memory = ?"
        self.database.run_many(sql, [(time.time(), id) for id in purged.ids])
