"""When the worker does each chore, and how long a caller waits for them."""

import os
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitmem.capture import spool
from gitmem.client import PATIENCE
from gitmem.errors import GitmemError
from gitmem.events import Event
from gitmem.home import Home
from gitmem.index import heap
from gitmem.store.access import INSIDE_HOOK
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.worker import chores
from gitmem.worker.chores import Chore, Chores
from gitmem.worker.job import Job
from gitmem.worker.watcher import WatchedRuntime

_QUIET_BEFORE_COMMIT, _QUIET_BEFORE_INDEX = 1.0, 0.3  # seconds after a hand edit
_INDEXING_TURN, _IMPORT_POLL = 0.1, 0.5
_EMBEDDING_PATIENCE, _GATE_PATIENCE = 0.03, 0.2 * PATIENCE


class Scheduler(WatchedRuntime):
    is_alone = False

    def __init__(self, home: Home) -> None:
        super().__init__(home)
        self.chores = Chores(self, os.environ, None)  # in the name of whoever called last
        self._lanes: dict[str, Job] = {}  # one for each session that is being recorded
        self._projects: set[Path | None] = set()  # in which files may have been renamed
        self._edits: set[tuple[StoreDir, str | None]] = set()  # as `file_changed` hears of them
        self._edits_taken: set[tuple[StoreDir, str | None]] = set()  # from those, until they are committed
        self._fields = threading.Lock()  # guards the lanes and edits, and is never held during a chore
        self._far_behind = True  # with embedding, for all we know
        self._awaits_import = False  # many files have just appeared, whose writer will save their index
        self._jobs: list[Job] = []
        self._commits = self._job(chores.commit)
        self._hand_edits = self._job(self._commit_hand_edits)
        self._indexing = Job(lambda: self.chores.do(self._index))
        self._embedding = self._job(self._embed)
        self._saving = self._job(self._save)
        self._renames = self._job(self._follow_renames)
        self._syncing = self._job(chores.sync)
        self._extracting = self._job(chores.extract)

    def called_from(self, env: Mapping[str, str], folder: Path | None) -> Chores:
        """Chores take this environment from now on. A desktop app's may lack the way to git and to the user's keys."""
        before = self.chores.env
        # A lifecycle hook may be who called, but background work still has to pass the gates.
        env = {name: value for name, value in env.items() if name != INSIDE_HOOK}
        folders = f"{env.get('PATH', '')}{os.pathsep}{before.get('PATH', '')}".split(os.pathsep)
        env["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))
        if "SSH_AUTH_SOCK" in before:
            env.setdefault("SSH_AUTH_SOCK", before["SSH_AUTH_SOCK"])
        self.chores = callers_chores = Chores(self, env, folder)
        return callers_chores

    def load_model(self) -> None:
        """In the background, so that a first search opens the index meanwhile."""
        if self._far_behind:
            self._embedding.ask()

    def answered(self) -> None:
        """The caller may have opened an index, which then wants finishing, saving and vectors."""
        self._indexing.ask(_QUIET_BEFORE_INDEX)

    def follow_up(self, event: Event, callers_chores: Chores) -> None:
        """Start what a hook's event calls for, now that the host no longer waits."""
        self.record(spool.lane_of(event), callers_chores)
        self.answered()
        if event.kind in chores.SLOW_WORK_EVENTS:
            self._projects.add(callers_chores.folder)
            for job in (self._renames, self._syncing, self._extracting):
                job.ask(1)

    def record(self, lane: str, callers_chores: Chores) -> Job:
        """Have a session's spooled events recorded."""
        work = partial(self._do, callers_chores, partial(chores.record, lane=lane))
        with self._fields:
            job = self._lanes.setdefault(lane, Job(work))
            job.work = work  # with the session's latest environment
            job.ask()
        return job

    def written(self) -> None:
        self._commits.ask()
        self._indexing.ask()

    def file_changed(self, store_dir: StoreDir, key: str | None) -> None:
        with self._fields:
            self._edits.add((store_dir, key))
        self._hand_edits.ask(_QUIET_BEFORE_COMMIT, postpone=key is not None)
        self._indexing.ask(_QUIET_BEFORE_INDEX, postpone=key is not None)

    def edited_by_hand(self, store_dir: StoreDir) -> set[str] | None:
        self.look()
        with self._fields:
            return _keys_in(store_dir, self._edits | self._edits_taken)

    def wait_for_captures(self, patience: float, but: str = "") -> None:
        """So that what was just said or typed can be recalled. Nobody waits for work that has proved slow."""
        self._adopt_spool(but)
        jobs = list(self._lanes.values())
        if self._has_gates():  # A hand edit has to pass before an agent may see it.
            self.look()
            if self._edits or self._edits_taken:
                self._hand_edits.ask()
            jobs.append(self._hand_edits)
            patience = min(patience, _GATE_PATIENCE)
        latest = time.monotonic() + patience
        for job in jobs:
            job.wait(min(job.due_since() + patience, latest))
        if not self._far_behind:
            deadline = time.monotonic() + _EMBEDDING_PATIENCE
            self._indexing.wait(deadline)
            self._embedding.wait(deadline)

    def wait_for_index(self, patience: float, *, with_marker: bool) -> None:
        """A hook reads no changed files itself, since an import or a pull may bring more than it has time for."""
        self.look(with_marker=with_marker and not self._awaits_import)  # Behind so many events it would be late.
        if not all(folder.is_level for folder in self.open_folders()):
            self._indexing.ask()
        self._indexing.wait(time.monotonic() + patience)

    def keep_watch(self, store: Memories) -> None:
        """Every few seconds: pick up what hooks spooled by themselves, and keep the watches alive."""
        self._adopt_spool()
        if chores.is_merging(store):  # A stopped merge may have changed no file.
            self._hand_edits.ask()
        self.check()
        with self._fields:
            self._lanes = {lane: job for lane, job in self._lanes.items() if job.is_alive}

    def is_busy(self) -> bool:
        return any(job.is_working for job in (self._indexing, *self._jobs, *self._lanes.copy().values()))

    def finish(self) -> None:
        """Before the worker ends. Whatever is cut short is in the spool or the journal for the next one."""
        deadline = time.monotonic() + 5
        for job in list(self._lanes.values()):
            job.wait(deadline)
        self.chores.do(chores.commit)
        self.chores.do(chores.save_index)
        self._syncing.wait(deadline)

    def _job(self, chore: Chore) -> Job:
        self._jobs.append(job := Job(lambda: self._do(self.chores, chore)))
        return job

    def _do(self, callers_chores: Chores, chore: Chore) -> float | None:
        """Not during an import. The chore would index or commit its files, which the importer is about to do."""
        return _IMPORT_POLL if self._awaits_import else callers_chores.do(chore)

    def _has_gates(self) -> bool:
        with suppress(GitmemError):
            return bool(self.chores.memories().settings.hooks_for("preStore"))
        return False

    def _adopt_spool(self, but: str = "") -> None:
        for lane in spool.lanes(self.home):
            if lane != but and not ((job := self._lanes.get(lane)) and job.is_alive):
                self.record(lane, self.chores)

    def _commit_hand_edits(self, store: Memories) -> float | None:
        with self._fields:
            self._edits_taken |= self._edits
            self._edits = set()
        self.chores.do(chores.finish_merges)
        store_dirs = {store_dir for store_dir, _ in self._edits_taken}
        again = chores.commit_hand_edits(store, {each: _keys_in(each, self._edits_taken) for each in store_dirs})
        if again is None:
            self._edits_taken = set()
        self._syncing.ask()
        return again

    def _follow_renames(self, store: Memories) -> None:
        while self._projects:
            chores.follow_renames(store.acting(cwd=self._projects.pop()))

    def _index(self, store: Memories) -> float | None:
        folders = self.open_folders()
        ready = [folder for folder in folders if not folder.awaits_import()]
        self._awaits_import = ready != folders
        for folder in ready:  # A moment each, so that one project's backlog does not hold up another's edit.
            folder.refresh(time.monotonic() + _INDEXING_TURN)
        if any(folder.is_behind for folder in ready):
            return 0
        for folder in ready:
            folder.index.view()  # Or the next search would have to make it.
        self._embedding.ask()
        return _IMPORT_POLL if self._awaits_import else None

    def _embed(self, store: Memories) -> float | None:
        self._saving.ask(2)
        folders = self.open_folders()
        # A moment at a time, so that new memories are embedded ahead of a long backlog.
        self._far_behind = store.embed(folders, 2 if self._far_behind else _EMBEDDING_PATIENCE) > 0
        for folder in folders:
            folder.index.warm()
        return 0 if self._far_behind else None

    def _save(self, store: Memories) -> None:
        self.save_index()
        heap.trim()


def _keys_in(store_dir: StoreDir, edits: set[tuple[StoreDir, str | None]]) -> set[str] | None:
    """None if any of its files may have changed."""
    if (store_dir, None) in edits:
        return None
    return {key for place, key in edits if key and place is store_dir}
