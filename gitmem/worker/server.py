"""Answering callers, each in its own thread."""

import gc
import marshal
import signal
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem import entry, settings
from gitmem.capture import intake, replay, spool
from gitmem.errors import GitmemError
from gitmem.events import Kind
from gitmem.home import Home
from gitmem.recall.answer import answer, take_back
from gitmem.search import ranking
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.worker import chores, control, hook
from gitmem.worker.background import Background

_CHECK_SECONDS = 2


class Request(NamedTuple):
    args: list[str]
    cwd: str
    env: dict[str, str]
    terminal: tuple[bool, bool, int]
    id: str
    time: float
    started: float  # on the monotonic clock, which processes share
    stdin: bytes


class Server:
    def __init__(self, home: Home, listener: socket.socket, build: str) -> None:
        self._home = home
        self._listener = listener
        self._build = build
        self._runtime = Runtime(home)
        self._background = Background(self._runtime)
        self._callers: set[threading.Thread] = set()
        self._last_call = time.monotonic()
        self._had_work = False
        self._warm: set[str] = set()  # projects whose index has been opened
        self._leaving = threading.Event()
        self._identity = self._files()

    def serve(self) -> None:
        gc.freeze()
        gc.set_threshold(20_000)  # A full collection walks every card, which would stall a hook.
        signal.signal(signal.SIGTERM, lambda *_: self._leave())
        threading.Thread(target=self._accept, daemon=True).start()
        while not self._leaving.wait(min(_CHECK_SECONDS, self._idle_limit())) and self._is_wanted():
            gc.enable()  # Not before the first caller has had the index loaded.
            self._background.check()
        self._leave()
        for thread in self._callers.copy():
            thread.join(5)
        if self._home.local.is_dir():
            self._background.finish()

    def _leave(self) -> None:
        if not self._leaving.is_set():
            self._leaving.set()
            if self._files() == self._identity:
                (self._home.local / entry.SOCKET).unlink(missing_ok=True)

    def _files(self) -> tuple[int, ...]:
        """Changes if the home is deleted, even if another is made in its place."""
        try:
            facts = [(self._home.local / name).stat() for name in (entry.SOCKET, control.PID, "state.db")]
            return facts[1].st_mtime_ns, *(fact.st_ino for fact in facts)
        except OSError:
            return ()

    def _idle_limit(self) -> float:
        with suppress(GitmemError, OSError):
            current = settings.load(self._home, self._background.caller.env)
            return max(current.worker_idle_seconds, 0.2) if current.worker else 0.2
        return _CHECK_SECONDS

    def _is_wanted(self) -> bool:
        if spool.waiting(self._home):
            self._note_work()
        busy = self._callers or self._background.is_busy()
        # A head start also comes from hooks that turn out to be switched off or excluded.
        recent = self._had_work and time.monotonic() - self._last_call < self._idle_limit()
        return self._files() == self._identity and bool(busy or recent)

    def _note_work(self) -> None:
        if not self._had_work:
            self._had_work = True
            with suppress(OSError):
                (self._home.local / entry.WANTED).touch()

    def _accept(self) -> None:
        while True:
            try:
                connection, _ = self._listener.accept()
            except OSError:  # Out of descriptors, for now.
                time.sleep(0.05)
                continue
            thread = threading.Thread(target=self._attend, args=(connection,), daemon=True)
            thread.start()

    def _attend(self, connection: socket.socket) -> None:
        self._callers.add(threading.current_thread())
        try:
            with connection, suppress(OSError, EOFError):
                if request := self._read(connection):
                    handlers = {"hook": self._hook, entry.CATCH_UP: self._catch_up}
                    handlers.get(request.args[0], self._command)(connection, request)
        finally:
            self._last_call = time.monotonic()
            self._callers.discard(threading.current_thread())

    def _read(self, connection: socket.socket) -> Request | None:
        connection.settimeout(10)
        with connection.makefile("rb") as stream:
            build, facts = marshal.loads(stream.read(int.from_bytes(stream.read(8))))
        if build != self._build or self._leaving.is_set():
            self._leave()
            connection.sendall(entry.LEAVING)
            return None
        request = Request(*facts)
        request.env["GITMEM_HOME"] = str(self._home.path)
        return request

    def _catch_up(self, connection: socket.socket, request: Request) -> None:
        connection.sendall(entry.TAKEN)
        with chores.logged(self._runtime):
            self._background.catch_up()

    def _command(self, connection: socket.socket, request: Request) -> None:
        connection.sendall(entry.TAKEN)  # Fails if the caller has given up and done the work itself.
        from gitmem.cli.main import run_captured

        self._note_work()
        self._background.called_from(request.env, Path(request.cwd) if request.cwd else None)
        self._background.wait_for_captures(5 if request.args[0] == "index" else 0.5 * entry.PATIENCE)
        caller = request.env, request.cwd, request.terminal
        result = run_captured(request.args, request.stdin, *caller, self._runtime, request.id)
        connection.sendall(marshal.dumps(result))

    def _hook(self, connection: socket.socket, request: Request) -> None:
        try:
            arrival = intake.receive(self._home, request.env, request.args[1:], request.stdin, request.time)
            if arrival and not arrival.verdict:
                return self._spool_and_answer(connection, request, arrival)
            result = hook.verdict(self._home, request.env, arrival)
        except Exception as error:
            result = hook.failure(self._home, request.env, request.args, request.stdin, error)
        connection.sendall(entry.TAKEN + marshal.dumps(result))

    def _spool_and_answer(self, connection: socket.socket, request: Request, arrival: intake.Arrival) -> None:
        event, env = arrival.event, request.env
        store = replay.store_for(self._runtime, env, event, request.started + entry.RECALL_LIMIT)
        if event.kind is Kind.PROMPT and event.room:
            with suppress(RuntimeError):  # Not even a lack of threads may keep the event from the spool.
                threading.Thread(target=_expect, args=(store, event.text), daemon=True).start()
        with chores.logged(self._runtime):
            spool.put(self._home, event, request.id)
        is_slow = arrival.is_worth_waiting_for or (arrival.may_be_answered and event.folder not in self._warm)
        with suppress(OSError):
            connection.sendall(entry.WORTH_WAITING if is_slow else entry.TAKEN)
        self._note_work()
        self._background.called_from(env, store.caller.cwd, event.kind, spool.lane_of(event))
        try:
            if arrival.is_worth_waiting_for or (event.tool and event.tool.failed):
                self._background.wait_for_captures((0.25 if arrival.is_worth_waiting_for else 0.05) * entry.PATIENCE)
            result = hook.result(self._home, env, event, answer(store, event))
            if arrival.may_be_answered:
                self._warm.add(event.folder)
        except Exception as error:
            result = hook.failure(self._home, env, request.args, request.stdin, error)
        try:
            connection.sendall(marshal.dumps(result))
            connection.close()
        except OSError:
            take_back(store, event)
        finally:
            self._background.record(spool.lane_of(event), env)


def _expect(store: Memories, prompt: str) -> None:
    """Embed a prompt while it is spooled and the index is opened."""
    with suppress(GitmemError):
        if model := store.model():
            ranking.expect(prompt, model)
