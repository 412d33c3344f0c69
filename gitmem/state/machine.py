"""A random name for this home, by which `undo` knows its own commits."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.memory.names import suffix
from gitmem.state.table import Purged, Records


class Mark(NamedTuple):
    mark: str
    folder: str  # the inode of `local/`, which a move keeps and a copy does not


class Machine(Records[Mark]):
    name, row = "machine", Mark

    def carry_over(self, released: Mapping[str, Any]) -> None:
        if "machine" in released:
            self.put("home", Mark(released["machine"], self._folder()))

    def mark(self) -> str:
        """A copy of the home gets its own."""
        known = self.get("home")
        if known and known.folder == self._folder():
            return known.mark
        with self.database.transaction():
            if self.get("home") == known:
                self.put("home", Mark(suffix(length=8), self._folder()))
            return self.all()["home"].mark

    def erase(self, purged: Purged) -> None:
        """It holds nothing of any memory."""

    def _folder(self) -> str:
        return str(self.database.path.parent.stat().st_ino)
