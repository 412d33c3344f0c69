"""Taking memories out: as a backup, or as rules in a project's own files."""

from collections.abc import Iterator
from typing import Any

from gitmem.api.verbs import Verbs, verb
from gitmem.exporters.rules import export
from gitmem.exporters.scoped import PLACES
from gitmem.memory.model import PERSONAL
from gitmem.memory.names import folder_name
from gitmem.store import exchange

SCOPED_HOSTS = tuple(PLACES)


class Exports(Verbs):
    rules = verb(export)

    def lines(self, *, repo: str | None = None, teams: bool = False, **filters: Any) -> Iterator[str]:
        """JSON Lines of every repo, or of the one named, with the filters of `cards`."""
        wanted = folder_name(repo, "repo") if repo else None
        filters["everywhere"] = True
        cards = self._memories.cards(**filters)
        chosen = (card for card in cards if (teams or card.store == PERSONAL) and wanted in (None, card.repo.lower()))
        return exchange.export_lines(self._memories.load_many(chosen))
