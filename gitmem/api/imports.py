"""Bringing in transcripts, rules files and notes."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from gitmem.api.verbs import Verbs
from gitmem.capture.notes.base import Form, Source, Tally
from gitmem.importers.run import Advance, import_lines, import_sources
from gitmem.importers.sources import Finder

__all__ = ["Form", "Imports", "Source", "Tally"]


class Imports(Verbs):
    """Each verb adds its counts, warnings and errors to a `Tally`."""

    def find(self, tally: Tally, paths: Sequence[Path] | None = None) -> list[Source]:
        """What these paths hold or, with none, what the agent hosts on this machine have kept."""
        self._memories.require_user("import memories")
        finder = Finder(self._memories, tally)
        return finder.on_machine() if paths is None else [source for path in paths for source in finder.under(path)]

    def run(self, tally: Tally, sources: Sequence[Source], advance: Advance = lambda size: None) -> None:
        import_sources(self._memories, sources, tally, advance)

    def read_lines(self, tally: Tally, file: BinaryIO, name: str) -> None:
        import_lines(self._memories, file, name, tally, lambda size: None)
