"""Hearing of changed files. Events are only hints about where to look; when in doubt, everything is looked at."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from gitmem.files import TEMP_PREFIX
from gitmem.git.worktree import ignores_case
from gitmem.home import Home
from gitmem.memory.key import Key
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir, is_memory_path

_MARK = f"{TEMP_PREFIX}mark-{os.getpid()}-"
_MARK_PATIENCE = 0.03
_FLOOD = 500  # events between two checks
# Reading a file raises events too, which would have the index chase its own tail.
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class WatchedRuntime(Runtime):
    """For a process that lives long. It looks only at the files that have changed."""

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.changes = 0  # grows whenever a file may have changed, in the stores that have been used
        self._observer = Observer()
        self._watches: dict[StoreDir, ObservedWatch] = {}
        self._marks: dict[str, threading.Event] = {}
        self._numbers = count()
        self._heard = 0
        self._scheduling = threading.Lock()
        self._observer.start()

    def file_changed(self, store_dir: StoreDir, key: str | None) -> None:
        """No key means that anything in the store may have changed."""
        self.changes += 1

    def look(self, *, with_marker: bool = True) -> None:
        """With the marker, it returns only when every change made before the call has been heard of."""
        for store_dir in self.store_dirs():
            if not self._watch(store_dir) or (with_marker and not self._hear_mark(store_dir)):
                self._doubt(store_dir)

    def check(self) -> None:
        """Finds edits where files cannot be watched, and after a flood, in which macOS drops events unannounced."""
        was_flooded, self._heard = self._heard > _FLOOD, 0
        for store_dir in self.store_dirs():
            if not self._watch(store_dir) or was_flooded:
                self._doubt(store_dir)

    def close(self) -> None:
        self._observer.stop()

    def _hear(self, store_dir: StoreDir, depth: int, event: events.FileSystemEvent) -> None:
        # By depth and not by prefix: macOS reports the disk's own spelling of the folder, whatever was asked for.
        paths = [Path(os.fsdecode(path)).parts[depth:] for path in (event.src_path, event.dest_path) if path]
        keys = ["/".join(("memories", *parts)) for parts in paths]
        if keys and (mark := self._marks.get(keys[0])):
            return mark.set()
        if isinstance(event, events.EventsLostEvent) or event.is_directory or _may_be_respelled(store_dir, event):
            self._doubt(store_dir)
        for key in filter(is_memory_path, keys):
            self._heard += 1
            if folder := self.open_folder(store_dir, Key.of(key).repo):
                folder.touched.add(key)
            self.file_changed(store_dir, key)

    def _watch(self, store_dir: StoreDir) -> bool:
        """Whether it was being watched already."""
        with self._scheduling:
            if watch := self._watches.get(store_dir):
                if any(emitter.watch == watch and emitter.is_alive() for emitter in self._observer.emitters):
                    return True
                # Its folder was deleted, which ends a watch for good.
                self._observer.unschedule(self._watches.pop(store_dir))
            folder = (store_dir.root / "memories").resolve()  # macOS reports real paths, and /tmp is a link there.
            handler = _Handler(lambda event: self._hear(store_dir, len(folder.parts), event))
            with suppress(OSError):  # The folder is missing, or the system's limit on watches is reached.
                watch = self._observer.schedule(handler, str(folder), recursive=True, event_filter=_CHANGES)
                self._watches[store_dir] = watch
        return False

    def _hear_mark(self, store_dir: StoreDir) -> bool:
        """Events come in order, so once we hear of a file we have just made, we have heard of all before it."""
        key = f"memories/{_MARK}{next(self._numbers)}"
        heard = self._marks[key] = threading.Event()
        try:
            os.close(os.open(path := f"{store_dir.root}/{key}", os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            os.unlink(path)
            return heard.wait(_MARK_PATIENCE)
        except OSError:
            return False
        finally:
            del self._marks[key]

    def _doubt(self, store_dir: StoreDir) -> None:
        for folder in self.open_folders():
            folder.stale |= folder.store_dir is store_dir
        self.file_changed(store_dir, None)


def _may_be_respelled(store_dir: StoreDir, event: events.FileSystemEvent) -> bool:
    """After a rename that changes only case, the old name still finds the file. Only a listing shows that it went."""
    has_left = isinstance(event, events.FileMovedEvent | events.FileDeletedEvent)
    return has_left and os.path.lexists(event.src_path) and ignores_case(store_dir.root)


class _Handler(events.FileSystemEventHandler):
    def __init__(self, hear: Callable[[events.FileSystemEvent], None]) -> None:
        self._hear = hear

    def dispatch(self, event: events.FileSystemEvent) -> None:
        self._hear(event)
