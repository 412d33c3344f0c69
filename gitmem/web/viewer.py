"""What the viewer keeps between requests, and how it hears of changes made by other processes."""

import secrets
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.web.catalog import Catalog, state_of
from gitmem.web.totals import Totals
from gitmem.worker import chores
from gitmem.worker.job import Job
from gitmem.worker.watcher import Watcher

T = TypeVar("T")
_EMBEDDING_SECONDS = 0.5


class Viewer:
    def __init__(self, store: Memories) -> None:
        self.token = secrets.token_urlsafe(24)
        self.totals = Totals(store.database)
        self._store = store
        self._catalog = Catalog([], 0)
        self._kept: dict[str, tuple[object, Any]] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._doubted = False
        self._warming = Job(self._warm, lambda: chores.logged(store.runtime), store.home.local.is_dir)
        self._watcher = Watcher(store.runtime, self._file_changed)
        store.runtime.look = self._watcher.look
        store.versioned_dirs()
        self._warm()

    def store(self) -> Memories:
        """One for each request, since a `Store` belongs to one thread."""
        return self._store.acting()

    def catalog(self, store: Memories) -> Catalog:
        folders = store.folders(everywhere=True)
        with self._lock("catalog"):
            if state_of(folders) != self._catalog.state:
                self._catalog = Catalog(folders, self._catalog.number + 1)
            return self._catalog

    def version(self) -> dict[str, int]:
        """Numbers that change with the files, and with what another process writes to the local database."""
        self._watcher.check()
        if self._doubted:
            self._doubted = False
            self.catalog(self.store())
        return self.version_with(self._catalog)

    def version_with(self, catalog: Catalog) -> dict[str, int]:
        return {"files": catalog.number, "local": self._store.database.run("PRAGMA data_version")[0][0]}

    def kept(self, name: str, stamp: object, compute: Callable[[], T]) -> T:
        """The result of `compute`, which runs again only when `stamp` differs."""
        with self._lock(name):
            if name not in self._kept or self._kept[name][0] != stamp:
                self._kept[name] = stamp, compute()
            return cast(T, self._kept[name][1])

    def _lock(self, name: str) -> threading.Lock:
        return self._locks.setdefault(name, threading.Lock())

    def _file_changed(self, store_dir: StoreDir, key: str | None) -> None:
        self._doubted = True
        if key:  # Where files cannot be watched, every look reports a doubt, and warming would never end.
            self._warming.ask(0.2, postpone=True)

    def _warm(self) -> None:
        """Sort, count and load ahead of the next request."""
        self.totals.by_session()
        store = self.store()
        with store.one_look():
            catalog = self.catalog(store)
            listing = catalog.listing(store.folders())
            _ = listing.tags, listing.has_doubts, listing.sessions, listing.activity, catalog.named("")
            model, stop = store.model(), time.monotonic() + _EMBEDDING_SECONDS
            for folder in listing.folders:
                folder.index.view()
                if model:
                    folder.index.embed(model, lambda: time.monotonic() > stop)
