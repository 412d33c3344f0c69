"""What the viewer keeps between requests."""

import secrets
import threading
from collections.abc import Hashable
from typing import Any, NamedTuple

from gitmem.api import Store
from gitmem.api.steps import Step
from gitmem.worker.watched import WatchedStore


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
        self.watched = WatchedStore(store)
        self.outcomes: dict[str, Outcome] = {}
        self.acting = threading.Lock()
        self.counting = threading.Lock()
        self.to_review: dict[str, Count] = {}  # by the repo filter
        self.kept: dict[Hashable, tuple[int, Any]] = {}  # each with the version of the files that it was made from
        self.watched.store().browsing.places(everywhere=True)  # A store is watched once it has been used.

    def version(self) -> dict[str, int]:
        """Numbers that change with the files, and with what another process writes to the local database."""
        return {"files": self.watched.changes(), "local": self.watched.store().browsing.local_version()}
