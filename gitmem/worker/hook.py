"""The hook front when no worker has answered: start one, spool the event, or do the work here."""

import os
import threading
import time
import traceback
from contextlib import suppress

from gitmem import entry, hosts, settings
from gitmem.capture import intake, spool
from gitmem.errors import GitmemError
from gitmem.events import Event, Kind, Reply
from gitmem.home import Home
from gitmem.worker import control

Result = tuple[int, bytes, bytes]


def without_worker(call: entry.Call) -> None:
    home = Home.of(call.env)
    try:
        arrival = intake.receive(home, call.env, call.args[1:], call.stdin, call.time)
        if not arrival or arrival.verdict:
            entry.show(verdict(home, call.env, arrival))
        else:
            _spool_and_answer(home, call, arrival)
    except Exception as error:
        entry.show(failure(home, call.env, call.args, call.stdin, error))


def result(home: Home, env: dict[str, str], event: Event | None, reply: Reply) -> Result:
    remark = ""
    if settings.load(home, env).hook_debug:
        memories = reply.context.count("\n- [")
        what = (
            f"{event.host} {event.kind}: {memories} memories, {len(reply.context)} characters" if event else "ignored"
        )
        remark = f"gitmem: {what}, {len(spool.waiting(home))} spooled\n"
    return 0, hosts.render(event, reply).encode(errors="replace") if event else b"", remark.encode()


def verdict(home: Home, env: dict[str, str], arrival: intake.Arrival | None) -> Result:
    """For a call that needs no store: it is ignored, or the guard has answered it."""
    return result(home, env, arrival.event, arrival.verdict or Reply()) if arrival else result(home, env, None, Reply())


def failure(home: Home, env: dict[str, str], args: list[str], payload: bytes, error: Exception) -> Result:
    """Log it, and at a session's start tell the user, since nothing else may be working."""
    expected = isinstance(error, GitmemError | OSError | ValueError | RecursionError)
    home.log(f"{' '.join(args)[:100]}: {error if expected else traceback.format_exc()}")
    remark = f"gitmem: {error}\n".encode(errors="replace") if env.get("GITMEM_HOOK_DEBUG") else b""
    with suppress(Exception):
        event = intake.parse(env, args[1:], payload)
        if event and event.kind is Kind.SESSION_START and not env.get("GITMEM_HOOKS_DISABLED"):
            notice = f"gitmem is not working: {str(error).rstrip('.')}. Run `gitmem doctor`."
            return 0, hosts.render(event, Reply(notice=notice)).encode(errors="replace"), remark
    return 0, b"", remark


def _spool_and_answer(home: Home, call: entry.Call, arrival: intake.Arrival) -> None:
    event = arrival.event
    try:
        spool.put(home, event, call.id)
    except OSError as error:  # Recall still works on a full disk.
        home.log(f"hook {event.host} {event.name} could not be spooled: {error}")
    # The event is safe now. Whatever happens below, the host gets its turn back.
    alarm = threading.Timer(call.started + entry.RECALL_LIMIT + 0.07 - time.monotonic(), _give_up, [home, event])
    alarm.daemon = True
    alarm.start()
    if call.connection:  # A worker is there, but loading, slow or frozen. A new one has no reason to be stuck.
        is_patient = arrival.is_worth_waiting_for or (arrival.may_be_answered and control.is_new(home))
        answer = call.result(entry.RECALL_LIMIT) if is_patient else None
    elif control.start(home, call.env):
        taken = arrival.may_be_answered and control.send_when_up(call, entry.RECALL_LIMIT)
        answer = call.result(entry.RECALL_LIMIT) if taken else None
    else:
        return _in_process(home, call, event)
    entry.show(answer or result(home, call.env, event, Reply()))


def _give_up(home: Home, event: Event) -> None:
    home.log(f"hook {event.host} {event.name}: no answer within a second; the event is kept in the spool")
    os._exit(0)


def _in_process(home: Home, call: entry.Call, event: Event) -> None:
    if event.kind is Kind.PROMPT:
        control.begin_loading_model(home, call.env)
    from gitmem import program
    from gitmem.capture import replay
    from gitmem.recall.answer import answer
    from gitmem.store.runtime import Runtime
    from gitmem.worker import chores

    deadline = call.started + entry.RECALL_LIMIT
    store = replay.store_for(Runtime(home), call.env, event, deadline)
    # Gates take as long as they like, so they run in a process that the host does not wait for.
    quick = not store.settings.hooks_for("preStore") and not store.settings.hooks_for("preForget")
    # Earlier events may hold what is to be recalled.
    if quick and event.kind is Kind.SESSION_START and len(spool.waiting(home)) > 1:
        chores.record_briefly(store, deadline - 0.45)
    entry.show(result(home, call.env, event, answer(store, event)))
    done = quick and chores.record_briefly(store, deadline - 0.15)
    if not done or chores.slow_work_is_due(store, event):
        program.detach("gitmem.worker.chores", event.folder, env=call.env)
