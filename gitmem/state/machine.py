"""A random name for this home, by which `undo` knows its own commits."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.memory.names import suffix
from gitmem.state.table import Records


class Mark(NamedTuple):
    mark: str


class Machine(Records[Mark]):
    name, row = "machine", Mark

    def carry_over(self, released: Mapping[str, Any]) -> None:
        self.put("home", Mark(released.get("machine") or suffix(length=8)))

    def mark(self) -> str:
        return self.all()["home"].mark
