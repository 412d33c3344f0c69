"""When each chore is done.

In the worker a chore runs in a thread of its own, whenever there is cause. Any other process runs the same chores
in turn: `catch_up` before its own work, and `finish` after it.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from gitmem import client, environment
from gitmem.capture import replay, spool
from gitmem.errors import GitmemError
from gitmem.events import Event, Kind
from gitmem.home import Home
from gitmem.index import heap
from gitmem.learn import renames
from gitmem.store import moving
from gitmem.store.access import INSIDE_HOOK, Caller
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir
from gitmem.worker import chores
from gitmem.worker.job import Job
from gitmem.worker.watcher import WatchedRuntime

SLOW_WORK_EVENTS = (Kind.SESSION_START, Kind.STOP, Kind.AFTER_COMPACT, Kind.SESSION_END)
_QUIET_BEFORE_COMMIT, _QUIET_BEFORE_INDEX = 1.0, 0.3  # seconds after a hand edit
_EMBEDDING_PATIENCE, _GATE_PATIENCE = 0.03, 0.2


class _WorkersRuntime(WatchedRuntime):
    is_alone = False

    def __init__(self, home: Home, scheduler: "Scheduler") -> None:
        super().__init__(home, scheduler.file_changed)
        self._scheduler = scheduler

    def written(self) -> None:
        self._scheduler.written()

    def edited_by_hand(self, store_dir: StoreDir) -> set[str] | None:
        self.look()
        return self._scheduler.edits(store_dir)


class Scheduler:
    def __init__(self, home: Home, *, in_worker: bool = False) -> None:
        self.caller = Caller(os.environ, None)  # whoever called last, in whose name chores are done
        self._in_worker = in_worker
        self._lanes: dict[str, Job] = {}
        # For each file that has changed since it was last committed, the number of its latest change. None: any file.
        self._edits: dict[StoreDir, dict[str | None, int]] = {}
        self._changes = count()
        self._projects: set[Path | None] = set()  # in which files may have been renamed
        self._lock = threading.Lock()  # guards those three, and is never held during a chore
        self._far_behind = True  # with embedding, for all we know
        self._last_hold = ExitStack()
        self._commits = self._job(lambda: chores.commit(self.runtime))
        self._hand_edits = self._job(self._commit_hand_edits)
        self._merges = self._job(lambda: chores.finish_merges(self._memories()))
        self._indexing = self._job(self._index)
        self._saving = self._job(self._save)
        self._syncing = self._job(lambda: chores.sync(self._memories()))
        self._renames = self._job(self._follow_renames)
        self._extracting = self._job(lambda: chores.extract(self._memories()))
        self._slow = (self._renames, self._syncing, self._extracting)
        self.runtime = _WorkersRuntime(home, self) if in_worker else Runtime(home)

    def called_from(self, env: Mapping[str, str], folder: Path | None) -> None:
        self.caller = Caller(self._lend(env) if self._in_worker else env, folder)
        self._indexing.ask(_QUIET_BEFORE_INDEX)

    def load_model(self) -> None:
        """In the background, so that a first prompt opens the index meanwhile."""
        self._indexing.ask()

    def answered(self, event: Event, env: Mapping[str, str]) -> None:
        """Start what a hook's event calls for, now that the host no longer waits."""
        self.record(spool.lane_of(event), env)
        if event.kind is Kind.SESSION_START:
            self._indexing.ask()  # Loads the model and the index while the user types the first prompt.
        if event.kind in SLOW_WORK_EVENTS:
            self._projects.add(self.caller.cwd)
            for job in self._slow:
                job.ask(1)

    def record(self, lane: str, env: Mapping[str, str]) -> Job:
        """Have a session's spooled events recorded."""
        with self._lock:
            job = self._lanes.setdefault(lane, self._job(lambda: None))
            job.work = lambda: self._drain(lane, self._lend(env))
            job.ask()
        return job

    def written(self) -> None:
        self._commits.ask()
        self._indexing.ask()

    def file_changed(self, store_dir: StoreDir, key: str | None) -> None:
        with self._lock:
            self._edits.setdefault(store_dir, {})[key] = next(self._changes)
        self._hand_edits.ask(_QUIET_BEFORE_COMMIT, postpone=key is not None)
        self._indexing.ask(_QUIET_BEFORE_INDEX, postpone=key is not None)

    def edits(self, store_dir: StoreDir) -> set[str] | None:
        with self._lock:
            return _named(self._edits.get(store_dir, {}))

    def catch_up(self, patience: float = 0) -> None:
        """In this thread: record the spool, finish stopped merges and commit hand edits.

        `patience` is the seconds to wait for a session that another thread or process is recording.
        """
        with self._as_chore():
            for lane in spool.lanes(self.runtime.home):
                self._drain(lane, self.caller.env, patience)
            for store_dir in self._memories().versioned_dirs():
                self.file_changed(store_dir, None)
            self._commit_hand_edits()

    def write_open_turns(self) -> None:
        """Of sessions that were killed, and so never sent a stop."""
        with self._as_chore():
            replay.write_open_turns(self.runtime, self.caller.env)

    def follow_renames(self) -> None:
        self._projects.add(self.caller.cwd)
        self._renames.run()

    def finish_merges(self) -> None:
        self._merges.run()

    def do_slow_work(self) -> None:
        """In this thread: open the index, follow renames, sync and extract."""
        with self._as_chore():
            self._memories().folders()
        self._projects.add(self.caller.cwd)
        for job in self._slow:
            job.run()

    def wait_for_captures(self, patience: float, but: str = "") -> None:
        """So that what was just said or typed can be recalled. Nobody waits for a gate that has proved slow."""
        self._adopt_spool(but)
        deadline, gated = time.monotonic() + patience, False
        with suppress(GitmemError):
            gated = bool(self._memories().settings.hooks_for("preStore"))
        jobs = list(self._lanes.values())
        if gated:  # A hand edit has to pass before an agent may see it.
            self.runtime.look()
            if any(self._edits.copy().values()):
                self._hand_edits.ask()
            jobs.append(self._hand_edits)
        for job in jobs:
            job.wait(min(deadline, job.due_since + _GATE_PATIENCE * client.PATIENCE) if gated else deadline)
        if not self._far_behind:
            self._indexing.wait(min(deadline, time.monotonic() + _EMBEDDING_PATIENCE))

    def check(self) -> None:
        """Every few seconds in the worker: pick up what hooks spooled by themselves, and keep the watches alive."""
        with self._as_chore():
            self._adopt_spool()
            # A stopped merge may have changed no file.
            if any(store_dir.is_merging for store_dir in self._memories().versioned_dirs()):
                self._merges.ask()
            if isinstance(self.runtime, WatchedRuntime):
                self.runtime.watcher.check()
        with self._lock:
            self._lanes = {lane: job for lane, job in self._lanes.items() if job.is_alive()}

    def is_busy(self) -> bool:
        jobs = (self._commits, self._hand_edits, self._indexing, *self._slow, *self._lanes.copy().values())
        return any(job.is_working() for job in jobs)

    def finish(self) -> None:
        """Before the process ends. Whatever is cut short is in the spool or the journal for the next one."""
        deadline = time.monotonic() + 5
        for job in list(self._lanes.values()):
            job.wait(deadline)
        self._commits.run()
        self._saving.run()
        self._syncing.wait(deadline)
        if self._in_worker:
            # Held until the process ends, so that it never ends in the middle of a commit.
            with suppress(GitmemError):
                self._last_hold.enter_context(self.runtime.lock.held(5))
        else:
            self._job(lambda: chores.repack(self.runtime.store_dirs())).run()

    def _job(self, work: Callable[[], float | None]) -> Job:
        return Job(work, self._as_chore, lambda: self.runtime.home.local.is_dir(), threaded=self._in_worker)

    @contextmanager
    def _as_chore(self) -> Iterator[None]:
        with environment.using(self.caller.env), chores.logged(self.runtime):
            yield

    def _lend(self, env: Mapping[str, str]) -> dict[str, str]:
        """A caller's environment, for chores. A desktop app's may lack the way to git and to the user's keys."""
        # A lifecycle hook may be who called, but background work still has to pass the gates.
        lent, before = {name: value for name, value in env.items() if name != INSIDE_HOOK}, self.caller.env
        folders = f"{env.get('PATH', '')}{os.pathsep}{before.get('PATH', '')}".split(os.pathsep)
        lent["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))
        if "SSH_AUTH_SOCK" in before:
            lent.setdefault("SSH_AUTH_SOCK", before["SSH_AUTH_SOCK"])
        return lent

    def _memories(self) -> Memories:
        return Memories(self.runtime, self.caller)

    def _adopt_spool(self, but: str = "") -> None:
        for lane in spool.lanes(self.runtime.home):
            if lane != but and not (lane in self._lanes and self._lanes[lane].is_alive()):
                self.record(lane, self.caller.env)

    def _drain(self, lane: str, env: Mapping[str, str], patience: float = 0) -> float | None:
        with environment.using(env):
            return None if replay.drain(self.runtime, lane, env, patience) else chores.RETRY_SECONDS * 3

    def _commit_hand_edits(self) -> float | None:
        store, git_is_busy = self._memories(), False
        with self._lock:
            waiting = {store_dir: dict(edits) for store_dir, edits in self._edits.items() if edits}
        for store_dir, edits in waiting.items():
            if store_dir in store.versioned_dirs() and not chores.commit_hand_edits(store, store_dir, _named(edits)):
                git_is_busy = True
                continue
            with self._lock:  # What has changed again meanwhile stays.
                self._edits[store_dir] = dict(self._edits[store_dir].items() - edits.items())
        moving.follow(store)
        chores.tidy(store)
        self._syncing.ask()
        return chores.RETRY_SECONDS if git_is_busy else None

    def _follow_renames(self) -> None:
        with self._lock:
            projects, self._projects = self._projects, set()
        for project in projects:
            store = self._memories().acting(cwd=project)
            moving.follow(store)
            renames.follow(store)

    def _save(self) -> None:
        self.runtime.save_index()
        heap.trim()

    def _index(self) -> float | None:
        if any(folder.awaits_import() for folder in self.runtime.open_folders()):
            return 0.5  # The importer's index will be there to take, which costs far less than making one.
        for folder in (folders := self.runtime.open_folders()):
            folder.refresh()
            folder.index.view()  # Or the next search would have to make it.
        self._saving.ask(2)
        # A moment at a time, so that new memories are indexed, and embedded, ahead of a long backlog.
        self._far_behind = self._memories().embed(folders, 2 if self._far_behind else _EMBEDDING_PATIENCE) > 0
        for folder in folders:
            folder.index.warm()
        return 0 if self._far_behind else None


def _named(edits: Mapping[str | None, int]) -> set[str] | None:
    return None if None in edits else set(filter(None, edits))
