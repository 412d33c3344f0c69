"""The index of one repo folder in one store. A search is given only the indexes it may see, so it cannot leak."""

import os
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path

import numpy as np

from gitmem.index import disk, heap
from gitmem.index.cachefile import Damaged
from gitmem.index.disk import Segment
from gitmem.index.model import Model, Vector
from gitmem.index.parts import Current, Unsaved
from gitmem.index.rows import Analysed, Stamp, analysed, passage_of
from gitmem.index.sections import Document, sections
from gitmem.index.vectors import Vectors
from gitmem.index.view import View
from gitmem.memory.model import Card

_EMBED_BATCH = 500  # sections between saves
# Whoosh's writer gets little memory, which keeps a worker small. An import would take twice as long with that.
_WRITER_MEGABYTES, _IMPORT_MEGABYTES, _IMPORT_SIZE = 4, 128, 1000


class RepoIndex:
    """`folder` may be deleted or damaged at any moment; None keeps the index in memory."""

    def __init__(self, folder: Path | None, load: Callable[[str], Document | None]) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.cards: dict[str, Card] = {}
        self.lost: set[str] = set()  # keys whose segment has gone, which need an `update`
        self.version = 0
        self._folder = folder
        self._load = load
        self._parts: list[Current] = []
        self._known: disk.Known = {}
        self._changes: dict[str, Analysed | None] = {}  # since the last save; None for a removal
        self._view: View | None = None
        self._is_warm = False
        self._vectors: dict[str, Vectors] = {}
        self._changing = threading.Lock()  # held only to swap parts, never for slow work
        self._saving = threading.Lock()
        self._embedding = threading.Lock()
        for segment in self._read():
            self._add(Current.none_of(segment).marking(segment.places, True), segment.places)

    @property
    def unsaved(self) -> int:
        return len(self._changes)

    def update(self, changed: Mapping[str, Stamp], removed: Iterable[str]) -> None:
        """Load each changed key again. It can be searched on return, and is on disk after `save`."""
        loaded = {key: analysed(key, stamp, found) for key, stamp in changed.items() if (found := self._load(key))}
        gone = [key for key in (*removed, *changed) if key in self.cards and key not in loaded]
        if not loaded and not gone:
            return
        new = Current(Unsaved(list(loaded.values())), np.ones(len(loaded), bool))
        with self._changing:
            self._add(new, (*loaded, *gone))
            self._changes |= dict.fromkeys(gone) | loaded

    def saved_elsewhere(self, stamps: Mapping[str, Stamp | None]) -> list[str]:
        """Take those of these versions that another process, such as an import, has saved. Returns their keys."""
        taken = []
        for segment in self._read():
            with self._changing:
                keys = [key for key in stamps.keys() & segment.places.keys() if stamps[key] == segment.stamp_of(key)]
                current = next((each for each in self._parts if each.part is segment), Current.none_of(segment))
                self._parts = [each for each in self._parts if each is not current]
                self._add(current.marking(keys, True), keys)
            taken += keys
        return taken

    def save(self) -> None:
        """Commit the changes to Whoosh. Searches and updates carry on meanwhile."""
        if not self._folder:
            return
        with self._saving:
            with self._changing:
                changes = dict(self._changes)
                is_import = any(isinstance(part, Unsaved) and len(part.cards) > _IMPORT_SIZE for part, _ in self._parts)
            megabytes = _IMPORT_MEGABYTES if is_import else _WRITER_MEGABYTES
            with suppress(Damaged):  # The cache was deleted meanwhile; the changes stay for the next save.
                segments = disk.write(self._folder, changes, self._known, megabytes)
                for segment in segments if self._is_warm else ():
                    segment.warm()
                self._use(segments, changes)
        if self._is_warm:
            self.view()

    def reopen(self) -> None:
        """After a segment could not be read: another process has merged it, or it is damaged."""
        self._use(self._read(), {})

    def warm(self) -> None:
        """For a process that will search often: keep all postings in memory, from now on."""
        self._is_warm = True
        try:
            for part, _ in self._parts:
                part.warm()
        except Damaged:
            self.reopen()
        self.view()

    def view(self) -> View:
        with self._changing:
            if self._view is None:
                self._view = View(self._parts)
            return self._view

    def vectors(self, model: Model) -> Vectors:
        known = self._vectors
        return known.get(model.id) or known.setdefault(model.id, Vectors.open(self._folder, model))

    def unembedded(self, model: Model) -> set[int]:
        """The passages that have no vector yet."""
        view = self.view()
        return set(view.columns["passage"][view.places(self.vectors(model)) < 0].tolist())

    def embed(self, model: Model, should_stop: Callable[[], bool]) -> int:
        """Compute and save missing vectors on one core, newest first. Returns how many are left to do."""
        with self._embedding:
            outdated: set[int] = set()
            missing = takewhile(lambda _: not should_stop(), self._missing(model, outdated))
            self._keep(model, ((passage, model.embed_together(texts)) for passage, texts in missing))
            return len(self.unembedded(model) - outdated)

    def embed_all(self, model: Model, advance: Callable[[int], None]) -> None:
        """On every core, for a user who waits. `advance` is told of each vector."""

        def computed() -> Iterator[tuple[int, Vector]]:
            missing = self._missing(model, set())
            while batch := dict(islice(missing, _EMBED_BATCH)):
                for passage, vector in zip(batch, pool.map(model.embed_together, batch.values()), strict=True):
                    advance(1)
                    yield passage, vector

        with self._embedding, ThreadPoolExecutor(os.cpu_count()) as pool:
            self._keep(model, computed())

    def _missing(self, model: Model, outdated: set[int]) -> Iterator[tuple[int, list[str]]]:
        """Leaves in `outdated` the passages whose files have changed since: only an `update` can help those."""
        if not self.vectors(model).is_saved():  # Another process has added some, or the file was lost.
            self._vectors = {model.id: self.vectors(model).reconciled()}
        view = self.view()
        rows = np.flatnonzero(view.places(self.vectors(model)) < 0)
        wanted = set(view.columns["passage"][rows].tolist())
        for row in rows[np.argsort(-view.columns["time"][rows])].tolist():
            if int(view.columns["passage"][row]) in wanted and (document := self._load(view.card(row).key)):
                for section in sections(document):
                    if (passage := passage_of(section)) in wanted:
                        wanted.remove(passage)
                        yield passage, section.gist()
        outdated |= wanted

    def _keep(self, model: Model, computed: Iterator[tuple[int, Vector]]) -> None:
        while new := dict(islice(computed, _EMBED_BATCH)):
            vectors = self.vectors(model).plus(new, self.view().columns["passage"])
            self._vectors = {model.id: vectors}
            vectors.save()
            heap.trim()

    def _add(self, new: Current, keys: Collection[str]) -> None:
        """From now on these keys are as `new` has them, or gone if it lacks them."""
        self._parts = [*(current.marking(keys, False) for current in self._parts), new]
        for key in keys:
            self._changes.pop(key, None)
            if (place := new.part.places.get(key)) is None:
                del self.cards[key], self.stamps[key]
            else:
                self.cards[key], self.stamps[key] = new.part.cards[place], new.part.stamps[place]
        self.lost.difference_update(keys)
        self._view = None
        self.version += 1

    def _read(self) -> list[Segment]:
        with suppress(Damaged):
            return disk.read(self._folder, self._known) if self._folder else []
        return []

    def _use(self, segments: Sequence[Segment], saved: disk.Changes) -> None:
        """Search these segments from now on. A memory in them counts only if its stamp is the one that we know."""
        with self._changing:
            for key, memory in saved.items():
                if key in self._changes and self._changes[key] is memory:
                    del self._changes[key]
            before = {current.part: current for current in self._parts}
            parts = [before.pop(segment, Current.none_of(segment)) for segment in segments]
            moving = {key for current in before.values() for key in current.living()} - self._changes.keys()
            for number, segment in enumerate(segments):
                found = [key for key in moving & segment.places.keys() if self._share(segment, key)]
                parts[number] = parts[number].marking(found, True)
                moving.difference_update(found)
            unsaved = (now.marking(saved.keys() - self._changes.keys(), False) for now in before.values())
            self._parts = parts + [now for now in unsaved if isinstance(now.part, Unsaved) and now.alive.any()]
            self._known = {name: segment for name, segment in self._known.copy().items() if segment in segments}
            self.stamps.update(dict.fromkeys(moving, ()))
            self.lost |= moving
            self._view = None

    def _share(self, segment: Segment, key: str) -> bool:
        """Whether the segment has the current version. If so it takes our card, so that only one is in memory."""
        if segment.stamp_of(key) != self.stamps[key]:
            return False
        place = segment.places[key]
        segment.cards[place], segment.stamps[place] = self.cards[key], self.stamps[key]
        return True
