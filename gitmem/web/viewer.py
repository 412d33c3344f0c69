"""What the viewer keeps between requests."""

import secrets
import threading
import time
from typing import NamedTuple

from gitmem.api import Store
from gitmem.api.steps import Step
from gitmem.worker.watched import WatchedStore

_SOONEST_RECOUNT, _LATEST_RECOUNT = 1.5, 30  # seconds
_REST = 20  # times as long as a count took, so that a large store's keeps no core busy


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
        self.watched.store().browsing.places(everywhere=True)  # A store is watched once it has been used.

    def version(self) -> dict[str, int]:
        """Numbers that change with the files, and with what another process writes to the local database."""
        return {"files": self.watched.changes(), "local": self.watched.store().browsing.local_version()}

    def note_count(self, repo: str, items: int, started: float) -> None:
        now = time.monotonic()
        rest = min(max(_SOONEST_RECOUNT, _REST * (now - started)), _LATEST_RECOUNT)
        self.to_review[repo] = Count(items, now + rest)
