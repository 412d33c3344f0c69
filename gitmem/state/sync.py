"""How syncing each store has gone, and what the user has allowed it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Purged, Records

_KEY = "origin"


class SyncState(NamedTuple):
    automatic: bool = False  # The remote came from `init --remote` or `team join`.
    tried: float = 0
    succeeded: float = 0
    head: str = ""  # after the last success
    failures: int = 0  # in a row
    failing_since: float = 0
    error: str = ""
    remote_holds_purged: bool = False
    may_rewrite_remote: bool = False
    branch: str = ""  # on which our commits wait, where main is protected
    proposed: str = ""  # the commit last pushed there
    link: str = ""  # at which the remote offered to open a pull request


class SyncStates(Records[SyncState]):
    """`store` is a store's identity, so that what was allowed for one never holds for the next."""

    name, row = "sync", SyncState

    def load(self) -> SyncState:
        return self.get(_KEY) or SyncState()

    def save(self, state: SyncState) -> None:
        self.put(_KEY, state)

    def update(self, **fields: Any) -> None:
        with self.database.transaction():
            self.save(self.load()._replace(**fields))

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, fields in released.items():
            if key.startswith("sync:"):
                SyncStates(self.database, key.removeprefix("sync:")).save(SyncState(**fields))

    def erase(self, purged: Purged) -> None:
        """An error may name the purged file."""
        self.database.run("UPDATE sync SET error = '', failures = 0 WHERE store = ? AND error != ''", purged.store)
