"""Changes made by hand that a gate refused, so that it is not asked again about the same bytes."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.memory.key import Key
from gitmem.state.table import Purged, Records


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

    def erase(self, purged: Purged) -> None:
        refusals = Refusals(self.database, purged.store)
        for path, refusal in refusals.all().items():
            if purged.covers([Key.of(path).id, refusal.reason]):
                refusals.delete(path)
