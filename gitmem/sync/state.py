"""For callers that have not moved to `Store.sync` yet."""

from typing import Any

from gitmem.state.sync import SyncState, SyncStates
from gitmem.store.access import Access


def load(access: Access, name: str) -> SyncState:
    return SyncStates(access.database, access.store_dir(name).identity).load()


def update(access: Access, name: str, **fields: Any) -> None:
    SyncStates(access.database, access.store_dir(name).identity).update(**fields)
