"""Every card that the viewer may show, sorted and counted once for each state of the files.

It is built from the personal and team folders alone, and every page starts from it, so no secret memory has an address.
"""

import time
from collections import Counter
from collections.abc import Sequence
from datetime import date
from functools import cached_property
from operator import attrgetter

from gitmem.memory.model import Card, Memory
from gitmem.review.queue import is_in_doubt
from gitmem.store.folder import Folder
from gitmem.store.searching import is_hidden

CHART_DAYS = 30
_TAGS_OFFERED = 40


class Listing:
    """The cards of some folders, newest first."""

    def __init__(self, folders: Sequence[Folder]) -> None:
        self.folders = folders
        cards = (card for folder in folders for card in folder.cards() if not is_hidden(card))
        self.cards = sorted(cards, key=attrgetter("created", "id"), reverse=True)
        self._narrowed: dict[tuple[str, str], list[Card]] = {("", ""): self.cards}

    def narrowed(self, type: str, tag: str) -> list[Card]:
        if (type, tag) not in self._narrowed:
            cards = self.tagged.get(tag.casefold(), []) if tag else self.cards
            self._narrowed[type, tag] = [card for card in cards if card.type == type] if type else cards
        return self._narrowed[type, tag]

    @cached_property
    def tagged(self) -> dict[str, list[Card]]:
        found: dict[str, list[Card]] = {}
        for card in self.cards:
            for tag in {tag.casefold() for tag in card.tags} if card.tags else ():
                found.setdefault(tag, []).append(card)
        return found

    @cached_property
    def tags(self) -> list[str]:
        return sorted(sorted(self.tagged, key=lambda tag: -len(self.tagged[tag]))[:_TAGS_OFFERED])

    @cached_property
    def types(self) -> dict[str, int]:
        return dict(Counter(map(attrgetter("type"), self.cards)).most_common())

    @cached_property
    def titles(self) -> str:
        return " ".join(["", *map(attrgetter("title"), self.cards)]).casefold()

    @cached_property
    def has_doubts(self) -> bool:
        """Whether the cards alone show that something waits for review."""
        return any(map(is_in_doubt, self.cards))

    @cached_property
    def sessions(self) -> dict[str, list[Card]]:
        found: dict[str, list[Card]] = {}
        for card in filter(attrgetter("session"), self.cards):
            found.setdefault(card.session, []).append(card)
        return found

    @cached_property
    def activity(self) -> Counter[tuple[date, bool]]:
        """Recent cards by local day, and by whether they are session records."""
        start, end = time.time() - CHART_DAYS * 86400, time.time() + 86400
        recent = (card for card in self.cards if start < card.created < end)
        return Counter((date.fromtimestamp(card.created), card.type == "session") for card in recent)


class Catalog:
    def __init__(self, folders: Sequence[Folder], number: int) -> None:
        self.folders = folders
        self.number = number
        self.state = state_of(folders)
        self.repos = sorted({folder.repo for folder in folders if folder.index.cards})
        self.stores = list(dict.fromkeys(folder.store_dir.name for folder in folders))
        self.size = sum(len(folder.index.cards) for folder in folders)
        self._listings: dict[frozenset[Folder], Listing] = {}

    def listing(self, folders: Sequence[Folder]) -> Listing:
        key = frozenset(folders)
        return self._listings.get(key) or self._listings.setdefault(key, Listing(folders))

    def folder_of(self, store: str, repo: str) -> Folder | None:
        return next((each for each in self.folders if (each.store_dir.name, each.repo) == (store, repo)), None)

    def card(self, store: str, repo: str, key: str) -> Card | None:
        card = folder.index.cards.get(key) if (folder := self.folder_of(store, repo)) else None
        return None if not card or is_hidden(card) else card

    def stamp(self, memory: Card | Memory) -> tuple[int, ...] | None:
        """Changes whenever the memory's file does."""
        return folder.index.stamps.get(memory.key) if (folder := self.folder_of(memory.store, memory.repo)) else None

    def named(self, id: str) -> Card | None:
        """The current project's, if several have this id."""
        cards = (card for folder in self.folders for card in folder.cards_with("id", id) if not is_hidden(card))
        return next(cards, None)


def state_of(folders: Sequence[Folder]) -> list[object]:
    return [(folder.index, folder.index.version) for folder in folders]
