"""A large deletion made by hand, which waits for the user to confirm it or put the files back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.memory.key import Key
from gitmem.state.table import Purged, Records


class Deletion(NamedTuple):
    paths: list[str]


class Deletions(Records[Deletion]):
    name, row = "deletions", Deletion

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for name, paths in released.items():
            if name.startswith("deleted:"):
                Deletions(self.database, name.removeprefix("deleted:")).set_waiting(paths)

    def waiting(self) -> list[str]:
        deletion = self.get("waiting")
        return deletion.paths if deletion else []

    def set_waiting(self, paths: list[str]) -> None:
        if paths:
            self.put("waiting", Deletion(paths))
        elif self.waiting():
            self.delete("waiting")

    def erase(self, purged: Purged) -> None:
        deletions = Deletions(self.database, purged.store)
        waiting = deletions.waiting()
        if (rest := [path for path in waiting if Key.of(path).id not in purged.ids]) != waiting:
            deletions.set_waiting(rest)
