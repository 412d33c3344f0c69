"""Changing several of other people's files, all or none."""

import difflib
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import Conflict, GitmemError
from gitmem.files import write_atomically
from gitmem.redact import redact

MAX_FILE = 64 << 20


class Change(NamedTuple):
    path: Path  # with symlinks resolved, so that the links themselves survive
    before: bytes | None  # None: there is no such file
    after: bytes | None
    mode: int = 0o600  # for a new file

    @property
    def verb(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "update"

    def diff(self) -> str:
        old, new = ((side or b"").decode().splitlines() for side in (self.before, self.after))
        # No lines of context: the neighbours of an MCP entry are often other servers' keys.
        lines = difflib.unified_diff(old, new, str(self.path), str(self.path), n=0, lineterm="")
        return redact("\n".join(lines))  # A neighbour still shows if it gains a comma or shares our line.


def read(path: Path) -> bytes | None:
    if not os.path.lexists(path):
        return None
    if not path.is_file() or path.stat().st_size > MAX_FILE:
        raise GitmemError(f"{path} is not a regular file under {MAX_FILE >> 20} MB; move it away and try again.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise GitmemError(f"{path} cannot be read ({error.strerror}); fix its permissions and try again.") from error


def read_text(path: Path) -> str:
    return (read(path.resolve()) or b"").decode()


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise GitmemError(f"{path} is not valid ({error}), so no file was changed; repair it and try again.") from error


def apply(changes: Sequence[Change]) -> None:
    done: list[Change] = []
    try:
        for change in changes:
            if read(change.path) != change.before:
                raise Conflict(f"{change.path} changed just now, so nothing was written; try again.")
            mode = stat.S_IMODE(change.path.stat().st_mode) if change.before is not None else change.mode
            _write(change.path, change.after, mode)
            done.append(change._replace(mode=mode))
    except BaseException as error:
        for undone in reversed(done):
            _write(undone.path, undone.before, undone.mode)
        if isinstance(error, OSError):
            cause = f"{change.path} cannot be written ({error.strerror})"
            raise GitmemError(f"{cause}, so nothing was changed; fix that and try again.") from error
        raise


def _write(path: Path, data: bytes | None, mode: int) -> None:
    if data is None:
        path.unlink(missing_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)  # With the usual mode, since it may be in a project.
    write_atomically(path, data, durable=True)
    path.chmod(mode)
