"""The files on disk as git should see them: regular, not ignored, and reached through no symlink."""

import fnmatch
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.templating import template

MAX_DEPTH = 16  # folders; a memory lies three down, and a pull can bring more than Python can recurse into
_IGNORED = "|".join(map(fnmatch.translate, template("store/gitignore").split()))
# Also what git takes for `.git` on some file system, and would refuse to check out.
_LEFT_OUT = re.compile(rf"{_IGNORED}|\.{{0,2}}\Z|(?i:\.git|git~1)[. ]*(?:[:\\]|\Z)|.*\0".encode(), re.DOTALL)


def trackable(path: bytes) -> bool:
    return path.count(b"/") <= MAX_DEPTH and not any(map(_LEFT_OUT.match, path.split(b"/")))


def walk(root: Path, folder: bytes) -> Iterator[tuple[bytes, os.stat_result]]:
    """Every trackable file below `folder`."""
    top = os.path.join(os.fsencode(root), folder)
    if os.path.islink(top) or folder.count(b"/") >= MAX_DEPTH:
        return
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(top) as entries:
        for entry in entries:
            if _LEFT_OUT.match(entry.name):
                continue
            if entry.is_dir(follow_symlinks=False):
                yield from walk(root, folder + b"/" + entry.name)
            elif entry.is_file(follow_symlinks=False):
                with suppress(FileNotFoundError):
                    yield folder + b"/" + entry.name, entry.stat(follow_symlinks=False)


class Files:
    """Looks at single files. Made for one operation, since it remembers which folders are real."""

    def __init__(self, root: Path) -> None:
        self._root = os.fsencode(root) + b"/"
        self._real = {b"": True}

    def stat(self, path: bytes) -> os.stat_result | None:
        """None unless a regular file is there."""
        try:
            found = os.lstat(self._root + path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return found if stat.S_ISREG(found.st_mode) and self._is_real(path.rpartition(b"/")[0]) else None

    def blob_id(self, path: bytes) -> str | None:
        try:
            with open(self._root + path, "rb", buffering=0) as file:
                header = b"blob %d\0" % os.fstat(file.fileno()).st_size
                digest = hashlib.sha1(header, usedforsecurity=False)
                while chunk := file.read(1 << 16):
                    digest.update(chunk)
        except OSError:
            return None
        return digest.hexdigest()

    def _is_real(self, folder: bytes) -> bool:
        if folder not in self._real:
            self._real[folder] = not os.path.islink(self._root + folder) and self._is_real(folder.rpartition(b"/")[0])
        return self._real[folder]
