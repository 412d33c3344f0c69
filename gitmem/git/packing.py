"""Keeping `.git` small and history quick to read. Real git does it: dulwich's gc ignores reflogs and the index."""

import os
import shutil
import time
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
        or sum(loose) > max(_LOOSE_BYTES_ALLOWED, sum(packs) // 4)
        or len(packs) > _MAX_PACKS
        or (bool(packs) and not any(objects.glob("info/commit-graph*")))  # a fresh clone
    )


def repack(root: Path) -> None:
    """Geometric: the work is in proportion to what is new, and nothing is ever dropped."""
    git(root, "repack", "-d", "-n", "--quiet", "--geometric=2", "--threads=1", "--window-memory=64m", timeout=1800)
    _write_graph(root)


def drop_unreachable(root: Path) -> None:
    """Leave no copy of what no ref leads to. The user's stashes stay; every other reflog goes."""
    git_dir = root / ".git"
    for name in ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "MERGE_MSG", "objects/info/commit-graph"):
        (git_dir / name).unlink(missing_ok=True)
    for reflog in (git_dir / "logs").rglob("*"):
        if reflog.is_file() and reflog != git_dir / "logs/refs/stash":
            reflog.unlink()
    for folder in ("objects/info/commit-graphs", "rr-cache"):
        shutil.rmtree(git_dir / folder, ignore_errors=True)
    git(root, "update-index", "--clear-resolve-undo")
    git(root, "repack", "-a", "-d", "-n", "--quiet", timeout=1800)
    # Not `now`, which git takes for "all": were we killed, it would run on and delete the next commit's new objects.
    git(root, "prune", f"--expire={int(time.time())} +0000", timeout=1800)
    _write_graph(root)


def _write_graph(root: Path) -> None:
    """With changed paths in the commit graph, the log of one file reads a few trees instead of all."""
    git(root, "commit-graph", "write", "--reachable", "--changed-paths", "--split", "--no-progress", timeout=1800)


def _sizes(folder: Path, suffix: str = "") -> list[int]:
    try:
        with os.scandir(folder) as entries:
            return [entry.stat().st_size for entry in entries if entry.name.endswith(suffix)]
    except FileNotFoundError:  # Another repack is at work.
        return []
