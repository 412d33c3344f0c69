"""What each group of verbs starts from."""

from gitmem.store.memories import Memories


class Verbs:
    def __init__(self, memories: Memories) -> None:
        self._memories = memories
