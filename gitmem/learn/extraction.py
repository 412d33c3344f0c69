"""Asking a language model of the user's choosing what a turn taught. Off unless the setting `extractor` names one."""

import json
import re
import shlex
import time as clock
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitmem import lifecycle
from gitmem.errors import Busy, GitmemError, Refused
from gitmem.hosts import MARKERS
from gitmem.learn import known
from gitmem.learn.relation import Relation
from gitmem.locks import Lock
from gitmem.memory.echo import without_echo
from gitmem.memory.model import moment
from gitmem.memory.names import suffix
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories
from gitmem.templating import template
from gitmem.text import one_line, shorten, timestamp

# No tools where the host allows it, since the text is untrusted, and no transcript for `import` to find later.
PRESETS = {
    "claude": 'claude -p --tools "" --strict-mcp-config --no-session-persistence',
    "codex": "codex exec --skip-git-repo-check --ephemeral --sandbox read-only -",
}
TIMEOUT_SECONDS = 180
RETRY_SECONDS = 600
MAX_TRIES = 3
MAX_QUEUED = 100
MAX_AGE_SECONDS = 7 * 86400
MAX_TEXT_CHARS = 8000  # of the prompt, and of the answer
MAX_MEMORIES = 5  # from one job
MAX_MEMORY_CHARS = 1000

_TYPES = ("fact", "decision", "preference", "lesson", "procedure", "insight")
_JOB, _SPENT, _FAILURES = "extract:job:", "extract:spent", "extract:failures"
_SIGNAL = re.compile(
    r"(?i)\b(?:root cause|turn(?:s|ed) out|caused by|the (?:problem|issue|bug|fix|cause) (?:is|was)|decid\w+|decision"
    r"|trade-?off|work-?around|gotcha|convention|instead of|prefer|remember|from now on|that's wrong)\b"
)


class State(NamedTuple):
    queued: int
    ran_today: int
    failures: list[str]  # since the last run that worked, oldest first


def consider(store: Memories, *, turn: str, prompt: str, answer: str, compaction: bool, time: float) -> None:
    """Queue a turn that seems to have taught something. Never runs the model."""
    if not store.settings.extractor or time < clock.time() - MAX_AGE_SECONDS:
        return
    prompt, answer = (shorten(without_echo(drafts.scrub(text)), MAX_TEXT_CHARS) for text in (prompt, answer))
    if not (prompt or answer) or not (compaction or _SIGNAL.search(f"{prompt}\n{answer}")):
        return
    caller, database = store.caller, store.database
    id = suffix(f"{caller.session} {turn} {compaction}", 16)
    if len(database.under(_JOB)) < MAX_QUEUED and known.first_time(store, f"extract:{id}"):
        origin = {"cwd": caller.cwd and str(caller.cwd), "source": caller.source, "session": caller.session}
        database.put(_JOB + id, origin | {"turn": turn, "prompt": prompt, "answer": answer, "time": time})


def run_pending(store: Memories) -> None:
    """Run the jobs that are due, oldest first, until today's limit or a failure. Takes as long as the model does."""
    if not store.database.under(_JOB):
        return
    with suppress(Busy), Lock(store.home.local / "extract.lock").held(0):
        for id, job in sorted(store.database.under(_JOB).items(), key=lambda item: item[1]["time"]):
            cwd, settings = job["cwd"] and Path(job["cwd"]), store.settings
            agent = store.acting(cwd=cwd, repo="", source=job["source"], session=job["session"], agent=True, deadline=0)
            if job["time"] < clock.time() - MAX_AGE_SECONDS or agent.excluded:
                store.database.put(_JOB + id, None)
                continue
            allowed = settings.extractor and _ran_today(store) < settings.extractor_daily_limit
            if not allowed or (job.get("retry", 0) <= clock.time() and not _attempt(agent, id, job)):
                return


def state(store: Memories) -> State:
    return State(len(store.database.under(_JOB)), _ran_today(store), store.database.get(_FAILURES, []))


def command_of(extractor: str) -> str:
    name, _, model = extractor.partition(":")
    return f"ollama run {shlex.quote(model)}" if name == "ollama" and model else PRESETS.get(extractor, extractor)


def _attempt(store: Memories, id: str, job: dict[str, Any]) -> bool:
    database, tries = store.database, job.get("tries", 0) + 1
    # Counted first, so that a job which kills the worker still uses up its tries and the day's limit.
    database.put(_SPENT, (_today(), _ran_today(store) + 1))
    database.put(
        _JOB + id, job | {"tries": tries, "retry": clock.time() + RETRY_SECONDS} if tries < MAX_TRIES else None
    )
    try:
        for content, type in _validated(_ask(store, job)):
            with suppress(Refused):
                _store(store, content, type, job)
    except GitmemError as error:
        failure = f"{timestamp(clock.time())} {one_line(drafts.scrub(str(error)), 300)}"
        database.put(_FAILURES, [*database.get(_FAILURES, [])[-4:], failure])
        return False
    database.put(_JOB + id, None)
    database.put(_FAILURES, None)
    return True


def _ask(store: Memories, job: dict[str, Any]) -> str:
    turn = json.dumps({"user": job["prompt"], "agent": job["answer"]}, ensure_ascii=False, indent=1)
    # The child is a session of its own, and none of our hooks may take it for work to remember.
    markers = {name for names in MARKERS.values() for name in names}
    env = {name: value for name, value in store.caller.env.items() if name not in markers}
    env |= {"GITMEM_HOOKS_DISABLED": "1", "GITMEM_HOME": str(store.home.path)}
    question = template("extraction.md").replace("{turn}", turn)
    outcome = lifecycle.run(command_of(store.settings.extractor), question, TIMEOUT_SECONDS, store.home, env)
    if outcome.failure:
        raise GitmemError(f"The extractor failed ({one_line(outcome.failure[-200:], 200)}); check the setting.")
    return outcome.output


def _validated(answer: str) -> list[tuple[str, str]]:
    """Content and type of each sound item in the answer's JSON array. Models wrap it in prose or a code fence."""
    start = re.search(r"\[\s*[{\]]", answer)
    try:
        items = json.JSONDecoder().raw_decode(answer, start.start() if start else len(answer))[0]
    except (ValueError, RecursionError):
        raise GitmemError("The extractor's answer held no JSON array; use a model that follows the prompt.") from None
    pairs = ((item.get("content"), item.get("type", "fact")) for item in items if isinstance(item, dict))
    sound = [
        (c, t) for c, t in pairs if isinstance(c, str) and 10 <= len(c.strip()) <= MAX_MEMORY_CHARS and t in _TYPES
    ]
    if items and not sound:
        raise GitmemError("The extractor's answer held no valid memory; use a model that follows the prompt.")
    return sound[:MAX_MEMORIES]


def _store(store: Memories, content: str, type: str, job: dict[str, Any]) -> None:
    content = drafts.scrub(content)
    id = known.learned_id(content, job["session"], job["turn"])
    related = known.related(store, content)
    if any(relation == Relation.REPEATS for relation, _ in related) or known.stays_gone(store, id, job["time"]):
        return
    # A model never overturns a memory, and its idea of what the user prefers is only a belief.
    fields: dict[str, Any] = {"conflicts": [old.id for _, old in related[:3]] or None, "turn": job["turn"]}
    fields |= {"type": "belief", "believed": type} if type == "preference" else {"type": type}
    writing.change(
        store, [drafts.new(store, content, id=id, tags=["extracted"], created=moment(job["time"]), **fields)]
    )


def _ran_today(store: Memories) -> int:
    day, runs = store.database.get(_SPENT, ("", 0))
    return int(runs) if day == _today() else 0


def _today() -> str:
    return clock.strftime("%Y-%m-%d")
