"""The library under every front. `Store` is its public face; each module beside it has one job."""

from gitmem.errors import GitmemError
from gitmem.memory.model import Memory
from gitmem.store.api import Store
from gitmem.store.searching import Hit

__all__ = ["GitmemError", "Hit", "Memory", "Store"]
