"""The index of one repo folder in one store. A search is given only the shelves it may see, so it cannot leak."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice
from pathlib import Path

import numpy as np

from gitmem.index import disk, heap
from gitmem.index.model import Model, Vector
from gitmem.index.sections import Document, sections
from gitmem.index.segment import BULK, Part, Segment, Stamp, build, merge, passage_of
from gitmem.index.vectors import Vectors
from gitmem.index.view import View
from gitmem.memory.model import Card

_INDEX_BATCH = 10_000  # memories
_EMBED_BATCH = 500  # sections between saves
_GROWTH = 8  # a saved segment is left alone while it is this many times the size of everything newer


class RepoIndex:
    """`folder` may be deleted or damaged at any moment; None keeps the shelf in memory."""

    def __init__(self, folder: Path | None, load: Callable[[str], Document | None]) -> None:
        self.stamps: dict[str, Stamp] = {}
        self.cards: dict[str, Card] = {}
        self.version = 0
        self.unsaved = 0
        self._folder = folder
        self._load = load
        self._parts: list[Part] = []
        self._view: View | None = None
        self._vectors: dict[str, Vectors] = {}
        self._changing = threading.Lock()  # held only to swap parts, never for slow work
        self._saving = threading.Lock()
        self._embedding = threading.Lock()
        for part in disk.read_parts(folder) if folder else ():
            self._add(part)
        if len(self.cards) >= BULK:
            heap.trim()

    def update(self, changed: Mapping[str, Stamp], removed: Iterable[str]) -> None:
        """Load each changed key again. It can be searched on return, and is on disk after `save`."""
        if gone := [key for key in removed if key in self.cards]:
            self._replace(gone, build(()))
        keys = iter(changed)
        while batch := list(islice(keys, _INDEX_BATCH)):
            loaded = ((key, changed[key], document) for key in batch if (document := self._load(key)))
            self._replace(batch, build(loaded))
            if len(batch) >= BULK:
                heap.trim()

    def save(self) -> None:
        """Merge recent changes into a Whoosh table and write it. Searches and updates carry on meanwhile."""
        with self._saving:
            with self._changing:
                parts, changes = self._parts, self.unsaved
            kept = parts[: _settled(parts)]
            if recent := parts[len(kept) :]:
                merged = merge(recent)
                self._swap(recent, merged)
                kept += [Part.whole(merged)] if merged.keys else []
            if self._folder:
                disk.write_parts(self._folder, kept)
            with self._changing:
                self.unsaved -= changes
            if changes + sum(len(part.alive) for part in recent) >= BULK:
                heap.trim()

    def embed(self, model: Model, should_stop: Callable[[], bool]) -> int:
        """Compute and save the vectors that are missing, newest first. Returns how many are left to do."""
        with self._embedding:
            if not self.vectors(model).is_saved():  # Another process has added some, or the file was lost.
                self._vectors = {model.id: self.vectors(model).reconciled()}
            outdated: set[int] = set()
            computed = self._embed_missing(model, should_stop, outdated)
            while new := dict(islice(computed, _EMBED_BATCH)):
                vectors = self.vectors(model).plus(new, self.view().columns["passage"])
                self._vectors = {model.id: vectors}
                vectors.save()
                heap.trim()
            view = self.view()
            return len(set(view.columns["passage"][view.places(self.vectors(model)) < 0].tolist()) - outdated)

    def view(self) -> View:
        with self._changing:
            if self._view is None:
                self._view = View(self._parts)
            return self._view

    def vectors(self, model: Model) -> Vectors:
        known = self._vectors
        return known.get(model.id) or known.setdefault(model.id, Vectors.open(self._folder, model))

    def _embed_missing(
        self, model: Model, should_stop: Callable[[], bool], outdated: set[int]
    ) -> Iterator[tuple[int, Vector]]:
        """Leaves in `outdated` the passages whose files have changed since: only an `update` can help those."""
        view = self.view()
        rows = np.flatnonzero(view.places(self.vectors(model)) < 0)
        wanted = set(view.columns["passage"][rows].tolist())
        newest = rows[np.argsort(-view.columns["time"][rows])]
        for key in dict.fromkeys(view.card(row).key for row in newest.tolist()):
            document = self._load(key)
            for section in sections(document) if document else ():
                if should_stop():
                    return
                if (name := passage_of(section)) in wanted:
                    wanted.remove(name)
                    yield name, model.embed_together(section.gist())
        outdated |= wanted

    def _replace(self, keys: list[str], segment: Segment) -> None:
        if not segment.keys and not any(key in self.cards for key in keys):
            return
        with self._changing:
            self._parts = [part.without(keys) for part in self._parts]
            for key in set(keys).difference(segment.keys):
                self.cards.pop(key, None)
                self.stamps.pop(key, None)
            if segment.keys:
                self._add(Part.whole(segment))
            self._view = None
            self.version += 1
            self.unsaved += len(keys)

    def _add(self, part: Part) -> None:
        segment, alive = part.segment, part.alive.tolist()
        self.cards.update(compress(zip(segment.keys, segment.cards, strict=True), alive))
        self.stamps.update(compress(zip(segment.keys, segment.stamps, strict=True), alive))
        self._parts = [*self._parts, part]

    def _swap(self, old: Sequence[Part], merged: Segment) -> None:
        """Put `merged` in the place of `old`, minus the memories that were replaced while it was being made."""
        with self._changing:
            start = [part.segment for part in self._parts].index(old[0].segment)
            end = start + len(old)
            alive = np.concatenate(
                [now.alive[then.alive] for then, now in zip(old, self._parts[start:end], strict=True)]
            )
            self._parts = [*self._parts[:start], *([Part(merged, alive)] if merged.keys else []), *self._parts[end:]]
            self._view = None


def _settled(parts: Sequence[Part]) -> int:
    """How many of the oldest parts need no merging. Sizes fall steeply, so segments are few and most saves small."""
    sizes = [int(alive.sum()) for _, alive in parts]
    for place, (segment, alive) in enumerate(parts):
        small = sizes[place] < _GROWTH * sum(sizes[place + 1 :])
        if isinstance(segment.postings, dict) or small or sizes[place] * 2 <= len(alive):
            return place
    return len(parts)
