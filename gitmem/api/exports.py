"""Taking memories out: as a backup, or as rules in a project's own files."""

from collections.abc import Callable, Iterator
from typing import Any

from gitmem.api.verbs import Verbs, verb
from gitmem.exporters.rules import export
from gitmem.exporters.scoped import PLACES
from gitmem.store import exchange, listing
from gitmem.store.folder import Problem

SCOPED_HOSTS = tuple(PLACES)


class Exports(Verbs):
    rules = verb(export)

    def lines(self, left_out: Callable[[Problem], object], **filters: Any) -> Iterator[str]:
        """JSON Lines of every repo, or of `repo`, with `teams` and the filters of `cards`."""
        return exchange.export_lines(listing.files(self._memories, left_out, **filters))
