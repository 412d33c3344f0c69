"""The worker's own threads: recording, committing, indexing, and the slow work. None runs unless there is cause."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from gitmem.capture import replay, spool
from gitmem.errors import GitmemError
from gitmem.events import Kind
from gitmem.index import heap
from gitmem.store import journal
from gitmem.store.access import INSIDE_HOOK, Caller
from gitmem.store.folder import Folder
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir
from gitmem.worker import chores
from gitmem.worker.job import Job
from gitmem.worker.watcher import Watcher

SETTLE_SECONDS = 1.0  # of quiet, before a hand edit is committed
_EMBEDDING_PATIENCE, _GATE_PATIENCE = 0.03, 0.2
_BULK_POLL_SECONDS, _RETRY_SECONDS = 0.05, 1.0
_EXTRACTION_RETRY_SECONDS = 300


class Background:
    def __init__(self, runtime: Runtime) -> None:
        self.caller = Caller(_outside_hooks(os.environ), None)  # whoever called last lends their environment
        self._runtime = runtime
        self._lanes: dict[str, Job] = {}
        self._edits: dict[StoreDir, set[str | None]] = {}
        self._lock = threading.Lock()
        self._watcher = Watcher(runtime, self._file_changed)
        self._commits, self._hand_edits = self._job(self._commit), self._job(self._settle)
        self._indexing, self._saving = self._job(self._index), self._job(self._save)
        self._merges = self._job(lambda: chores.finish_merges(self._store()))
        self._far_behind = True  # with embedding, for all we know
        self._syncing = self._job(lambda: chores.sync(self._store()))
        self._renames, self._projects = self._job(self._follow_renames), set[Path | None]()
        self._extracting = self._job(lambda: _EXTRACTION_RETRY_SECONDS if chores.extract(self._store()) else None)
        runtime.look, runtime.wake = self._watcher.look, self._written
        with suppress(GitmemError, OSError):
            self._store().versioned_dirs()

    def called_from(
        self, env: Mapping[str, str], folder: Path | None, kind: Kind | None = None, lane: str = ""
    ) -> None:
        self.caller = Caller(_outside_hooks(env), folder)
        if agent := env.get("SSH_AUTH_SOCK"):  # It changes with each login, and background syncs need it.
            os.environ["SSH_AUTH_SOCK"] = agent
        self._adopt_spool(but=lane)
        self._indexing.ask(0.3)
        if kind in chores.SLOW_WORK_EVENTS:
            self._projects.add(folder)
            for job in (self._syncing, self._renames, self._extracting):
                job.ask(1)

    def record(self, lane: str, env: Mapping[str, str]) -> None:
        with self._lock:
            job = self._lanes.get(lane) or self._lanes.setdefault(lane, self._job(lambda: None))
            job.work = lambda: self._drain(lane, env)
            job.ask()

    def wait_for_captures(self, patience: float) -> None:
        """So that what was just said or typed can be recalled. Nobody waits for a gate that has proved slow."""
        deadline, gated = time.monotonic() + patience, False
        with suppress(GitmemError):
            gated = patience < 1 and bool(self._store().settings.hooks_for("preStore"))
        jobs = list(self._lanes.values())
        if gated:  # A hand edit has to pass before an agent may see it.
            self._watcher.look()
            if self._edits:
                self._hand_edits.ask()
            jobs.append(self._hand_edits)
        for job in jobs:
            job.wait(min(deadline, job.due_since + _GATE_PATIENCE) if gated else deadline)
        if not self._far_behind:
            self._indexing.wait(min(deadline, time.monotonic() + _EMBEDDING_PATIENCE))

    def catch_up(self) -> None:
        """After another process has written, and indexed, many files."""
        self._watcher.look(patience=5)
        self._refresh()

    def check(self) -> None:
        """Every few seconds: pick up what hooks spooled by themselves, and keep the watches alive."""
        with chores.logged(self._runtime):
            self._watcher.check()
            self._adopt_spool()
            # A stopped merge may have changed no file.
            if any(store_dir.is_merging for store_dir in self._runtime.store_dirs()):
                self._merges.ask()
        with self._lock:
            self._lanes = {lane: job for lane, job in self._lanes.items() if job.is_alive()}

    def _adopt_spool(self, but: str = "") -> None:
        for lane in spool.lanes(self._runtime.home):
            if lane != but and not (lane in self._lanes and self._lanes[lane].is_alive()):
                self.record(lane, self.caller.env)

    def is_busy(self) -> bool:
        jobs = (
            self._commits,
            self._hand_edits,
            self._indexing,
            self._syncing,
            self._extracting,
            *self._lanes.copy().values(),
        )
        return any(job.is_working() for job in jobs)

    def finish(self) -> None:
        """Whatever is cut short here is in the spool or the journal for the next process."""
        deadline = time.monotonic() + 5
        for job in list(self._lanes.values()):
            job.wait(deadline)
        with chores.logged(self._runtime):
            self._commit()
            self._runtime.save_index()
        self._syncing.wait(deadline)
        # Held until the process ends, so that it never ends in the middle of a commit.
        self._last_hold = self._runtime.lock.held(5)
        with suppress(GitmemError):
            self._last_hold.__enter__()

    def _job(self, work: Callable[[], float | None]) -> Job:
        return Job(work, lambda: chores.logged(self._runtime), self._runtime.home.local.is_dir)

    def _store(self) -> Memories:
        return Memories(self._runtime, self.caller)

    def _drain(self, lane: str, env: Mapping[str, str]) -> float | None:
        if self._runtime.in_bulk_write():
            return _BULK_POLL_SECONDS
        return None if replay.drain(self._runtime, lane, _outside_hooks(env)) else _RETRY_SECONDS * 3

    def _written(self) -> None:
        self._commits.ask()
        self._indexing.ask()

    def _file_changed(self, store_dir: StoreDir, key: str | None) -> None:
        with self._lock:
            self._edits.setdefault(store_dir, set()).add(key)
        self._hand_edits.ask(SETTLE_SECONDS, postpone=key is not None)
        self._indexing.ask(0.3, postpone=key is not None)

    def _commit(self) -> float | None:
        if not journal.waiting(self._runtime)[0]:
            return None
        done = [journal.commit(self._runtime, store_dir) for store_dir in self._store().versioned_dirs()]
        return None if all(done) else _RETRY_SECONDS

    def _settle(self) -> float | None:
        store = self._store()
        with self._lock:
            edits, self._edits = self._edits, {}
        left = dict(edits)
        try:
            for store_dir, keys in edits.items():
                named = None if None in keys else filter(None, keys)
                if store_dir not in store.versioned_dirs() or chores.commit_hand_edits(store, store_dir, named):
                    del left[store_dir]
        finally:
            with self._lock:
                for store_dir, keys in left.items():
                    self._edits.setdefault(store_dir, set()).update(keys)
        chores.tidy(store)
        self._syncing.ask()
        return _RETRY_SECONDS if left else None

    def _follow_renames(self) -> None:
        while self._projects:
            chores.follow_renames(self._store().acting(cwd=self._projects.pop()))

    def _save(self) -> None:
        self._runtime.save_index()
        heap.trim()

    def _refresh(self) -> list[Folder]:
        for folder in (folders := self._runtime.open_folders()):
            folder.refresh()
            folder.index.view()  # Or the next search would have to make it.
        return folders

    def _index(self) -> float | None:
        if self._runtime.in_bulk_write():
            return _BULK_POLL_SECONDS
        store, folders = self._store(), self._refresh()
        self._saving.ask(2)
        # A moment at a time, so that new memories are indexed, and embedded, ahead of a long backlog.
        self._far_behind = store.embed(folders, 2 if self._far_behind else _EMBEDDING_PATIENCE) > 0
        return 0 if self._far_behind else None


def _outside_hooks(env: Mapping[str, str]) -> dict[str, str]:
    """A lifecycle hook may be who called last, but background work still has to pass the gates."""
    return {name: value for name, value in env.items() if name != INSIDE_HOOK}
