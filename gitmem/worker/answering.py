"""Answering an event from the store, in the worker or in the hook's own process."""

import threading
import time
from collections.abc import Mapping

from gitmem import client, program
from gitmem.capture import intake, spool, trouble
from gitmem.events import Event, Kind, Reply
from gitmem.git import packing
from gitmem.recall.answer import answer
from gitmem.store.access import Caller
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.worker import replies
from gitmem.worker.chores import SLOW_WORK_EVENTS, Chores, save_index

_TIME_TO_ANSWER, _TIME_TO_LEAVE = 0.3, 0.15  # seconds


def store_for(runtime: Runtime, env: Mapping[str, str], event: Event, deadline: float) -> Memories:
    caller = Caller(env, intake.folder_of(event.folder), source=event.host, session=event.session, deadline=deadline)
    return Memories(runtime, caller)


def reply(store: Memories, event: Event, warning: str) -> Reply:
    warnings = trouble.urgent(store) if event.kind is Kind.SESSION_START else []
    unrecorded = any(lane != spool.lane_of(event) for lane in spool.lanes(store.home))
    return answer(store, event, [warning, *warnings] if warning else warnings, unrecorded=unrecorded)


def without_worker(call: client.Call, event: Event, warning: str) -> None:
    """Print the answer, then record for as long as the host can wait. What is left goes to another process."""

    def record() -> None:
        chores.catch_up()
        chores.do(save_index)

    chores, deadline = Chores.alone(call.env, intake.folder_of(event.folder)), call.started + client.RECALL_LIMIT
    store = store_for(chores.runtime, call.env, event, deadline)
    # Gates take as long as they like, so they only run where the host does not wait.
    is_quick = not store.settings.hooks_for("preStore") and not store.settings.hooks_for("preForget")
    recording = threading.Thread(target=record, daemon=True)
    holds_news = event.kind is Kind.SESSION_START and len(spool.waiting(store.home)) > 1
    records_first = holds_news or replies.closes_with_memories(event)
    if is_quick and records_first:
        recording.start()
        recording.join(deadline - _TIME_TO_ANSWER - time.monotonic())
    call.reply_to_host(replies.result(store.home, call.env, event, reply(store, event, warning)))
    if is_quick:
        if not records_first:
            recording.start()
        recording.join(deadline - _TIME_TO_LEAVE - time.monotonic())  # Being cut short by our exit loses nothing.
    has_slow_work = event.kind in SLOW_WORK_EVENTS and (store.settings.extractor or packing.due(store.personal.root))
    if recording.is_alive() or spool.waiting(store.home) or has_slow_work:
        program.detach("gitmem.entry", "worker", "once", event.folder, env=call.env)
