"""A hook that no worker took at once: spool its event, start a worker, and failing that do the work here."""

import os
import threading
import time

from gitmem import client
from gitmem.capture import intake
from gitmem.events import Event, Reply
from gitmem.home import Home
from gitmem.worker import replies


def without_warm_worker(call: client.Call) -> None:
    home, payload = Home.of(call.env), call.stdin or b""
    try:
        arrival = intake.receive(home, call.env, call.args[1:], payload, call.time)
        if not arrival or arrival.verdict:
            call.reply_to_host(replies.verdict(home, call.env, arrival))
        else:
            _spool_and_answer(home, call, arrival)
    except Exception as error:
        call.reply_to_host(replies.failure(home, call.env, call.args, payload, error))


def _spool_and_answer(home: Home, call: client.Call, arrival: intake.Arrival) -> None:
    event, limit = arrival.event, client.RECALL_LIMIT
    warning = replies.put_in_spool(home, event, call.id)
    # The event is safe now. Whatever happens below, the host gets its turn back.
    alarm = threading.Timer(call.started + limit + 0.07 - time.monotonic(), _give_up, [home, call, event])
    alarm.daemon = True
    alarm.start()
    # Only a recall waits for a worker that is slow or frozen. A new one has no reason to be stuck.
    for_running = limit if replies.is_worth_waiting_for(arrival) else 0
    for_new = limit if arrival.may_be_answered else for_running
    is_taken = call.reach(limit) and call.hand_over(for_running, for_new)
    if is_taken and (answer := call.answer(max(for_new, client.CAPTURE_LIMIT))):
        call.reply_to_host(answer)
    elif call.connection or call.worker_is_starting():  # It will find the event in the spool.
        call.reply_to_host(replies.result(home, call.env, event, Reply(notice=warning and f"gitmem: {warning}")))
    else:
        from gitmem.worker import answering  # Late: it brings in every library.

        answering.without_worker(call, event, warning)


def _give_up(home: Home, call: client.Call, event: Event) -> None:
    home.log(f"hook {event.host} {event.name}: no answer within a second; the event is kept in the spool")
    call.reply_to_host()
    os._exit(0)
