"""Whether each agent has had what a session starts with, and what its task is."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Records


class Start(NamedTuple):
    owed: str = ""  # `start`, `resume` or `compact`, until an event comes that can carry it
    compacting: bool = False
    given: str = ""  # likewise, in case the host turns out to have stopped waiting
    given_at: float = 0
    time: float = 0
    repo: str = ""  # whose start the agent last had


class Starts(Records[Start]):
    """By session and agent, with a colon between."""

    name, row, kept_days = "starts", Start, 90

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, old in released.items():
            if key.startswith("manifest:"):
                self.put(key.removeprefix("manifest:"), Start(old["owed"], old["compacting"], time=old["time"]))
