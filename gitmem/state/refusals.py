"""Changes made by hand that a gate refused, so that it is not asked again about the same bytes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Records


class Refusal(NamedTuple):
    revision: str
    gates: list[str]  # the commands that were configured then
    reason: str


class Refusals(Records[Refusal]):
    """By the file's path in its store."""

    name, row = "refusals", Refusal

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for name, refusal in released.items():
            if name.startswith("refused:"):
                _, store, key = name.split(":", 2)
                Refusals(self.database, store).put(key, Refusal(**refusal))
