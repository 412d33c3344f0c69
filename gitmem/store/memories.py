"""Saving, changing, finding and forgetting memories: what the layers above build on."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, Self

from gitmem.errors import GitmemError
from gitmem.memory.model import PERSONAL, SECRET, Card, Memory
from gitmem.search import ranking
from gitmem.search.query import Query
from gitmem.state.team_mutes import TeamMutes
from gitmem.store import episodes as episode_log
from gitmem.store import (
    exchange,
    forgetting,
    hand_edits,
    journal,
    listing,
    lookup,
    moving,
    remembering,
    searching,
    updating,
)
from gitmem.store.access import Access
from gitmem.store.folder import Problem
from gitmem.store.listing import several
from gitmem.store.searching import Hit


class Memories(Access):
    """The memories of one project, as one caller may see and change them."""

    cards = listing.cards
    cards_with = lookup.cards_with
    load = lookup.load
    freshness = searching.freshness
    restore = forgetting.restore

    def remember(self, content: str, *, supersedes: Sequence[str] = (), **options: Any) -> Memory:
        """With the options of `Store.remember`."""
        with self.one_look():
            return remembering.remember(self, content, [self.get(ref) for ref in several(supersedes)], **options)

    def update(self, memory: str | Memory, content: str | None = None, **fields: Any) -> Memory:
        return self.update_many([memory], content=content, **fields)[0]

    def update_many(self, targets: Sequence[str | Memory], **fields: Any) -> list[Memory]:
        with self.one_look():
            memories = [self.get(target) if isinstance(target, str) else target for target in targets]
            return updating.update(self, memories, **fields)

    def forget(self, memory: str | Memory, reason: str = "") -> Memory:
        return forgetting.forget(self, [memory], reason)[0]

    def get(self, ref: str) -> Memory:
        """By id, its suffix, a unique prefix, or path."""
        memory = lookup.get(self, ref)
        if not self._for_caller(ref, [Hit(memory, 1, "")]):
            raise lookup.not_found(ref)
        return memory

    def search(
        self,
        text: str,
        *,
        limit: int = 10,
        types: Sequence[str] = (),
        tags: Sequence[str] = (),
        since: datetime | None = None,
        session: str = "",
        everywhere: bool = False,
        episodes: bool = False,
        secret: bool = False,
        forgotten: bool = False,
    ) -> list[Hit]:
        """Plain words, or a query with "a phrase", NOT, prefix*, tag:, type:, file: and branch:."""
        if secret or forgotten:
            self.require_user("search secret or forgotten memories")
        if everywhere:
            self.require_user("read other projects' memories")

        def find(query: Query) -> list[Hit]:
            if episodes:
                return searching.in_memories(episode_log.candidates(self, query, everywhere), query)
            if forgotten:
                return searching.in_memories(self.forgotten(everywhere=everywhere, secret=secret), query)
            return searching.in_folders(self, self.folders(everywhere=everywhere, secret=secret), query)

        query = Query(text, limit, several(types), several(tags), since.timestamp() if since else 0, session)
        if self.caller.agent:
            query = replace(query, skip=self._is_muted)
        with self.one_look():
            return searching.gated(self, query, find)

    def memories(self, /, *, limit: int | None = None, **filters: Any) -> Iterator[Memory]:
        """Newest first, with the filters of `cards`."""
        return self.load_many(self.cards(**filters)[:limit])

    def load_many(self, cards: Iterable[Card]) -> Iterator[Memory]:
        """Those that are still there, and that the caller may see."""
        loaded = filter(None, map(self.load, cards))
        if not self.caller.agent:
            return loaded
        hits = [Hit(memory, 1, "") for memory in loaded if searching.may_show(self, memory)]
        return (hit.memory for hit in self._for_caller("", hits))

    def forgotten(self, *, everywhere: bool = False, secret: bool = False) -> list[Memory]:
        self.require_user("read forgotten memories")
        items = forgetting.archived(self, everywhere=everywhere)
        return [item.memory() for item in items if (item.store_dir.name == SECRET) == secret]

    def related(self, memory: Memory, limit: int = 5) -> list[Hit]:
        if memory.store == SECRET:
            return []
        own = self.runtime.folder(self.store_dir(memory.store), memory.repo)
        folders = near if own in (near := self.folders()) else [own]
        hits = searching.hits_of(self, ranking.related([f.index for f in folders], memory, self.model(), limit))
        return self._for_caller(memory.id, hits)

    def problems(self, *, everywhere: bool = True) -> list[Problem]:
        """Files that are unreadable, hold a secret or were refused by a gate."""
        folders = self.folders(everywhere=everywhere)
        unreadable = [problem for folder in folders for problem in folder.problems().values()]
        places = [folder.store_dir.root / "memories" / folder.repo for folder in folders]
        refused = [each for each in hand_edits.refusals(self) if any(map(each.path.is_relative_to, places))]
        return sorted(unreadable + refused)

    def import_lines(self, lines: Iterable[bytes | str]) -> exchange.Intake:
        data = (line.encode(errors="surrogatepass") if isinstance(line, str) else line for line in lines)
        return exchange.import_lines(self, data)

    def export_lines(self, /, **filters: Any) -> Iterator[str]:
        return exchange.export_lines(self.memories(**filters))

    def index(self) -> bool:
        """Bring commits, index and vectors level with the files. False if commits still wait for the user's git."""
        moving.follow(self)
        committed = [
            journal.commit(self.runtime, store_dir, patience=2) and hand_edits.commit(self, store_dir)
            for store_dir in self.versioned_dirs()
        ]
        self.runtime.mark_stale()
        folders = self.folders(everywhere=True)
        self.runtime.save_index()
        self.embed(folders)
        return all(committed)

    def close(self) -> None:
        """Save the index, which spares the next process some work. Nothing is lost without it."""
        with suppress(OSError, GitmemError, sqlite3.Error):  # It may have been closed already.
            self.runtime.save_index()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _for_caller(self, topic: str, hits: list[Hit]) -> list[Hit]:
        """However an agent comes by a memory, it is a recall."""
        if not self.caller.agent:
            return hits
        hits = [hit for hit in hits if not self._is_muted(hit.memory)]
        return hits and searching.gated(self, Query(topic, len(hits)), lambda query: searching.within(query, hits))

    def _is_muted(self, card: Card | Memory) -> bool:
        if card.store in (PERSONAL, SECRET):
            return False
        return TeamMutes(self.database, self.store_dir(card.store).identity).holds(card.repo, card.id)
