"""Moving the branch and git's index together, under git's own locks, in a way that a crash cannot leave stuck.

Each lock is a hard link to a finished file of ours. So it is held only for a few renames, and after a crash we can
prove that it is ours and not that of a `git commit` whose editor is still open.
"""

import os
import time
from pathlib import Path

from dulwich.reflog import format_reflog_line
from dulwich.refs import DiskRefsContainer, Ref

from gitmem import files
from gitmem.errors import Busy
from gitmem.git.index import Index, stamp_of


class BranchUpdate:
    def __init__(self, git_dir: Path) -> None:
        self._git = git_dir
        self._index = git_dir / "gitmem-index"
        self._ref = git_dir / "gitmem-ref"
        self._plan = git_dir / "gitmem-plan"

    def prepare(self, branch: str, old: str, new: str, index: Index) -> Index:
        """The slow part, which takes no lock."""
        self._plan.write_bytes(os.fsencode(f"{branch} {old}"))
        with open(self._ref, "xb", buffering=0) as file:
            file.write(f"{new}\n".encode())
            os.fsync(file.fileno())
        return index.write(self._index)

    def apply(self, before: Index) -> bool:
        """False if git changed the index or the branch first. Call `finish_or_undo` afterwards, whatever happens."""
        branch, _ = self._planned()
        _lock(self._index, self._git / "index.lock")
        if stamp_of(self._git / "index") != before.stamp:
            return False
        (self._git / branch).parent.mkdir(parents=True, exist_ok=True)
        _lock(self._ref, self._git / f"{branch}.lock")
        return self._finish()

    def finish_or_undo(self) -> None:
        """Complete an update that got both locks, and undo any other."""
        if not self._plan.exists():
            return
        branch, _ = self._planned()
        if _same(self._ref, lock := self._git / f"{branch}.lock") and not self._finish():
            lock.unlink()
        if _same(self._index, lock := self._git / "index.lock"):
            lock.unlink()
        for file in (self._index, self._ref, self._plan):
            file.unlink(missing_ok=True)

    def foreign_lock(self, branch: str) -> Path | None:
        locks = ((self._index, self._git / "index.lock"), (self._ref, self._git / f"{branch}.lock"))
        # Looked at twice, since our own lock may be released between the checks.
        return next((lock for ours, lock in locks if lock.exists() and not _same(ours, lock) and lock.exists()), None)

    def log(self, branch: str, old: str, new: str, identity: str) -> None:
        line = format_reflog_line(old.encode(), new.encode(), identity.encode(), time.time(), 0, b"commit: gitmem")
        for name in ("HEAD", branch):
            (self._git / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
            with open(self._git / "logs" / name, "ab") as file:
                file.write(line + b"\n")

    def _finish(self) -> bool:
        branch, old = self._planned()
        refs = DiskRefsContainer(self._git)
        names, commit = refs.follow(Ref(b"HEAD"))
        if (names[-1], commit) != (os.fsencode(branch), old.encode()):
            return False
        # The index goes first. Were it ever behind HEAD, the user's next commit would delete our files.
        if _same(self._index, self._git / "index.lock"):
            try:
                files.replace(self._git / "index.lock", self._git / "index")
            except PermissionError:
                # On Windows a reader holds the index. Nothing has moved, so the commit can wait.
                (self._git / f"{branch}.lock").unlink()
                (self._git / "index.lock").unlink()
                raise Busy(f"Another program has {self._git / 'index'} open; try again later.") from None
        files.replace(self._git / f"{branch}.lock", self._git / branch)
        return True

    def _planned(self) -> tuple[str, str]:
        branch, _, old = os.fsdecode(self._plan.read_bytes()).partition(" ")
        return branch, old


def _lock(content: Path, lock: Path) -> None:
    try:
        os.link(content, lock)
    except FileExistsError:
        raise Busy(f"git holds {lock}; try again when it has finished.") from None


def _same(ours: Path, lock: Path) -> bool:
    try:
        return ours.samefile(lock)
    except FileNotFoundError:
        return False
