"""A store for a front that stays open, such as the viewer."""

from gitmem.api import Store
from gitmem.worker.watcher import WatchedRuntime


class WatchedStore:
    """Hears of what editors and other processes change, so that a request need not look at every file."""

    def __init__(self, store: Store) -> None:
        self._caller = store.caller
        self._runtime = WatchedRuntime(store.home)

    def store(self) -> Store:
        """One for each request, since a `Store` belongs to one thread. They all share one index."""
        return Store.on(self._runtime, self._caller)

    def changes(self) -> int:
        """A number that grows whenever a file may have changed, in the stores that a request has used."""
        self._runtime.check()
        return self._runtime.changes

    def close(self) -> None:
        self._runtime.close()
        self.store().close()
