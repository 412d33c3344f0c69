"""Taking memories out: as a backup, or as rules in a project's own files."""

from collections.abc import Callable, Iterator
from typing import Any

from gitmem.api.verbs import Verbs, verb
from gitmem.exporters.rules import export
from gitmem.exporters.scoped import PLACES
from gitmem.memory.model import Memory
from gitmem.store import exchange, hand_edits, listing
from gitmem.store.folder import Problem

SCOPED_HOSTS = tuple(PLACES)


class Exports(Verbs):
    rules = verb(export)

    def lines(self, left_out: Callable[[Problem], object], **filters: Any) -> Iterator[str]:
        """JSON Lines of every repo, or of `repo`, with `teams` and the filters of `cards`."""
        memories = self._memories
        is_gated = bool(memories.settings.hooks_for("preStore"))

        def may_leave(memory: Memory) -> bool:
            """A gate may be guarding secrets of the user's own kind, and a hand edit has to pass it too."""
            store_dir = memories.store_dir(memory.store)
            if not (passed := hand_edits.adopt(memories, store_dir, memory.key)):
                left_out(Problem(memory.path, 1, "a gate holds this edit back; see why with `gitmem status`"))
            return passed

        found = listing.files(memories, left_out, **filters)
        return exchange.export_lines(filter(may_leave, found) if is_gated else found)
