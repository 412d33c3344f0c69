"""Hearing of changed files. Events are only hints about where to look; when in doubt, everything is looked at."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from gitmem.files import TEMP_PREFIX
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir, is_memory_path

_MARK = f"{TEMP_PREFIX}mark-"
_MARK_PATIENCE = 0.03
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


class Watcher(events.FileSystemEventHandler):
    def __init__(self, runtime: Runtime, changed: Callable[[StoreDir, str | None], None]) -> None:
        """`changed` gets a file's key, or None if anything in the tree may have changed."""
        self._runtime = runtime
        self._changed = changed
        self._observer = Observer()
        self._watches: dict[StoreDir, ObservedWatch | None] = {}
        self._marks: dict[str, threading.Event] = {}
        self._numbers = count()
        self._lock = threading.Lock()
        self._observer.start()

    def look(self, patience: float = _MARK_PATIENCE) -> None:
        """Return only when every change made before the call has been heard of."""
        for store_dir in self._runtime.store_dirs():
            if not self._watch(store_dir) or not self._hear_mark(store_dir, patience):
                self._doubt(store_dir)

    def check(self) -> None:
        """Where files cannot be watched, this is what finds hand edits."""
        for store_dir in self._runtime.store_dirs():
            if not self._watch(store_dir):
                self._doubt(store_dir)

    def dispatch(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path) if path]
        if paths and (mark := self._marks.get(paths[0])):
            return mark.set()
        for store_dir in list(self._watches):
            keys = [path[len(prefix) :] for path in paths if path.startswith(prefix := f"{store_dir.root}/")]
            if isinstance(event, events.EventsLostEvent) or (keys and event.is_directory):
                self._doubt(store_dir)
            for key in filter(is_memory_path, keys):
                if folder := self._runtime.open_folder(store_dir, key.split("/")[1]):
                    folder.touched.add(key)
                self._changed(store_dir, key)

    def _watch(self, store_dir: StoreDir) -> bool:
        with self._lock:
            watch = self._watches.get(store_dir)
            if watch and any(emitter.watch == watch and emitter.is_alive() for emitter in self._observer.emitters):
                return True
            if watch:  # Its folder was deleted, which ends a watch for good.
                self._observer.unschedule(watch)
            self._watches[store_dir] = None
            with suppress(OSError):  # The folder is missing, or the system's limit on watches is reached.
                folder = f"{store_dir.root}/memories"
                self._watches[store_dir] = self._observer.schedule(self, folder, recursive=True, event_filter=_CHANGES)
        return False

    def _hear_mark(self, store_dir: StoreDir, patience: float) -> bool:
        """Events come in order, so once we hear of a file we have just made, we have heard of all before it."""
        path = f"{store_dir.root}/memories/{_MARK}{next(self._numbers)}"
        heard = self._marks[path] = threading.Event()
        try:
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o600))
            os.unlink(path)
            return heard.wait(patience)
        except OSError:
            return False
        finally:
            del self._marks[path]

    def _doubt(self, store_dir: StoreDir) -> None:
        for folder in self._runtime.open_folders():
            folder.stale |= folder.store_dir is store_dir
        self._changed(store_dir, None)
