"""One repo's folder in one store, and the index that is kept level with its files."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

from gitmem.errors import Unreadable
from gitmem.index.repo_index import RepoIndex
from gitmem.index.sections import Document
from gitmem.memory import mentions
from gitmem.memory.model import Card, Memory
from gitmem.state.database import Database
from gitmem.state.prompts import Prompts
from gitmem.store.store_dir import Stamp, StoreDir

Field = Literal["id", "suffix", "digest", "session", "file", "signature", "role"]
Values = Callable[[Card], Iterable[str]]
T = TypeVar("T")


def _roles(card: Card) -> Iterator[str]:
    if card.pinned:
        yield "pinned"
    if "enforce" in card.marks:
        yield "enforced"
    if card.type in ("preference", "insight", "belief", "session"):
        yield card.type


_VALUES: dict[Field, Values] = {
    "id": lambda card: (card.id,),
    "suffix": lambda card: (card.id[-6:],),
    "digest": lambda card: (card.digest,),
    "session": lambda card: (card.session,) if card.session else (),
    "file": lambda card: card.files if card.type != "session" else (),
    "signature": lambda card: mentions.listed(card.marks.get("signature")),
    "role": _roles,
}
# File times advance in ticks, so a file this fresh could change again without its stamp changing.
_TICK_NS = 20_000_000
_STEP = 250
_IMPORT_NS = 2_000_000  # twice what an import takes to index and save one file

_Table = dict[str, tuple[Card, ...]]  # by value
_Load = Callable[[str], Memory | None]


class Problem(NamedTuple):
    path: Path
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.cause}"


class Folder:
    """Reading its cards takes no lock, so a hook never waits for indexing."""

    def __init__(self, store_dir: StoreDir, repo: str, cache: Path | None, database: Database) -> None:
        self.store_dir = store_dir
        self.repo = repo
        self.index = RepoIndex(cache, self.document)
        self.stale = True  # anything may have changed
        self.touched: set[str] = set()  # these keys may have changed
        self._backlog: dict[str, Stamp | None] = {}  # these have; None for a file that is gone
        self._was_listed = False
        self._database = database
        self._refreshing = threading.Lock()
        self._lock = threading.Lock()  # held to change the backlog or the index, and never while listing files
        self._problems: dict[str, tuple[Stamp, Problem]] = {}
        self._lookups: dict[Values, _Table] = {}
        self._derived: dict[str, Any] = {}

    def refresh(self, deadline: float = 0) -> None:
        """Catch up with the files, a few at a time so that no write waits long, until done or `deadline`."""
        if not self._refreshing.acquire(timeout=max(deadline - time.monotonic(), 0) if deadline else -1):
            return
        try:
            self._find_changes()
            while self._backlog and not 0 < deadline < time.monotonic():
                with self._lock:
                    self._take_saved()
                    self._update(dict(islice(self._backlog.items(), _STEP)), self.store_dir.load)
                if self._backlog:
                    time.sleep(0.001)  # Or this thread would always be first to take the lock again.
        finally:
            self._refreshing.release()

    def awaits_import(self) -> bool:
        """Whether many files have only just appeared. Their writer will save its index, which is cheaper to take."""
        with self._refreshing:
            self._find_changes()
            with self._lock:
                self._take_saved()
                if len(self._backlog) <= _STEP:
                    return False
                newest = max((stamp[1] for stamp in self._backlog.values() if stamp), default=0)
                return 0 <= time.time_ns() - newest < len(self._backlog) * _IMPORT_NS

    @property
    def is_behind(self) -> bool:
        """Whether changed files are known that have not been indexed yet, or its first listing has yet to end."""
        return bool(self._backlog) or not self._was_listed

    @property
    def is_level(self) -> bool:
        """Whether `refresh` has nothing to do."""
        return not (self.stale or self.touched or self.index.lost or self._refreshing.locked() or self._backlog)

    def written(self, memories: Mapping[str, Memory | None]) -> None:
        """Index our own writes at once, without reading them back."""
        with self._lock:
            self._update({key: self.store_dir.stamp(key) for key in memories}, memories.get)
            if self._refreshing.locked():  # Its listing may be from before these writes.
                self.touched.update(memories)

    def document(self, key: str) -> Document | None:
        return self._document(key, self.store_dir.load)

    def cards(self) -> list[Card]:
        return list(self.index.cards.values())

    def paths(self) -> list[str]:
        return [*self.index.cards, *self._problems]

    def cards_with(self, field: Field, value: str) -> list[Card]:
        return self.cards_by(_VALUES[field], value)

    def cards_by(self, values: Values, value: str) -> list[Card]:
        """The cards for which `values` gives this one. A table is kept for each function, so pass no new lambda."""
        if (table := self._lookups.get(values)) is None:
            with self._lock:
                table = self._lookups[values] = _table(values, self.cards())
        return list(table.get(value, ()))

    def derived(self, name: str, make: Callable[[list[Card]], T]) -> T:
        """What `make` gives for the cards that are not session records, kept until one of those changes."""
        derived = self._derived  # A change replaces it, so nothing that is made meanwhile is kept.
        if name not in derived:
            derived[name] = make([card for card in self.cards() if card.type != "session"])
        return cast(T, derived[name])

    def problems(self) -> dict[str, Problem]:
        return {key: problem for key, (_, problem) in self._problems.copy().items()}

    def _document(self, key: str, load: _Load) -> Document | None:
        try:
            memory = load(key)
        except Unreadable as error:
            problem = Problem(self.store_dir.root / key, error.line, str(error))
            self._problems[key] = self.store_dir.stamp(key) or (), problem
            return None
        if memory is None or memory.type != "session" or self.store_dir.is_team:
            return Document(memory) if memory else None
        return Document(memory, Prompts(self._database).by_turn(memory.session))

    def _find_changes(self) -> None:
        changed: dict[str, Stamp | None] = {}
        if self.stale:
            self.stale = False
            self.touched.clear()
            unseen = {*self.paths(), *self._backlog}
            for key, stamp in self.store_dir.scan(self.repo):
                unseen.discard(key)
                if self._has_changed(key, stamp):
                    changed[key] = stamp
            changed |= dict.fromkeys(unseen)
        with self._lock:
            self.touched.update(self.index.lost.difference(self._backlog))
            for key in [self.touched.pop() for _ in range(len(self.touched))]:
                changed[key] = self.store_dir.stamp(key)
            for key in sorted(changed, key=_rules_first):
                if self._has_changed(key, found := changed[key]):
                    self._backlog[key] = (*found, 0) if found and found[1] > time.time_ns() - _TICK_NS else found
        self._was_listed = True

    def _has_changed(self, key: str, stamp: Stamp | None) -> bool:
        if key in self._backlog:
            return True
        problem = self._problems.get(key)
        return problem[0] != stamp if problem else not self.index.has(key, stamp)

    def _take_saved(self) -> None:
        if len(self._backlog) > _STEP and (taken := self.index.take_saved(self._backlog)):
            self._lookups, self._derived = {}, {}
            for key in taken:
                del self._backlog[key]
                self._problems.pop(key, None)

    def _update(self, stamps: Mapping[str, Stamp | None], load: _Load) -> None:
        before = self._cards_at(stamps)
        for key in stamps:
            self._problems.pop(key, None)
        self.index.update(
            (key, stamp, None if stamp is None else self._document(key, load)) for key, stamp in stamps.items()
        )
        after = self._cards_at(stamps)
        for values, table in self._lookups.items():
            _refile(table, values, before, after)
        if not all(key.startswith(f"memories/{self.repo}/session/") for key in stamps):
            self._derived = {}
        for key in stamps:
            self._backlog.pop(key, None)

    def _cards_at(self, keys: Iterable[str]) -> list[Card]:
        return [self.index.cards[key] for key in keys if key in self.index.cards]


def _rules_first(key: str) -> tuple[bool, bool]:
    """After a clone, the first session needs its rules at once, and old sessions' records least."""
    return "/preference/" not in key, "/session/" in key


def _table(values: Values, cards: Iterable[Card]) -> _Table:
    table: dict[str, list[Card]] = {}
    for card in cards:
        for value in set(values(card)):
            table.setdefault(value, []).append(card)
    return {value: tuple(found) for value, found in table.items()}


def _refile(table: _Table, values: Values, old: list[Card], new: list[Card]) -> None:
    """Each entry is replaced once and in one step, so that a reader never finds both cards of a memory, or neither."""
    outdated, added = set(map(id, old)), _table(values, new)
    for value in _table(values, old).keys() | added.keys():
        kept = [card for card in table.get(value, ()) if id(card) not in outdated]
        if kept or value in added:
            table[value] = (*kept, *added.get(value, ()))
        else:
            del table[value]
