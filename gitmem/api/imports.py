"""Bringing in transcripts, rules files and notes."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from gitmem.api.verbs import Verbs
from gitmem.capture.notes.base import Form, Source, Tally
from gitmem.capture.notes.mirror import Mirror
from gitmem.errors import GitmemError
from gitmem.importers.sources import Finder
from gitmem.importers.transcripts import Replay
from gitmem.store import exchange
from gitmem.text import count

__all__ = ["Form", "Imports", "Source", "Tally"]

_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*(?:\{|$)")
Advance = Callable[[int], None]  # is told of each further stretch of bytes that has been read


class Imports(Verbs):
    """Each verb adds its counts, warnings and errors to a `Tally`."""

    def find(self, tally: Tally, paths: Sequence[Path] | None = None) -> list[Source]:
        """What these paths hold or, with none, what the agent hosts on this machine have kept."""
        self._memories.require_user("import memories")
        finder = Finder(self._memories, tally)
        return finder.on_machine() if paths is None else [source for path in paths for source in finder.under(path)]

    def run(self, tally: Tally, sources: Sequence[Source], advance: Advance = lambda size: None) -> None:
        self._memories.require_user("import memories")
        by_project: dict[Path | None, list[Source]] = {}
        for source in sources:
            if source.form is Form.LINES:
                with open(source.path, "rb") as file:
                    self.read_lines(tally, file, source.path.name, advance)
            elif source.form is not Form.TRANSCRIPT:
                by_project.setdefault(source.project, []).append(source)
        for project, files in by_project.items():
            name = files[0].path.name if len(files) == 1 else count(len(files), "Markdown file")
            with (there := self._memories.acting(cwd=project)).one_look():
                Mirror(there, tally).run(files, name, advance)
        Replay(self._memories, tally).run([source for source in sources if source.form is Form.TRANSCRIPT], advance)

    def read_lines(self, tally: Tally, file: BinaryIO, name: str, advance: Advance = lambda size: None) -> None:
        def lines() -> Iterator[bytes]:
            for number, line in enumerate(exchange.read_lines(file)):
                if not number and _ARRAY.match(line):  # What `list --json` prints.
                    raise GitmemError(f"{name} holds one JSON array; turn it into JSON Lines with `jq -c '.[]'`.")
                yield line
                advance(len(line))

        intake = exchange.import_lines(self._memories, lines(), name)
        tally.take(intake)
        tally.errors += [f"{name}: {error}" for error in intake.errors]
