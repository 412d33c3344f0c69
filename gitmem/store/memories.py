"""Saving, changing, finding and forgetting memories: what the layers above build on."""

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
from gitmem.store import exchange, forgetting, hand_edits, journal, lookup, moving, remembering, searching, updating
from gitmem.store.access import Access
from gitmem.store.folder import Field, Problem
from gitmem.store.searching import Hit


class Memories(Access):
    """The memories of one project, as one caller may see and change them."""

    def acting(self, **caller: Any) -> Self:
        """This store with some of its `Caller` fields changed."""
        return type(self)(self.runtime, self.caller._replace(**caller))

    def remember(self, content: str, **options: Any) -> Memory:
        """With the options of `Store.remember`."""
        with self.one_look():
            old = [self.get(ref) for ref in several(options.pop("supersedes", ()))]
            return remembering.remember(self, content, old, **options)

    def update(self, memory: str | Memory, content: str | None = None, **fields: Any) -> Memory:
        """Change the text, `type`, `repo` or front matter keys. Raises `Conflict` for an outdated `Memory`."""
        return self.update_many([memory], content=content, **fields)[0]

    def update_many(self, targets: Sequence[str | Memory], **fields: Any) -> list[Memory]:
        with self.one_look():
            memories = [self.get(target) if isinstance(target, str) else target for target in targets]
            return updating.update(self, memories, **fields)

    def forget(self, memory: str | Memory, reason: str = "") -> Memory:
        return self.forget_many([memory], reason)[0]

    def forget_many(self, targets: Sequence[str | Memory], reason: str = "") -> list[Memory]:
        with self.one_look():
            return forgetting.forget(self, targets, reason)

    def restore(self, ref: str) -> Memory:
        with self.one_look():
            return forgetting.restore(self, ref)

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
        if secret or forgotten:
            self.require_user("search secret or forgotten memories")
        self._check_reach(everywhere)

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

    def cards(
        self,
        *,
        types: Sequence[str] = (),
        tags: Sequence[str] = (),
        since: datetime | None = None,
        session: str = "",
        everywhere: bool = False,
    ) -> list[Card]:
        """Memories without their text, newest first. Reads no file."""
        self._check_reach(everywhere)
        cards = [card for folder in self.folders(everywhere=everywhere) for card in folder.cards()]
        cards = [card for card in cards if not searching.is_hidden(card)]
        if types := several(types):
            cards = [card for card in cards if card.type in types]
        if wanted := {tag.lower() for tag in several(tags)}:
            cards = [card for card in cards if wanted <= {tag.lower() for tag in card.tags}]
        if since:
            cards = [card for card in cards if card.created >= since.timestamp()]
        if session:
            cards = [card for card in cards if card.session == session]
        return sorted(cards, key=lambda card: (-card.created, card.id))

    def cards_with(self, field: Field, value: str) -> list[Card]:
        return lookup.cards_with(self, field, value)

    def load(self, card: Card) -> Memory | None:
        return lookup.load(self, card)

    def memories(self, *, limit: int | None = None, **filters: Any) -> Iterator[Memory]:
        """Newest first, with the filters of `cards`."""
        return self.load_many(self.cards(**filters)[:limit])

    def load_many(self, cards: Iterable[Card]) -> Iterator[Memory]:
        """Those that the caller may see."""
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

    def freshness(self, memory: Memory) -> str | None:
        """`fresh`, `changed` or `gone`, for a memory tied to files of this project."""
        return searching.freshness(self, memory)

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

    def export_lines(self, **filters: Any) -> Iterator[str]:
        return exchange.export_lines(self.memories(**filters))

    def index(self) -> bool:
        """Bring commits, index and vectors level with the files. False if commits still wait for the user's git."""
        moving.follow(self)
        committed = [
            journal.commit(self.runtime, store_dir, 2) and hand_edits.commit(self, store_dir)
            for store_dir in self.versioned_dirs()
        ]
        self.runtime.mark_stale()
        folders = self.folders(everywhere=True)
        self.runtime.save_index()
        self.embed(folders)
        return all(committed)

    def close(self) -> None:
        """Save the index, which spares the next process some work. Nothing is lost without it."""
        with suppress(OSError, GitmemError):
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

    def _check_reach(self, everywhere: bool) -> None:
        if everywhere:
            self.require_user("read other projects' memories")


def several(names: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one name, and not its letters."""
    return (names,) if isinstance(names, str) and names else tuple(names)
