"""What the viewer keeps between requests."""

import secrets
import threading
from collections.abc import Hashable
from typing import Any, NamedTuple

from gitmem.api import Store
from gitmem.api.steps import Step
from gitmem.worker.watcher import WatchedRuntime


class Outcome(NamedTuple):
    """Of one action."""

    address: str  # of the page that follows it
    said: str
    step: Step | None = None  # what Undo would take back


class Count(NamedTuple):
    items: int
    holds_until: float


class Viewer:
    def __init__(self, store: Store) -> None:
        self.token = secrets.token_urlsafe(24)
        self._runtime = WatchedRuntime(store.home)
        self._caller = store.caller
        self.outcomes: dict[str, Outcome] = {}
        self.acting = threading.Lock()
        self.counting = threading.Lock()
        self.to_review: dict[str, Count] = {}  # by the repo filter
        self.kept: dict[Hashable, tuple[int, Any]] = {}  # each with the version of the files that it was made from
        self.store().browsing.places(everywhere=True)  # A store is watched once it has been used.

    def store(self) -> Store:
        """One for each request, since a `Store` belongs to one thread. They all share one index."""
        return Store.on(self._runtime, self._caller)

    def version(self) -> dict[str, int]:
        """Numbers that change with the files, and with what another process writes to the local database."""
        self._runtime.check()
        return {"files": self._runtime.changes, "local": self.store().browsing.local_version()}

    def close(self) -> None:
        self._runtime.close()
        self.store().close()
