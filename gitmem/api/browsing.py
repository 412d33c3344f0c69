"""For the user, who looks across repos and stores. Nothing here reaches a secret memory, as `Store.get` would."""

from collections.abc import Collection, Sequence
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from gitmem.api.verbs import Verbs
from gitmem.errors import Unreadable
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, SECRET, Card, Memory
from gitmem.search.query import Query
from gitmem.state import decisions
from gitmem.state.prompts import Prompts
from gitmem.store import anchors, forgetting, lookup, searching
from gitmem.store.folder import Folder
from gitmem.store.forgetting import Archived
from gitmem.store.searching import Hit

__all__ = ["Archived", "Browsing", "Place", "Query"]


class Place(NamedTuple):
    store: str
    repo: str


class Browsing(Verbs):
    def places(self, *, everywhere: bool = False) -> dict[Place, int]:
        """How many memories each holds: those that this project sees, or all."""
        return {place: len(folder.index.cards) for place, folder in self._folders(everywhere).items()}

    def cards(self, places: Collection[Place]) -> list[Card]:
        """Newest first."""
        cards = (card for folder in self._in(places) for card in folder.cards() if not searching.is_hidden(card))
        return sorted(cards, key=attrgetter("created", "id"), reverse=True)

    def search(self, query: Query, places: Collection[Place]) -> list[Hit]:
        folders = self._in(places)
        find = partial(searching.in_folders, self._memories, folders)
        return searching.gated(self._memories, query, find) if folders else []

    def get(self, ref: str) -> Memory:
        """By id, its suffix, a unique prefix, or path; this project's first. Raises `Unreadable` for a broken file."""
        store_dir, key = lookup.locate(self._memories, ref, secrets=False)
        return self.at(store_dir.name, key)

    def at(self, store: str, key: str) -> Memory:
        """The very file that is named. Raises `Unreadable` for a broken one."""
        folder = self._folders(everywhere=True).get(Place(store, Key.of(key).repo))
        if not folder or key not in folder.paths() or (Key.of(key).type == "session" and store != PERSONAL):
            raise lookup.not_found(Key.of(key).id)
        try:
            memory = folder.store_dir.load(key)
        except Unreadable as error:
            raise error.at(folder.store_dir.root / key) from None
        if not memory:
            raise lookup.not_found(Key.of(key).id)
        return memory

    def forgotten(self) -> list[Archived]:
        """Of all repos, the latest first. One that lives on in another store has only moved."""
        folders = self._folders(everywhere=True).values()

        def lives_on(item: Archived) -> bool:
            key = Key.of(item.key)
            namesakes = (card for folder in folders for card in folder.cards_with("id", key.id))
            return any(card.repo == key.repo and card.store != item.store_dir.name for card in namesakes)

        items = forgetting.archived(self._memories, everywhere=True)
        gone = (item for item in items if item.store_dir.name != SECRET and not lives_on(item))
        return sorted(gone, key=lambda item: -item.time)

    def search_among(self, query: Query, memories: Sequence[Memory]) -> list[Hit]:
        """For those that no index holds, such as the forgotten."""
        return searching.gated(self._memories, query, partial(searching.in_memories, memories))

    def losses(self, memory: Memory) -> dict[str, tuple[str, ...] | None]:
        """For each of its files, the words that have left it, or None if it is gone. Empty for another project's."""
        root = self._memories.project.root
        return anchors.losses(memory, root) if root and self._memories.freshness(memory) else {}

    def prompt_times(self, session: str) -> dict[str, float]:
        """By turn, and finer than the whole seconds of a record."""
        return {prompt.turn: prompt.time for prompt in Prompts(self._memories.database).of(session)}

    def local_version(self) -> int:
        """A number that changes with what other processes capture and inject."""
        return decisions.writes_by_others(self._memories.database)

    def _in(self, places: Collection[Place]) -> list[Folder]:
        return [folder for place, folder in self._folders(everywhere=True).items() if place in places]

    def _folders(self, everywhere: bool) -> dict[Place, Folder]:
        self._memories.require_user("browse all memories")
        folders = self._memories.folders(everywhere=everywhere)
        return {Place(folder.store_dir.name, folder.repo): folder for folder in folders}
