"""Telling the very same folder, also under a new name, from a copy and from another folder in its place."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

_MAX_ENTRIES = 200


def take(folder: Path) -> dict[str, str]:
    """Of two things that seldom change: a part of `.git`, and the oldest entry."""
    names = [".git/objects/info"]
    with suppress(OSError), os.scandir(folder) as entries:
        ages = {entry.name: entry.stat(follow_symlinks=False).st_ctime_ns for entry in islice(entries, _MAX_ENTRIES)}
        ages.pop(".git", None)
        names += sorted(ages, key=ages.__getitem__)[:1]
    return {name: found for name in names if (found := _of(folder / name))}


def matching(folder: Path, taken: Mapping[str, str]) -> int:
    return sum(_of(folder / name) == fingerprint for name, fingerprint in taken.items())


def _of(path: Path) -> str:
    """A disk uses an inode number again, but no program can set the time of the last change."""
    try:
        facts = path.lstat()
    except OSError:
        return ""
    return f"{facts.st_ino}-{facts.st_ctime_ns}"
