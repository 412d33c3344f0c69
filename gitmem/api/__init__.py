"""`Store`, the one way in for every front. Each file beside it holds one group of its verbs."""

from gitmem.api.store import Store
from gitmem.errors import GitmemError
from gitmem.memory.model import Memory
from gitmem.store.access import Caller
from gitmem.store.folder import Problem
from gitmem.store.searching import Hit

__all__ = ["Caller", "GitmemError", "Hit", "Memory", "Problem", "Store"]
