"""Commands that failed, and that no session has got past yet."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Records


class Failure(NamedTuple):
    session: str
    time: float


class UnfixedFailures(Records[Failure]):
    """By `repo:signature`."""

    name, row, kept_days = "unfixed_failures", Failure, 90

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, time in released.items():
            if key.startswith("unfixed:"):
                self.put(key.removeprefix("unfixed:"), Failure("", time))
