"""How far `import` has read each transcript."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.memory.model import PERSONAL
from gitmem.state.table import Purged, Records


class Bookmark(NamedTuple):
    offset: int
    stamp: list[int]  # the file's size and time of change, when it was read


class Bookmarks(Records[Bookmark]):
    """By the repo that was asked for, if any, and the file's path."""

    name, row = "transcripts", Bookmark

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, value in released.items():
            # Version 1 missed the prompts of older Codex rollouts, so those are read again.
            if key.startswith("transcript:") and "rollout-" not in key:
                Bookmarks(self.database, PERSONAL).put(key.removeprefix("transcript:"), Bookmark(**value))

    def erase(self, purged: Purged) -> None:
        """Bookmarks stay, or the next import would read the purged words again."""
