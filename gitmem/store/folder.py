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
from gitmem.memory.model import Card, Memory
from gitmem.state.database import Database
from gitmem.state.prompts import Prompts
from gitmem.store.store_dir import Stamp, StoreDir

Field = Literal["id", "suffix", "digest", "session", "file", "signature", "branch", "role"]
T = TypeVar("T")


def _roles(card: Card) -> Iterator[str]:
    if card.pinned:
        yield "pinned"
    if "enforce" in card.marks:
        yield "enforced"
    if card.type in ("preference", "insight", "belief", "session"):
        yield card.type


_VALUES: dict[Field, Callable[[Card], Iterable[str]]] = {
    "id": lambda card: (card.id,),
    "suffix": lambda card: (card.id[-6:],),
    "digest": lambda card: (card.digest,),
    "session": lambda card: (card.session,) if card.session else (),
    "file": lambda card: card.files if card.type != "session" else (),
    "signature": lambda card: (str(card.marks["signature"]),) if "signature" in card.marks else (),
    "branch": lambda card: (str(card.marks["branch"]),) if "branch" in card.marks else (),
    "role": _roles,
}
# File times advance in ticks, so a file this fresh could change again without its stamp changing.
_TICK_NS = 20_000_000
_STEP = 250
_IMPORT_NS = 2_000_000  # twice what an import takes to index and save one file

_Table = dict[str, dict[str, Card]]  # by a field's value, then by key


class Problem(NamedTuple):
    path: Path
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.cause}"


class Folder:
    def __init__(self, store_dir: StoreDir, repo: str, cache: Path | None, database: Database) -> None:
        self.store_dir = store_dir
        self.repo = repo
        self.index = RepoIndex(cache, self.document)
        self.stale = True  # anything may have changed
        self.touched: set[str] = set()  # these keys may have changed
        self._backlog: dict[str, Stamp | None] = {}
        self._database = database
        self._lock = threading.RLock()
        self._problems: dict[str, tuple[Stamp, Problem]] = {}
        self._lookups: dict[Field, _Table] = {}
        self._just_written: Mapping[str, Memory | None] = {}
        self._derived: dict[str, Any] = {}

    def refresh(self, deadline: float = 0) -> None:
        """Catch up with the files, a few at a time so that nobody waits long, until done or `deadline`."""
        with self._lock:
            self._find_changes()
        while self._backlog and not 0 < deadline < time.monotonic():
            with self._lock:
                self._take_saved()
                self._update(dict(islice(self._backlog.items(), _STEP)))
            if self._backlog:
                time.sleep(0.001)  # Or this thread would always be first to take the lock again.

    def awaits_import(self) -> bool:
        """Whether many files have only just appeared. Their writer will save its index, which is cheaper to take."""
        with self._lock:
            self._find_changes()
            self._take_saved()
            if len(self._backlog) <= _STEP:
                return False
            newest = max((stamp[1] for stamp in self._backlog.values() if stamp), default=0)
            return 0 <= time.time_ns() - newest < len(self._backlog) * _IMPORT_NS

    @property
    def is_behind(self) -> bool:
        """Whether changed files are known that have not been indexed yet."""
        return bool(self._backlog)

    def written(self, memories: Mapping[str, Memory | None]) -> None:
        """Index our own writes at once, without reading them back."""
        with self._lock:
            self._just_written = memories
            try:
                self._update({key: self.store_dir.stamp(key) for key in memories})
            finally:
                self._just_written = {}

    def document(self, key: str) -> Document | None:
        try:
            memory = self._just_written.get(key) or self.store_dir.load(key)
        except Unreadable as error:
            self._problems[key] = (
                self.store_dir.stamp(key) or (),
                Problem(self.store_dir.root / key, error.line, str(error)),
            )
            return None
        if memory is None or memory.type != "session" or self.store_dir.is_team:
            return Document(memory) if memory else None
        return Document(memory, Prompts(self._database).by_turn(memory.session))

    def cards(self) -> list[Card]:
        with self._lock:
            return list(self.index.cards.values())

    def paths(self) -> list[str]:
        with self._lock:
            return [*self.index.cards, *self.problems()]

    def cards_with(self, field: Field, value: str) -> list[Card]:
        """Takes no lock once the field's table is made, so it never waits for indexing."""
        if (table := self._lookups.get(field)) is None:
            with self._lock:
                table = self._lookups[field] = _table(field, self.index)
        return list(table.get(value, {}).values())

    def derived(self, name: str, make: Callable[[list[Card]], T]) -> T:
        """What `make` gives for the cards that are not session records, kept until one of those changes."""
        if name not in (derived := self._derived):
            with self._lock:
                derived = self._derived
                derived[name] = make([card for card in self.index.cards.values() if card.type != "session"])
        return cast(T, derived[name])

    def problems(self) -> dict[str, Problem]:
        return {key: problem for key, (_, problem) in self._problems.copy().items()}

    def _find_changes(self) -> None:
        self.touched.update(self.index.lost)
        if not self.stale:
            for key in [self.touched.pop() for _ in range(len(self.touched))]:
                self._compare(key, self.store_dir.stamp(key))
            return
        self.stale = False
        self.touched.clear()
        known = self.index.stamps
        unseen = {*known, *self._problems, *self._backlog}
        for key, stamp in self.store_dir.scan(self.repo):
            unseen.discard(key)
            if stamp != known.get(key):
                self._compare(key, stamp)
        self._backlog.update(dict.fromkeys(unseen))

    def _compare(self, key: str, stamp: Stamp | None) -> None:
        before = self._problems[key][0] if key in self._problems else self.index.stamps.get(key)
        if stamp != before or key in self._backlog:
            self._backlog[key] = (*stamp, 0) if stamp and stamp[1] > time.time_ns() - _TICK_NS else stamp

    def _take_saved(self) -> None:
        if len(self._backlog) > _STEP and (taken := self.index.saved_elsewhere(self._backlog)):
            self._lookups, self._derived = {}, {}
            for key in taken:
                del self._backlog[key]
                self._problems.pop(key, None)

    def _update(self, stamps: Mapping[str, Stamp | None]) -> None:
        if not stamps:
            return
        before = {key: self.index.cards.get(key) for key in stamps}
        for key in stamps:
            self._problems.pop(key, None)
        present = {key: stamp for key, stamp in stamps.items() if stamp is not None}
        self.index.update(present, [key for key in stamps if key not in present])
        for key, old in before.items():
            self._backlog.pop(key, None)
            for field, table in self._lookups.items():
                _refile(table, field, key, old, self.index.cards.get(key))
        if not all(key.startswith(f"memories/{self.repo}/session/") for key in stamps):
            self._derived = {}


def _table(field: Field, index: RepoIndex) -> _Table:
    table: _Table = {}
    for key, card in index.cards.items():
        for value in _VALUES[field](card):
            table.setdefault(value, {})[key] = card
    return table


def _refile(table: _Table, field: Field, key: str, old: Card | None, new: Card | None) -> None:
    """The new card goes in first, so that a reader never finds neither."""
    outdated = set(_VALUES[field](old)) if old else set()
    if new:
        for value in _VALUES[field](new):
            table.setdefault(value, {})[key] = new
            outdated.discard(value)
    for value in outdated:
        del table[value][key]
        if not table[value]:
            del table[value]
