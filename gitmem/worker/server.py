"""Answering callers, each in its own thread, for as long as the worker is wanted."""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from gitmem import client, environment, settings
from gitmem.capture import intake, spool
from gitmem.client import PATIENCE
from gitmem.errors import Busy, GitmemError
from gitmem.events import Event, Kind
from gitmem.home import Home
from gitmem.recall.answer import take_back
from gitmem.worker import answering, callers, control, replies
from gitmem.worker.chores import Chores, finish_merges, write_open_turns
from gitmem.worker.link import Link, Listener, Request
from gitmem.worker.scheduler import Scheduler

RunCommand = Callable[[Request, Link, Chores], client.Result | None]
_CHECK_SECONDS = 2
# Not every host says when a session ends, so an open one keeps the worker only this many times longer.
_OPEN_SESSION_FACTOR = 24


class Server:
    def __init__(self, home: Home, listener: Listener, run_command: RunCommand) -> None:
        self._home = home
        self._listener = listener
        self._run_command = run_command
        self._scheduler = Scheduler(home)
        self._callers: set[threading.Thread] = set()
        self._last_call = time.monotonic()
        self._open_sessions: dict[str, float] = {}  # when each was last heard from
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
            self._scheduler.chores.do(self._scheduler.keep_watch)
        is_idle = not self._leaving.is_set()
        self._leave()
        for thread in self._callers.copy():
            thread.join(5)
        if self._home.local.is_dir():
            if is_idle:
                self._scheduler.chores.do(write_open_turns)
            self._scheduler.finish()
            with suppress(Busy), self._scheduler.lock.held(5):  # So that it never ends in the middle of a commit.
                os._exit(0)

    def _leave(self) -> None:
        if not self._leaving.is_set():
            if self._files() == self._identity:
                with suppress(OSError):
                    self._listener.address.unlink()
            self._leaving.set()

    def _files(self) -> tuple[int, ...]:
        """Changes if the home is deleted, even if another is made in its place."""
        try:
            facts = [(self._home.local / name).stat() for name in (client.SOCKET, control.PID, "state.db")]
            return facts[1].st_mtime_ns, *(fact.st_ino for fact in facts)
        except OSError:
            return ()

    def _idle_limit(self) -> float:
        with suppress(GitmemError, OSError):
            current = settings.load(self._home, self._scheduler.chores.env)
            return max(current.worker_idle_seconds, 0.2) if current.worker else 0.2
        return _CHECK_SECONDS

    def _is_wanted(self) -> bool:
        limit, now = self._idle_limit(), time.monotonic()
        has_session = any(now - heard < limit * _OPEN_SESSION_FACTOR for heard in self._open_sessions.copy().values())
        in_use = has_session or bool(self._callers) or self._scheduler.is_busy() or now - self._last_call < limit
        return in_use and self._files() == self._identity

    def _accept(self) -> None:
        while True:
            try:
                link = self._listener.accept()
            except OSError:  # Out of descriptors, for now.
                time.sleep(0.05)
                continue
            threading.Thread(target=self._attend, args=(link,), daemon=True).start()

    def _attend(self, link: Link) -> None:
        self._callers.add(threading.current_thread())
        try:
            with closing(link), suppress(OSError, EOFError):
                request = link.request()
                if not request or self._leaving.is_set():
                    return self._leave()
                request.env["GITMEM_HOME"] = str(self._home.path)
                with environment.using(request.env):
                    if request.args[0] == "hook":
                        self._hook(link, request)
                    else:
                        self._command(link, request)
        finally:
            self._last_call = time.monotonic()
            self._callers.discard(threading.current_thread())

    def _command(self, link: Link, request: Request) -> None:
        link.send(client.TAKEN, True)
        link.receive()  # Fails if the caller has given up, and done the work itself.
        chores = self._scheduler.called_from(request.env, Path(request.cwd) if request.cwd else None)
        if request.args[0] in ("search", "context"):  # Loading it would only hold up the others.
            self._scheduler.load_model()
        if not callers.is_gate(request.env):
            self._scheduler.wait_for_captures(0.5 * PATIENCE)
        chores.do(finish_merges)
        link.send(client.DONE, self._run_command(request, link, chores))
        self._scheduler.answered()

    def _hook(self, link: Link, request: Request) -> None:
        try:
            arrival = intake.receive(self._home, request.env, request.args[1:], request.stdin or b"", request.time)
            if arrival and not arrival.verdict:
                return self._spool_and_answer(link, request, arrival)
            result = replies.verdict(self._home, request.env, arrival)
        except Exception as error:
            result = replies.failure(self._home, request.env, request.args, request.stdin or b"", error)
        link.send(client.TAKEN, False)
        link.send(client.DONE, result)

    def _spool_and_answer(self, link: Link, request: Request, arrival: intake.Arrival) -> None:
        event, env = arrival.event, request.env
        store = answering.store_for(self._scheduler, env, event, request.started + client.RECALL_LIMIT)
        warning = replies.put_in_spool(self._home, event, request.id)
        is_cold = arrival.may_be_answered and event.folder not in self._warm
        try:
            link.send(client.TAKEN, replies.is_worth_waiting_for(arrival) or is_cold)
        except OSError:  # The hook has given up, so a notice would be spent on nobody.
            event = event._replace(shows_notice=False)
        self._note_session(event)
        chores = self._scheduler.called_from(env, store.caller.cwd)
        try:
            self._prepare(arrival, chores)
            with store.one_look(look=False):
                result = replies.result(self._home, env, event, answering.reply(store, event, warning))
            if arrival.may_be_answered:
                self._warm.add(event.folder)
        except Exception as error:
            result = replies.failure(self._home, env, request.args, request.stdin or b"", error)
        try:
            link.send(client.DONE, result)
        except OSError:
            take_back(store, event)
        finally:
            self._scheduler.follow_up(event, chores)

    def _prepare(self, arrival: intake.Arrival, chores: Chores) -> None:
        """Wait for the recording and indexing that the answer may need, for as long as this event can afford."""
        scheduler, event, lane = self._scheduler, arrival.event, spool.lane_of(arrival.event)
        if event.kind is Kind.PROMPT:
            scheduler.load_model()
        if replies.closes_with_memories(event):
            scheduler.record(lane, chores).wait(time.monotonic() + 0.5 * PATIENCE)
        if arrival.is_worth_waiting_for:
            scheduler.wait_for_captures(0.25 * PATIENCE, but=lane)
            scheduler.wait_for_index(0.15 * PATIENCE, with_marker=True)
        elif event.room:
            if event.tool and event.tool.failed:
                scheduler.wait_for_captures(0.05 * PATIENCE, but=lane)
            scheduler.wait_for_index(0.03 * PATIENCE, with_marker=False)

    def _note_session(self, event: Event) -> None:
        """While one is open the worker stays, so that a prompt after a long pause finds it warm."""
        if event.kind is Kind.SESSION_END:
            self._open_sessions.pop(event.session, None)
        elif event.session and not event.scripted:
            self._open_sessions[event.session] = time.monotonic()
