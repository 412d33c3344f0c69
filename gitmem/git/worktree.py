"""The files on disk as git should see them: regular, not ignored, and reached through no symlink."""

import fnmatch
import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.memory import names
from gitmem.templating import template

FILE_MODE = 0o100644
MAX_DEPTH = 16  # folders; a memory lies three down, and a pull can bring more than Python can recurse into
_IGNORED = "|".join(map(fnmatch.translate, template("store/gitignore").split()))
# Also what git takes for `.git` on some file system, and would refuse to check out.
_LEFT_OUT = re.compile(rf"{_IGNORED}|\.{{0,2}}\Z|(?i:\.git|git~1)[. ]*(?:[:\\]|\Z)|.*\0".encode(), re.DOTALL)


def trackable(path: bytes) -> bool:
    return path.count(b"/") <= MAX_DEPTH and not any(map(_LEFT_OUT.match, path.split(b"/")))


def ignores_case(root: Path) -> bool:
    return os.path.lexists(root / ".GIT")


def folded(name: bytes) -> str:
    """The same for all names that a disk which ignores case and normalisation takes for one."""
    return names.folded(os.fsdecode(name))


class Files:
    """Made for one operation, since it remembers which folders are real."""

    def __init__(self, root: Path) -> None:
        self._root = os.fsencode(root) + b"/"
        self._real = {b"": True}

    def below(self, top: bytes) -> Iterator[bytes]:
        """The path of everything but folders. No link is followed."""
        folders = [top] if self._is_real(top) else []
        for folder in folders:
            with suppress(FileNotFoundError, NotADirectoryError), os.scandir(self._root + folder) as entries:
                for entry in entries:
                    path = folder + b"/" + entry.name
                    if not entry.is_dir(follow_symlinks=False):
                        yield path
                    elif trackable(path):
                        folders.append(path)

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
                return hashlib.file_digest(file, lambda: hashlib.sha1(header, usedforsecurity=False)).hexdigest()
        except OSError:
            return None

    def is_spelled_so(self, path: bytes) -> bool:
        """Whether the disk itself lists it in this very spelling."""
        folder, _, name = path.rpartition(b"/")
        with suppress(OSError):
            return name in os.listdir(self._root + folder) and (not folder or self.is_spelled_so(folder))
        return False

    def _is_real(self, folder: bytes) -> bool:
        if folder not in self._real:
            self._real[folder] = not os.path.islink(self._root + folder) and self._is_real(folder.rpartition(b"/")[0])
        return self._real[folder]
