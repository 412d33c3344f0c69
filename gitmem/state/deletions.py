"""How many files were deleted by hand and wait for the user to confirm it or put them back. Git knows which."""

from typing import NamedTuple

from gitmem.state.table import Records


class Deletion(NamedTuple):
    files: int = 0


class Deletions(Records[Deletion]):
    """Counted anew whenever all files are looked at, so nothing is carried over."""

    name, row = "deletions", Deletion

    def waiting(self) -> int:
        return (self.get("waiting") or Deletion()).files

    def set_waiting(self, files: int) -> None:
        if files != self.waiting():
            self.put("waiting", Deletion(files))
