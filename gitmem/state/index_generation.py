"""A mark that changes whenever the index is thrown away, so that other processes drop their copies too."""

from typing import NamedTuple

from gitmem.memory.names import suffix
from gitmem.state.table import Records


class Generation(NamedTuple):
    mark: str


class IndexGeneration(Records[Generation]):
    """Only a change of the mark matters, so nothing is carried over."""

    name, row = "index_generation", Generation

    def current(self) -> str:
        generation = self.get("index")
        return generation.mark if generation else ""

    def advance(self) -> None:
        self.put("index", Generation(suffix()))
