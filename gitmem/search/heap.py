"""Handing freed memory back after bulk work, so that a worker stays small."""

import ctypes
import sys


def trim() -> None:
    """glibc otherwise keeps tens of megabytes that loading a model or merging an index used for a moment."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
