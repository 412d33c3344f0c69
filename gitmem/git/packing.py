"""Keeping `.git` small and history quick to read. Real git does it: dulwich's gc ignores reflogs and the index."""

import os
import time
from contextlib import suppress
from pathlib import Path

from gitmem.git.program import git

_MAX_LOOSE_OBJECTS = 300
_MAX_PACKS = 12
_LOOSE_BYTES_ALLOWED = 1 << 20


def due(root: Path) -> bool:
    objects = root / ".git/objects"
    loose = [size for name in os.listdir(objects) if len(name) == 2 for size in _sizes(objects / name)]
    packs = _sizes(objects / "pack", ".pack")
    return (
        len(loose) > _MAX_LOOSE_OBJECTS
        or sum(loose) > max(_LOOSE_BYTES_ALLOWED, sum(packs) // 2)
        or len(packs) > _MAX_PACKS
        or (bool(packs) and not any(objects.glob("info/commit-graph*")))  # a fresh clone
    )


def repack(root: Path) -> None:
    """Geometric: the work is in proportion to what is new, and nothing is ever dropped."""
    git(root, "repack", "-d", "-n", "--quiet", "--geometric=2", "--threads=1", "--window-memory=64m", timeout=1800)
    write_graph(root)
    for leftover in (root / ".git/objects").glob("tmp_gitmem_*"):
        with suppress(FileNotFoundError):
            if leftover.stat().st_mtime < time.time() - 3600:
                leftover.unlink()


def write_graph(root: Path) -> None:
    """With changed paths in the commit graph, the log of one file reads a few trees instead of all."""
    git(root, "commit-graph", "write", "--reachable", "--changed-paths", "--split", "--no-progress", timeout=1800)


def _sizes(folder: Path, suffix: str = "") -> list[int]:
    try:
        with os.scandir(folder) as entries:
            return [entry.stat().st_size for entry in entries if entry.name.endswith(suffix)]
    except FileNotFoundError:  # Another repack is at work.
        return []
