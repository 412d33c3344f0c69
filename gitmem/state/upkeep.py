"""How the work in the background has gone."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Records

FAILED, TIDIED = "failed", "tidied"


class Occasion(NamedTuple):
    time: float
    cause: str = ""  # redacted already


class Upkeep(Records[Occasion]):
    """The last time that it failed, and that old rows and files were cleared out."""

    name, row = "upkeep", Occasion

    def carry_over(self, released: Mapping[str, Any]) -> None:
        if "failure" in released:
            self.put(FAILED, Occasion(released.get("failure-time", 0), released["failure"]))
        if "tidied" in released:
            self.put(TIDIED, Occasion(released["tidied"]))
