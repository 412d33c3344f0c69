"""How many files were deleted by hand and wait for the user to confirm it or put them back. Git knows which."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Records


class Deletion(NamedTuple):
    files: int = 0


class Deletions(Records[Deletion]):
    name, row = "deletions", Deletion

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for name, paths in released.items():
            if name.startswith("deleted:"):
                Deletions(self.database, name.removeprefix("deleted:")).set_waiting(len(paths))

    def waiting(self) -> int:
        return (self.get("waiting") or Deletion()).files

    def set_waiting(self, files: int) -> None:
        if files != self.waiting():
            self.put("waiting", Deletion(files))
