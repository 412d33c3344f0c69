"""Where each store's branch stood when gitmem last looked, which shows when someone else has moved it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.memory.model import PERSONAL
from gitmem.state.table import Purged, Records


class Head(NamedTuple):
    commit: str = ""
    moved_to: str = ""  # the last commit that it reached by anything but a write of ours


class Heads(Records[Head]):
    """By the store's name."""

    name, row = "heads", Head

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for name in (PERSONAL, *released.get("teams", {})):
            head = Head(released.get(f"head:{name}", ""), released.get(f"moved:{name}", ""))
            Heads(self.database, name).put(name, head)

    def erase(self, purged: Purged) -> None:
        """It holds nothing of any memory."""

    def knows_any(self, name: str) -> bool:
        """Whether this home has ever committed to a store of that name."""
        return bool(self.database.run("SELECT 1 FROM heads WHERE key = ?", name))
