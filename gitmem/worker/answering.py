"""Answering an event from the store, in the worker or in the hook's own process."""

import threading
import time

from gitmem import client, program
from gitmem.capture import intake, replay, spool, trouble
from gitmem.events import Event, Kind, Reply
from gitmem.home import Home
from gitmem.recall.answer import answer
from gitmem.store.memories import Memories
from gitmem.worker import chores, replies
from gitmem.worker.scheduler import SLOW_WORK_EVENTS, Scheduler


def reply(store: Memories, event: Event, warning: str) -> Reply:
    warnings = trouble.urgent(store) if event.kind is Kind.SESSION_START else []
    return answer(store, event, [warning, *warnings] if warning else warnings)


def without_worker(home: Home, call: client.Call, event: Event, warning: str) -> None:
    """Print the answer, then record for as long as the host can wait. What is left goes to another process."""
    deadline, scheduler = call.started + client.RECALL_LIMIT, Scheduler(home)
    scheduler.called_from(call.env, intake.folder_of(event.folder))
    store = replay.store_for(scheduler.runtime, call.env, event, deadline)
    # Gates take as long as they like, so they only run where the host does not wait.
    is_quick = not store.settings.hooks_for("preStore") and not store.settings.hooks_for("preForget")
    recording = threading.Thread(target=_record, args=(scheduler,), daemon=True)
    holds_news = event.kind is Kind.SESSION_START and len(spool.waiting(home)) > 1
    records_first = is_quick and (holds_news or replies.closes_with_memories(event))
    if records_first:
        recording.start()
        recording.join(deadline - 0.3 - time.monotonic())
    call.reply_to_host(replies.result(home, call.env, event, reply(store, event, warning)))
    if is_quick:
        if not records_first:
            recording.start()
        recording.join(deadline - 0.15 - time.monotonic())  # Being cut short by our exit loses nothing.
    is_done = not recording.is_alive() and not spool.waiting(home)
    if not is_done or (event.kind in SLOW_WORK_EVENTS and chores.has_slow_work(store)):
        program.detach("gitmem.entry", "worker", "once", event.folder, env=call.env)


def _record(scheduler: Scheduler) -> None:
    scheduler.catch_up()
    with chores.logged(scheduler.runtime):
        scheduler.runtime.save_index()
