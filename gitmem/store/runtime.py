"""Everything that one process keeps open for one home, shared by all of its callers."""

import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gitmem import entry
from gitmem.errors import Busy
from gitmem.home import Home
from gitmem.locks import Lock
from gitmem.memory.model import SECRET
from gitmem.memory.names import suffix
from gitmem.redact import redact
from gitmem.state.database import Database
from gitmem.store.anchors import Freshness
from gitmem.store.folder import Folder
from gitmem.store.store_dir import StoreDir
from gitmem.text import one_line


class Runtime:
    def __init__(self, home: Home) -> None:
        home.create()
        self.home = home
        self.lock = Lock(home.local / "store.lock")  # held to change files, the journal or git
        self.database = Database(home.local / "state.db")
        self.freshness = Freshness()
        self.last_used: dict[str, float] = {row[0]: row[1] for row in self.database.run("SELECT * FROM used")}
        # A worker replaces these two: it learns of changes from a watcher and does slow work later.
        self.look: Callable[[], None] = self.mark_stale
        self.wake: Callable[[], None] | None = None
        self._store_dirs: dict[tuple[str, Path], StoreDir] = {}
        self._folders: dict[tuple[Path, str], Folder] = {}
        self._generation = self.database.get("index-generation")
        self._bulk = Lock(home.local / "bulk.lock")
        self._opening = threading.Lock()
        self._probing = threading.Lock()

    @property
    def is_alone(self) -> bool:
        """No watcher and no background threads attend to it."""
        return self.look == self.mark_stale

    def store_dir(self, name: str, root: Path) -> StoreDir:
        return self._store_dirs.get((name, root)) or self._store_dirs.setdefault((name, root), StoreDir(name, root))

    def store_dirs(self) -> list[StoreDir]:
        return [store_dir for store_dir in self._store_dirs.copy().values() if store_dir.name != SECRET]

    def folder(self, store_dir: StoreDir, repo: str, deadline: float = 0) -> Folder:
        """Level with the files as of the last `look`."""
        if not (folder := self._folders.get((store_dir.root, repo))):
            with self._opening:
                self._heed_other_processes()
                if not (folder := self._folders.get((store_dir.root, repo))):
                    # The suffix keeps apart two stores that one home has pointed at.
                    cache = self.home.cache / "index" / f"{store_dir.name}-{suffix(str(store_dir.root))}" / repo
                    folder = self._folders[store_dir.root, repo] = Folder(
                        store_dir, repo, None if store_dir.name == SECRET else cache, self.database
                    )
        folder.stale |= store_dir.name == SECRET
        may_lag = folder.behind if deadline else folder.is_flooded
        if not (folder.index.cards and may_lag and self.in_bulk_write()):
            folder.refresh(deadline)
        return folder

    @contextmanager
    def bulk_write(self) -> Iterator[None]:
        """Tells a worker not to index these files itself, but to take them from the saved index afterwards.

        Until it has, hooks make do with what it had.
        """
        with self._bulk.held():
            yield
            with suppress(OSError, Busy):
                self.save_index()
            call = entry.Call([entry.CATCH_UP], b"")
            call.env = {"GITMEM_HOME": str(self.home.path)}
            if call.send(1):
                call.result(10)

    def in_bulk_write(self) -> bool:
        """Asking takes the lock, which another asker would mistake for an import; so only a worker asks, in turn."""
        if self.is_alone:
            return False
        try:
            with self._probing, suppress(OSError), self._bulk.held(0):
                pass
        except Busy:
            return True
        return False

    def open_folder(self, store_dir: StoreDir, repo: str) -> Folder | None:
        return self._folders.get((store_dir.root, repo))

    def open_folders(self) -> list[Folder]:
        return list(self._folders.copy().values())

    def mark_stale(self) -> None:
        for folder in self.open_folders():
            folder.stale = True

    def drop_index(self) -> None:
        """Forget the index, in memory and on disk; it is rebuilt from the files as it is needed."""
        with self._opening:
            self.database.put("index-generation", suffix())
            self._folders.clear()
            shutil.rmtree(self.home.cache, ignore_errors=True)

    def close_store_dir(self, store_dir: StoreDir) -> None:
        """For a team store that was deleted."""
        self._store_dirs.pop((store_dir.name, store_dir.root), None)
        self.drop_index()

    def _heed_other_processes(self) -> None:
        """One of them may have dropped the index, after a purge; what we hold must then not be saved again."""
        if (generation := self.database.get("index-generation")) != self._generation:
            self._generation = generation
            self._folders.clear()

    def save_index(self) -> None:
        self._heed_other_processes()
        for folder in self.open_folders():
            if folder.index.unsaved:
                folder.index.save()

    def failed(self, error: BaseException) -> None:
        """Background work has no caller to tell, so the next session start and `doctor` do."""
        cause = one_line(redact(str(error) or type(error).__name__), 300).rstrip(".") + "."
        self.home.log(cause)
        with suppress(sqlite3.Error):
            self.database.put("failure", cause)
            self.database.put("failure-time", time.time())
