"""What the search for renamed files has found in each project."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Records


class Searched(NamedTuple):
    head: str
    found: dict[str, tuple[str, bool]]  # by a missing name: its last name at that commit, and if its bytes stayed
    former: dict[str, str]  # by a name that was followed, the one before it


class Renames(Records[Searched]):
    """By repo."""

    name, row = "renames", Searched

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, noted in released.items():
            if key.startswith("renames:"):
                self.put(key.removeprefix("renames:"), Searched("", {}, noted.get("former", {})))
