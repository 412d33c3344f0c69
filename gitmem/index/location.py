"""Where in a home's cache the indexes of one store are."""

import os
import shutil
from contextlib import suppress
from glob import escape
from pathlib import Path

from gitmem.files import replace, write_atomically
from gitmem.home import Home
from gitmem.memory.names import suffix

_NOTE = ".store"  # holds the path of the store that a folder is for


def folder_of(home: Home, name: str, root: Path) -> Path:
    """The suffix keeps apart two stores that one home points at. It stays the same when a store moves with its home."""
    path = root.relative_to(home.path) if root.is_relative_to(home.path) else root
    folder = home.cache / "index" / f"{name}-{suffix(str(path))}"
    with suppress(OSError):  # A search works without a cache.
        if not (folder / _NOTE).exists():
            write_atomically(folder / _NOTE, os.fsencode(path))
            for other in list(folder.parent.glob(f"{escape(name)}-??????")):
                if not _has_store(home, other):
                    _take_vectors(other, folder)
                    shutil.rmtree(other, ignore_errors=True)
    return folder


def _has_store(home: Home, folder: Path) -> bool:
    try:
        return (home.path / os.fsdecode((folder / _NOTE).read_bytes())).is_dir()
    except FileNotFoundError:
        return False


def _take_vectors(old: Path, new: Path) -> None:
    """They go by their text, so they serve the store in its new place, and are slow to compute."""
    for source in list(old.glob("*/*.vectors")):
        target = new / source.relative_to(old)
        if not target.exists():
            target.parent.mkdir(exist_ok=True, mode=0o700)
            replace(source, target)
