"""Saving, changing, finding and forgetting memories: what the layers above build on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, Self

from gitmem.errors import GitmemError
from gitmem.memory.model import GLOBAL, PERSONAL, SECRET, Card, Memory, digest_of
from gitmem.search import ranking
from gitmem.search.query import Query
from gitmem.store import drafts, exchange, forgetting, hand_edits, journal, lookup, searching, writing
from gitmem.store import episodes as episode_log
from gitmem.store.access import Access
from gitmem.store.folder import Field, Problem
from gitmem.store.searching import Hit


class Memories(Access):
    """The memories of one project, as one caller may see and change them."""

    def acting(self, **caller: Any) -> Self:
        """This store with some of its `Caller` fields changed."""
        return type(self)(self.runtime, self.caller._replace(**caller))

    def remember(
        self,
        content: str,
        *,
        type: str | None = None,
        title: str | None = None,
        tags: Sequence[str] = (),
        importance: float | None = None,
        files: Sequence[str] = (),
        pin: bool = False,
        expires: datetime | str | None = None,
        secret: bool = False,
        everywhere: bool = False,
        team: bool | str = False,
        supersedes: Sequence[str] = (),
    ) -> Memory:
        """Returns once it is searchable and committed. Saying the same thing again returns the first memory."""
        with self.one_look():
            old = [self.get(ref) for ref in _several(supersedes)]
            # A successor takes the place of the memory it supersedes.
            type = type or next((memory.type for memory in old if memory.type not in ("belief", "session")), "fact")
            importance = old[0].importance if old and importance is None else importance
            pin = pin or any(memory.pinned and memory.store == PERSONAL for memory in old)
            tags = tags or [tag for memory in old for tag in memory.tags]
            everywhere = everywhere or ({memory.repo for memory in old} == {GLOBAL} and not self.caller.repo)
            fields: dict[str, Any] = {"title": title, "tags": tags, "importance": importance, "files": files}
            fields |= {"pinned": pin, "expires": expires, "supersedes": [memory.id for memory in old]}
            place = self._place(secret, everywhere, team, type, pin)
            draft = drafts.new(self, content, type=type, seed=self.caller.request, **place, **fields)
            if any(memory.store != draft.memory.store for memory in old):
                raise GitmemError("A memory can only supersede one in the same store; forget the other one instead.")
            if not old and (twin := self._twin(draft.memory)):
                return self._said_again(twin, draft.memory, fields)
            reason = f"Supersedes {', '.join(memory.id for memory in old)}." if old else ""
            return writing.change(self, [draft], old, reason=reason)[0]

    def update(self, memory: str | Memory, content: str | None = None, *, type: str = "", **fields: Any) -> Memory:
        """Change the text, the type or front matter keys. Given a `Memory`, raises `Conflict` if it is out of date."""
        with self.one_look():
            memory = self.get(memory) if isinstance(memory, str) else memory
            if "pin" in fields:  # as `remember` calls it
                fields["pinned"] = fields.pop("pin")
            draft = drafts.revised(self, memory, content, type=type, **fields)
            return (
                memory
                if (draft.memory.key, draft.memory.revision) == (memory.key, memory.revision)
                else writing.change(self, [draft])[0]
            )

    def forget(self, memory: str | Memory, reason: str = "") -> Memory:
        with self.one_look():
            return forgetting.forget(self, memory if isinstance(memory, str) else str(memory.path), reason)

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

        def find(query: Query) -> list[Hit]:
            if episodes:
                return searching.in_memories(episode_log.candidates(self, query, everywhere), query)
            if forgotten:
                return searching.in_memories(self.forgotten(everywhere=everywhere, secret=secret), query)
            return searching.in_folders(self, self.folders(everywhere=everywhere, secret=secret), query)

        query = Query(text, limit, _several(types), _several(tags), since.timestamp() if since else 0, session)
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
        cards = [card for folder in self.folders(everywhere=everywhere) for card in folder.cards()]
        types, wanted = _several(types), {tag.lower() for tag in _several(tags)}
        start = since.timestamp() if since else None
        cards = [card for card in cards if (not types or card.type in types) and not searching.is_hidden(card)]
        cards = [card for card in cards if not wanted or wanted <= {tag.lower() for tag in card.tags}]
        cards = [c for c in cards if (start is None or c.created >= start) and (not session or c.session == session)]
        return sorted(cards, key=lambda card: (-card.created, card.id))

    def cards_with(self, field: Field, value: str) -> list[Card]:
        return lookup.cards_with(self, field, value)

    def load(self, card: Card) -> Memory | None:
        return lookup.load(self, card)

    def memories(self, *, limit: int | None = None, **filters: Any) -> Iterator[Memory]:
        """Newest first, with the filters of `cards`."""
        loaded = filter(None, map(self.load, self.cards(**filters)[:limit]))
        if not self.caller.agent:
            return loaded
        hits = [Hit(memory, 1, "") for memory in loaded if searching.may_show(self, memory)]
        return (hit.memory for hit in self._for_caller("", hits))

    def forgotten(self, *, everywhere: bool = False, secret: bool = False) -> list[Memory]:
        items = (
            item
            for item in forgetting.archived(self, everywhere=everywhere)
            if (item.store_dir.name == SECRET) == secret
        )
        return [hand_edits.placeholder(item.store_dir, item.key, item.read() or b"") for item in items]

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

    def problems(self) -> list[Problem]:
        """Files that are unreadable, hold a secret or were refused by a gate, in every repo."""
        unreadable = [problem for f in self.folders(everywhere=True) for problem in f.problems().values()]
        return sorted(unreadable + hand_edits.refusals(self))

    def import_lines(self, lines: Iterable[bytes | str]) -> exchange.Intake:
        data = (line.encode(errors="surrogatepass") if isinstance(line, str) else line for line in lines)
        return exchange.import_lines(self, data)

    def export_lines(self, **filters: Any) -> Iterator[str]:
        return exchange.export_lines(self.memories(**filters))

    def index(self, *, rebuild: bool = False) -> bool:
        """Bring commits, index and vectors level with the files. False if commits still wait for the user's git."""
        if rebuild:
            self.runtime.drop_index()
        settled = [
            journal.commit(self.runtime, store_dir, 2) and hand_edits.commit(self, store_dir)
            for store_dir in self.versioned_dirs()
        ]
        self.runtime.mark_stale()
        folders = self.folders(everywhere=True)
        self.runtime.save_index()
        self.embed(folders)
        return all(settled)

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
        if not self.caller.agent or not hits:
            return hits
        return searching.gated(self, Query(topic, len(hits)), lambda query: searching.within(query, hits))

    def _place(self, secret: bool, everywhere: bool, team: bool | str, type: str, pin: bool) -> dict[str, Any]:
        if not team:
            return {"store": SECRET if secret else PERSONAL, "repo": GLOBAL if everywhere else self.repo}
        if secret or everywhere or pin or type.lower() == "session":
            raise GitmemError("Secret, global, pinned and session memories never go to a team; leave out --team.")
        if self.caller.agent:
            return {"store": "proposed"}
        store_dir, repo = self.team_place(team if isinstance(team, str) else "")
        return {"store": store_dir.name, "repo": repo, "author": self.personal.git.author() or None}

    def _said_again(self, twin: Memory, new: Memory, fields: Mapping[str, Any]) -> Memory:
        """The memory that has this text already, with whatever else was given this time."""
        if self.caller.agent and (twin.pinned or "by" not in twin.extra):
            return twin  # The user's own memory gains nothing by an agent's repeating it.
        given = {key: value for key, value in fields.items() if value not in (None, (), []) and value is not False}
        given |= {"tags": list(dict.fromkeys(twin.tags + new.tags)), "by": new.extra.get("by")}
        given |= {"proposed": new.extra["proposed"]} if "proposed" in new.extra else {}
        if twin.expires and twin.expires <= new.created:
            given.setdefault("expires", None)
        return self.update(twin, **given)

    def _twin(self, memory: Memory) -> Memory | None:
        folder = self.runtime.folder(self.store_dir(memory.store), memory.repo)
        twins = filter(None, map(self.load, folder.cards_with("digest", digest_of(memory.content))))
        same = (twin for twin in twins if (twin.content, twin.type) == (memory.content, memory.type))
        return next((twin for twin in same if twin.store == SECRET or hand_edits.is_cleared(self, twin)), None)


def _several(names: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one name, and not its letters."""
    return (names,) if isinstance(names, str) and names else tuple(names)
