"""Changing files so that no reader, and no crash, ever sees half of one, on each system."""

import errno
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

TEMP_PREFIX = ".gitmem-"
_READER_PATIENCE = 2  # seconds
_WINDOWS_IN_USE = (5, 32)  # Replacing an open file is "access denied", and deleting one a "sharing violation".


def write_atomically(path: Path, data: bytes, *, mode: int = 0o600, durable: bool = False) -> None:
    """Replace `path` in one step. `durable` also survives a power cut, at the cost of a disk flush."""
    if not os.path.isdir(os.path.dirname(path)):
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    temp = path.with_name(f"{TEMP_PREFIX}{os.urandom(6).hex()}")
    try:
        with open(temp, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            if durable:
                file.flush()
                flush_to_disk(file.fileno())
        replace(temp, path)
    except BaseException:
        temp.unlink(missing_ok=True)
        raise


def flush_to_disk(descriptor: int) -> None:
    """On macOS `fsync` stops at the drive's cache. Some network disks there know nothing better."""
    if sys.platform == "darwin":
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def replace(source: str | Path, target: str | Path) -> None:
    _when_unused(lambda: os.replace(source, target))


def remove(path: Path) -> None:
    """A file that is missing already is no error."""
    _when_unused(lambda: path.unlink(missing_ok=True))


def is_forbidden(error: OSError) -> bool:
    """As by a sandbox or a read-only disk. There `tempfile` reports that it found no usable folder."""
    if _is_in_use(error):
        return False
    return error.errno in (errno.EACCES, errno.EPERM, errno.EROFS) or "usable temporary directory" in str(error)


def explain(error: OSError) -> str:
    """The cause, the path and the cure, as one sentence."""
    path = error.filename2 or error.filename
    cause = f"{error.strerror or error}{f' ({path})' if path else ''}"
    if _is_in_use(error):
        return f"{cause}; close the program that has it open, or check that it is not read-only."
    if is_forbidden(error):
        return f"{cause}; a sandbox or the folder's permissions forbid it."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"{cause}; free some disk space."
    return f"{cause}."


def _when_unused(change: Callable[[], None]) -> None:
    """Windows refuses while any program reads the file, as virus scanners, indexers and our own searches do."""
    deadline = time.monotonic() + _READER_PATIENCE
    while True:
        try:
            return change()
        except PermissionError as error:
            if not _is_in_use(error) or time.monotonic() > deadline:
                raise
        time.sleep(0.01)


def _is_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in _WINDOWS_IN_USE
