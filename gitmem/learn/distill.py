"""Having a model read whole sessions for rules and findings: when the user asks, or as each session ends."""

import time
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import Busy, GitmemError
from gitmem.learn import extractor, keeping, reading
from gitmem.locks import Lock
from gitmem.memory.model import PERSONAL, Card, Memory
from gitmem.state.distill import Call, DistillCalls, Distilled, DistillQueue, Waiting
from gitmem.store import writing
from gitmem.store.memories import Memories
from gitmem.text import timestamp

QUIET_SECONDS = 1800  # after which a session counts as ended, since some hosts never say so
RETRY_SECONDS = 600
MAX_TRIES = 3


class Batch(NamedTuple):
    """What one call reads: a session, or a part of a very long one."""

    record: Memory  # the session's first
    exchanges: list[reading.Exchange]


class State(NamedTuple):
    queued: int
    ran_today: int
    failures: list[str]  # since the last call that worked, oldest first


def plan(memories: Memories, *, everywhere: bool = False) -> list[Batch]:
    """What no model has read yet, oldest first, so that a later session can correct an earlier one."""
    memories.require_user("distill sessions")
    with memories.one_look():
        return _batches(memories, memories.cards(types=["session"], everywhere=everywhere))


def read(memories: Memories, batch: Batch, program: str) -> list[Memory]:
    """Make one call, and return the memories that hold what it found. Takes as long as the model does."""
    memories.require_user("distill sessions")
    record = batch.record
    memories = memories.acting(source=record.source, session=record.session, branch=str(record.extra.get("branch", "")))
    if record.repo != memories.repo:
        memories = memories.acting(repo=record.repo)
    answer = extractor.ask(memories, program, reading.question(memories, batch.exchanges))
    kept = keeping.keep_all(memories, reading.notes(memories, batch.exchanges, answer))
    _distilled(memories).add(record.session, [exchange.turn for exchange in batch.exchanges])
    writing.commit(memories, memories.personal)
    return kept


def session_ended(memories: Memories, after: float = 0) -> None:
    """Queue the caller's session, if the `extractor` setting asks for that. Never runs the model."""
    caller = memories.caller
    if memories.settings.extractor and caller.session:
        DistillQueue(memories.database).put(caller.session, Waiting(str(caller.cwd or ""), time.time() + after))


def turn_ended(memories: Memories) -> None:
    session_ended(memories, QUIET_SECONDS)


def run_pending(memories: Memories) -> None:
    """Read the sessions that are due, oldest first, until today's limit or a failure."""
    waiting = DistillQueue(memories.database).due()
    if not waiting or not memories.settings.extractor:
        return
    with suppress(Busy), Lock(memories.home.local / "extract.lock").held(0):
        for session, job in sorted(waiting.items(), key=lambda item: item[1].time):
            project = memories.acting(cwd=Path(job.folder) if job.folder else None, repo="", agent=False)
            if not _work_on(project, session, job):
                return


def state(memories: Memories) -> State:
    """How the background work of the `extractor` setting stands."""
    calls = DistillCalls(memories.database)
    failures = [f"{timestamp(call.time)} {call.failure}" for call in calls.failures()[-5:]]
    return State(len(DistillQueue(memories.database).all()), calls.today(), failures)


def _work_on(memories: Memories, session: str, job: Waiting) -> bool:
    """False if the rest of the queue should wait."""
    queue, calls = DistillQueue(memories.database), DistillCalls(memories.database)
    batches = _batches(memories, memories.cards_with("session", session)) if job.tries < MAX_TRIES else []
    for batch in batches:
        if calls.today() >= memories.settings.extractor_daily_limit:
            return False
        # Counted first, so that a call which kills the worker still uses up a try and the day's limit.
        started, tries = time.time(), job.tries + 1
        calls.put(str(started), Call(started, ""))
        queue.put(session, job := job._replace(time=started + RETRY_SECONDS, tries=tries))
        try:
            read(memories, batch, memories.settings.extractor)
        except GitmemError as error:
            calls.put(str(started), Call(started, str(error)))
            return False
        if queue.get(session) != job:
            return True  # The session has gone on meanwhile, and is queued anew.
        queue.put(session, job := job._replace(tries=0))
    queue.delete(session)
    return True


def _batches(memories: Memories, cards: Iterable[Card]) -> list[Batch]:
    excluded = {name.lower() for name in memories.settings.excluded_projects}
    excluded |= {memories.repo} if memories.excluded else set()
    sessions = defaultdict(list)
    for card in cards:
        wanted = (card.store, card.type) == (PERSONAL, "session") and card.session and card.repo not in excluded
        if wanted and (memory := memories.load(card)):
            sessions[card.repo, card.session].append(memory)
    batches = []
    for (_, session), records in sessions.items():
        done = _distilled(memories).turns(session)
        for part in reading.in_parts(reading.exchanges(memories, records)):
            if any(exchange.turn not in done for exchange in part):
                batches.append(Batch(records[0], part))
    return sorted(batches, key=lambda batch: batch.exchanges[0].time)


def _distilled(memories: Memories) -> Distilled:
    return Distilled(memories.database, memories.personal.identity)
