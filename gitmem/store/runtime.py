"""Everything that one process keeps open for one home, shared by all of its callers."""

import shutil
import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakSet

from gitmem.home import Home
from gitmem.index import location
from gitmem.locks import Lock
from gitmem.memory.model import SECRET
from gitmem.redact import redact
from gitmem.state.database import Database
from gitmem.state.index_generation import IndexGeneration
from gitmem.state.upkeep import FAILED, Occasion, Upkeep
from gitmem.state.usage import Used
from gitmem.store.folder import Folder
from gitmem.store.store_dir import StoreDir
from gitmem.text import one_line


class Runtime:
    """On its own, as in one command or a library user's program. The worker's subclass has a watcher and threads."""

    is_alone = True  # nothing commits, indexes or embeds in the background

    def __init__(self, home: Home) -> None:
        home.create()
        self.home = home
        self.lock = Lock(home.local / "store.lock")  # held to change files, the journal or git
        self.database = Database(home.local / "state.db")
        self.last_used = Used(self.database).all()
        self._store_dirs: dict[tuple[str, Path], StoreDir] = {}
        self._folders: dict[tuple[Path, str], Folder] = {}
        self._once_level: WeakSet[Folder] = WeakSet()
        self._generation = IndexGeneration(self.database).current()
        self._opening = threading.Lock()

    def look(self) -> None:
        """See to it that the next use of a folder knows of every change made to its files so far."""
        self.mark_stale()

    def written(self) -> None:
        """Called after each write, which may have left something to commit or embed."""

    def edited_by_hand(self, store_dir: StoreDir) -> set[str] | None:
        """The keys of files that may differ from their last commit. None if any may."""
        return None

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
                    is_secret = store_dir.name == SECRET
                    cache = None if is_secret else location.folder_of(self.home, store_dir.name, store_dir.root) / repo
                    folder = self._folders[store_dir.root, repo] = Folder(store_dir, repo, cache, self.database)
        folder.stale |= store_dir.name == SECRET
        # In the worker a hook leaves changed files to the indexing job, or an import would take all its time.
        if self.is_alone or not deadline or folder not in self._once_level:
            folder.refresh(deadline)
            if not folder.is_behind:
                self._once_level.add(folder)
        return folder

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
            IndexGeneration(self.database).advance()
            self._folders.clear()
            shutil.rmtree(self.home.cache, ignore_errors=True)

    def close_store_dir(self, store_dir: StoreDir) -> None:
        """For a team store that was deleted."""
        self._store_dirs.pop((store_dir.name, store_dir.root), None)
        self.drop_index()

    def _heed_other_processes(self) -> None:
        """One of them may have dropped the index, after a purge; what we hold must then not be saved again."""
        if (generation := IndexGeneration(self.database).current()) != self._generation:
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
            Upkeep(self.database).put(FAILED, Occasion(time.time(), cause))

    def failure(self) -> Occasion | None:
        """The last failure, until everything that waited has been stored."""
        return Upkeep(self.database).get(FAILED)
