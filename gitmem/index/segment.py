"""Goes when its last user has moved to `rows`."""

from gitmem.index.rows import hash_of

__all__ = ["hash_of"]
