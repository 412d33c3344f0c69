"""What the user is yet to be told, by the next hook whose host can show it."""

import time
from typing import NamedTuple

from gitmem.state.table import Records


class Notice(NamedTuple):
    text: str
    repo: str  # empty: in any project
    time: float
    shown: bool


class Notices(Records[Notice]):
    name, row, kept_days = "notices", Notice, 365

    def add(self, topic: str, text: str, repo: str = "") -> None:
        """Each topic is told once. `text` is redacted already."""
        if not self.get(topic):
            self.put(topic, Notice(text, repo, time.time(), False))

    def waiting(self, repo: str) -> dict[str, Notice]:
        return self.where("NOT shown AND repo IN ('', ?)", repo)

    def mark_shown(self, topic: str) -> None:
        self.database.run("UPDATE notices SET shown = 1, text = '' WHERE key = ?", topic)
