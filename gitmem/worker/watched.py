"""A store for a front that stays open, such as the viewer."""

from gitmem.api import Store
from gitmem.store.store_dir import StoreDir
from gitmem.worker.watcher import WatchedRuntime


class WatchedStore:
    """Hears of what editors and other processes change, so that a request need not look at every file."""

    def __init__(self, store: Store) -> None:
        self._caller = store.caller
        self._changes = 0
        self._runtime = WatchedRuntime(store.home, self._file_changed)

    def store(self) -> Store:
        """One for each request, since a `Store` belongs to one thread. They all share one index."""
        return Store.on(self._runtime, self._caller)

    def changes(self) -> int:
        """A number that grows whenever a file may have changed, in the stores that a request has used."""
        self._runtime.watcher.check()
        return self._changes

    def close(self) -> None:
        self._runtime.watcher.close()
        self.store().close()

    def _file_changed(self, store_dir: StoreDir, key: str | None) -> None:
        self._changes += 1
