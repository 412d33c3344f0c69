"""The index of one repo folder in one store. A search is given only the indexes it may see, so it cannot leak.

It knows the current version of each memory. Which rows of which parts count follows from that alone.
"""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import compress, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from gitmem.index import heap
from gitmem.index.cachefile import Damaged
from gitmem.index.disk import SavedIndex, Segment
from gitmem.index.hashes import Hashes, among
from gitmem.index.model import Model, Vector
from gitmem.index.parts import Part, Unsaved
from gitmem.index.rows import Analysed, Stamp, analysed, name_of, passage_of, version_of
from gitmem.index.sections import Document, sections
from gitmem.index.vectors import Vectors
from gitmem.index.view import View
from gitmem.memory.model import Card

_EMBED_BATCH = 500  # sections between saves
# Whoosh's writer gets little memory, which keeps a worker small. An import would take twice as long with that.
_WRITER_MEGABYTES, _IMPORT_MEGABYTES, _IMPORT_ROWS = 2, 128, 1000


class RepoIndex:
    """`folder` may be deleted or damaged at any moment. None keeps the index in memory, and without vectors."""

    def __init__(self, folder: Path | None, load: Callable[[str], Document | None]) -> None:
        self.cards: dict[str, Card] = {}
        self.lost: set[str] = set()  # keys whose segment has gone, which need an `update`
        self._versions: dict[str, int] = {}  # in the order of `cards`
        self._folder = folder
        self._saved = SavedIndex(folder) if folder else None
        self._load = load
        self._segments: list[Segment] = []
        self._unsaved: list[Unsaved] = []  # newest first
        self._changes: dict[int, Analysed | None] = {}  # since the last save; see `disk.Changes`
        self._view: View | None = None
        self._is_warm = False
        self._vectors: dict[str, Vectors] = {}
        self._changing = threading.Lock()  # held only to swap parts, never for slow work
        self._saving = threading.Lock()
        self._embedding = threading.Lock()
        self._take(lambda version: True)

    @property
    def unsaved(self) -> int:
        return len(self._changes)

    def has(self, key: str, stamp: Stamp | None) -> bool:
        """Whether it is level with a file that has this stamp; None stands for one that is gone."""
        if stamp is None:
            return key not in self._versions
        return self._versions.get(key) == version_of(key, stamp) and key not in self.lost

    def update(self, files: Iterable[tuple[str, Stamp | None, Document | None]]) -> None:
        """A key without a document is removed. The others can be searched on return, and are on disk after `save`."""
        new = {key: analysed(found, stamp) if found and stamp else None for key, stamp, found in files}
        part = Unsaved(list(filter(None, new.values())))
        with self._changing:
            for key, memory in new.items():
                if memory:
                    self.cards[key], self._versions[key] = memory.card, memory.version
                    self._changes[name_of(memory.card)] = memory
                elif key in self.cards:
                    self._changes[name_of(self.cards.pop(key))] = None
                    del self._versions[key]
            self._unsaved = [part, *self._unsaved] if len(part.rows) else self._unsaved
            self.lost.difference_update(new)
            self._view = None

    def take_saved(self, stamps: Mapping[str, Stamp | None]) -> list[str]:
        """Take those of these versions that another process, such as an import, has saved. Returns their keys."""
        wanted = {version_of(key, stamp) for key, stamp in stamps.items() if stamp}
        if all(wanted.isdisjoint(segment.rows["version"].tolist()) for segment in self._read()):
            return []
        return self._take(lambda version: version in wanted)

    def save(self) -> None:
        """Commit the changes to Whoosh. Searches and updates carry on meanwhile."""
        if not self._saved:
            return
        # If the cache is deleted meanwhile, the changes stay for the next save.
        with self._saving, suppress(Damaged):
            with self._changing:
                changes, parts = dict(self._changes), self._unsaved
            is_import = not self._is_warm and any(len(part.rows) > _IMPORT_ROWS for part in parts)
            self._saved.write(changes, _IMPORT_MEGABYTES if is_import else _WRITER_MEGABYTES)
            segments = self._saved.segments()
            for segment in segments if self._is_warm else ():
                segment.warm()
            with self._changing:
                for name, memory in changes.items():
                    if name in self._changes and self._changes[name] is memory:  # It has not changed again meanwhile.
                        del self._changes[name]
                self._unsaved = [part for part in self._unsaved if part not in parts]
                self._use(segments)
        if self._is_warm:
            self.view()

    def reopen(self) -> None:
        """After a segment could not be read: another process has merged it, or it is damaged."""
        segments = self._read()
        with self._changing:
            self._use(segments)

    def warm(self) -> None:
        """For a process that will search often: keep all postings in memory, from now on."""
        self._is_warm = True
        try:
            for part in self._parts():
                part.warm()
        except Damaged:
            self.reopen()
        self.view()

    def view(self) -> View:
        with self._changing:
            if self._view is None:
                self._view = View(self._parts(), list(self.cards.values()), self._current_versions())
            return self._view

    def vectors(self, model: Model) -> Vectors | None:
        if self._folder and model.id not in self._vectors:
            self._vectors[model.id] = Vectors(self._folder, model)
        return self._vectors.get(model.id)

    def unembedded(self, model: Model) -> set[int]:
        """The passages that have no vector yet."""
        passages, vectors = self.view().columns["passage"], self.vectors(model)
        return set(passages[vectors.lacks(passages)].tolist()) if vectors else set()

    def embed(self, model: Model, should_stop: Callable[[], bool], apply: Callable[..., Iterable[Any]] = map) -> int:
        """Compute and save missing vectors, newest first. Returns how many are left to do.

        In place of `map`, a thread pool's uses more cores.
        """

        def computed(missing: tuple[int, list[str]]) -> tuple[int, Vector]:
            passage, texts = missing
            return passage, model.embed_together(texts)

        with self._embedding:
            missing = takewhile(lambda _: not should_stop(), self._texts_of(self.unembedded(model)))
            while (vectors := self.vectors(model)) and (new := dict(apply(computed, islice(missing, _EMBED_BATCH)))):
                vectors.add(new, self.view().columns["passage"])
                heap.trim()
            # If it ran to the end, any that are left are of files that have changed, which only an `update` can help.
            return len(self.unembedded(model)) if should_stop() else 0

    def _take(self, is_wanted: Callable[[int], bool]) -> list[str]:
        """Make current the saved memories whose versions are wanted."""
        try:
            saved = self._saved.memories() if self._saved else []
        except Damaged:
            return []
        segments, taken = self._read(), []
        with self._changing:
            for key, version, card in saved:
                if is_wanted(version):
                    self.cards[key], self._versions[key] = card, version
                    taken.append(key)
                    if self._changes:  # Only then is its name worth the time.
                        self._changes.pop(name_of(card), None)
            self._use(segments)
        return taken

    def _texts_of(self, passages: set[int]) -> Iterator[tuple[int, list[str]]]:
        view = self.view()
        rows = np.flatnonzero(among(view.columns["passage"], list(passages)))
        for row in rows[np.argsort(-view.columns["time"][rows])].tolist():
            if int(view.columns["passage"][row]) in passages and (document := self._load(view.card(row).key)):
                for section in sections(document):
                    if (passage := passage_of(section)) in passages:
                        passages.remove(passage)
                        yield passage, section.gist()

    def _parts(self) -> Sequence[Part]:
        return [*self._unsaved, *self._segments]

    def _current_versions(self) -> Hashes:
        return np.fromiter(self._versions.values(), np.int64, len(self._versions))

    def _read(self) -> list[Segment]:
        with suppress(Damaged):
            return self._saved.segments() if self._saved else []
        return []

    def _use(self, segments: list[Segment]) -> None:
        self._segments, self._view = segments, None
        held = np.concatenate([np.empty(0, np.int64), *(part.rows["version"] for part in self._parts())])
        self.lost = set(compress(self._versions, ~among(self._current_versions(), held)))
