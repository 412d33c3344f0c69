"""Sending each source to the importer for its form."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from gitmem.capture.notes.base import Form, Source, Tally
from gitmem.capture.notes.mirror import Mirror
from gitmem.errors import GitmemError
from gitmem.importers.transcripts import Replay
from gitmem.store import exchange
from gitmem.store.memories import Memories
from gitmem.text import count

_ARRAY = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[\s*(?:\{|$)")
Advance = Callable[[int], None]  # is told of each further stretch of bytes that has been read


def import_sources(store: Memories, sources: Sequence[Source], tally: Tally, advance: Advance) -> None:
    store.require_user("import memories")
    by_project: dict[Path | None, list[Source]] = {}
    for source in sources:
        if source.form is Form.LINES:
            with open(source.path, "rb") as file:
                import_lines(store, file, source.path.name, tally, advance)
        elif source.form is not Form.TRANSCRIPT:
            by_project.setdefault(source.project, []).append(source)
    for project, files in by_project.items():
        name = files[0].path.name if len(files) == 1 else count(len(files), "Markdown file")
        with (there := store.acting(cwd=project)).one_look():
            Mirror(there, tally).run(files, name, advance)
    Replay(store, tally, advance).run([source for source in sources if source.form is Form.TRANSCRIPT])


def import_lines(store: Memories, file: BinaryIO, name: str, tally: Tally, advance: Advance) -> None:
    def lines() -> Iterator[bytes]:
        for number, line in enumerate(exchange.read_lines(file)):
            if not number and _ARRAY.match(line):  # What `list --json` prints.
                raise GitmemError(f"{name} holds one JSON array; turn it into JSON Lines with `jq -c '.[]'`.")
            yield line
            advance(len(line))

    intake = exchange.import_lines(store, lines(), name)
    tally.take(intake)
    tally.errors += [f"{name}: {error}" for error in intake.errors]
