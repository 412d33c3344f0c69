"""Keeping a worker small under glibc, which by default holds on to tens of megabytes that were used for a moment."""

import ctypes
import gc
import sys

_M_ARENA_MAX = -8
_LIBC = ctypes.CDLL(None) if sys.platform == "linux" else None


def trim() -> None:
    """Hand freed memory back, after loading a model or indexing."""
    gc.collect(1)  # Whoosh keeps exceptions in variables, which makes a cycle of all that a commit's callers hold.
    _call("malloc_trim", 0)


def share_between_threads() -> None:
    """Call before starting threads; otherwise each keeps a heap as large as its largest job."""
    _call("mallopt", _M_ARENA_MAX, 1)


def _call(name: str, *arguments: int) -> None:
    if function := getattr(_LIBC, name, None):
        function(*arguments)
