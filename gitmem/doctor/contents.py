"""Checks of the memories, of what finds them, and of the work that waits to become one."""

import time
from collections.abc import Iterator
from functools import partial

from gitmem.api import Store
from gitmem.doctor.findings import Finding, cause_and_cure
from gitmem.text import age, count
from gitmem.worker.chores import Chores

_OVERDUE_SECONDS = 30  # a worker takes under a second
_MOST_FILES = 20
_KEYWORDS_ONLY = {
    "off": ("the `semantic` setting is off", ""),
    "no-extra": (
        "ONNX Runtime is not installed",
        "Reinstall gitmem with the `semantic` extra, on Python 3.14 or older (3.13 on an Intel Mac). "
        "To do without, run `gitmem config set semantic false`.",
    ),
    "no-model": ("the model is not downloaded", "Run `gitmem index` while online."),
    "damaged": ("the model does not load", "Delete it from the Hugging Face cache, then run `gitmem index`."),
}


def database(store: Store, *, verify: bool = False) -> Iterator[Finding]:
    if verify:
        store.health.verify_database()
    if kept := store.health.damaged_databases():
        message = "state.db was damaged and has been rebuilt. Memories are unharmed; some full prompts may be lost."
        yield Finding("warn", message, f"Delete {kept[0].parent / 'state.db.damaged-*'} to end this warning.")
    else:
        yield Finding("ok", "state.db is sound.")


def project(store: Store) -> Iterator[Finding]:
    if store.excluded:
        cure = "If you did not mean that, take it out of the `excludedProjects` setting."
        yield Finding("warn", "This project is excluded, so nothing is captured or recalled here.", cure)
    else:
        yield Finding("ok", f"This folder's memories are kept under {store.repo}.")
    if marker := store.caller.agent_marker:
        cure = f"If you are a person, unset {marker} in this terminal."
        yield Finding("skip", f"Other projects are not checked: {marker} marks this shell as an agent's.", cure)


def memories(store: Store) -> Iterator[Finding]:
    problems = store.problems()
    yield from (Finding("fail", *cause_and_cure(str(problem))) for problem in problems[:_MOST_FILES])
    if more := len(problems[_MOST_FILES:]):
        yield Finding("fail", f"{count(more, 'more file')} cannot be used.", "`gitmem status` lists them all.")
    if not problems:
        yield Finding("ok", f"{count(store.health.total(), 'memory', 'memories')}, all readable.")


def index(store: Store) -> Iterator[Finding]:
    if damaged := store.indexing.state().damaged:
        message = f"The index of {count(damaged, 'repo')} is damaged or outdated; the next search rebuilds it."
        yield Finding("warn", message, "Run `gitmem index --rebuild`.", partial(store.index, rebuild=True))
    else:
        yield Finding("ok", "No saved index is damaged.")


def search(store: Store) -> Iterator[Finding]:
    if (state := store.indexing.model_state(load=True)) in _KEYWORDS_ONLY:
        why, cure = _KEYWORDS_ONLY[state]
        yield Finding("warn" if cure else "ok", f"Search uses keywords only: {why}.", cure)
    else:
        yield Finding("ok", f"Search uses keywords and meaning ({store.settings.model}).")


def captures(store: Store) -> Iterator[Finding]:
    home, found = store.home, []
    if waiting := store.sessions.waiting():
        found.append(backlog(store, f"{count(waiting, 'capture')} not stored yet", store.sessions.waiting_since()))
    if failed := len(list(home.spool.glob("*.failed"))):
        cure = f"`gitmem doctor --fix` tries again; to give up on them, delete the .failed files in {home.spool}."
        message = f"{count(failed, 'capture')} could not be recorded; {home.log_file} says why."
        found.append(Finding("fail", message, cure, partial(_retry, store)))
    if failure := store.health.failure():
        cure = "Mend its cause, then run `gitmem doctor --fix`."
        found.append(Finding("fail", f"Background work failed: {failure}", cure, partial(catch_up, store)))
    yield from found or [Finding("ok", "No capture is waiting.")]


def extractor(store: Store) -> Iterator[Finding]:
    current, queue = store.settings, store.learning.state()
    message = (
        f"{count(queue.queued, 'session')} queued; {queue.ran_today} of {current.extractor_daily_limit} run today."
    )
    if not current.extractor:
        yield Finding("ok", "Off.")
    elif queue.failures:
        cure = f"Make `{store.learning.command(current.extractor)}` work in a terminal, or unset `extractor`."
        yield Finding("fail", f"{message} The last failure: {queue.failures[-1]}", cure)
    else:
        yield Finding("ok", message)


def backlog(store: Store, what: str, since: float) -> Finding:
    """Work that waits is no trouble until it is overdue."""
    message, fix = f"{what}, the oldest from {age(since)}.", partial(catch_up, store)
    if time.time() - since > _OVERDUE_SECONDS:
        return Finding("fail", message, "Run `gitmem doctor --fix`.", fix)
    return Finding("ok", message, fix=fix)


def catch_up(store: Store) -> None:
    chores = Chores.alone(store.caller.env, store.caller.cwd)
    chores.catch_up()
    chores.finish()


def _retry(store: Store) -> None:
    for path in store.home.spool.glob("*.failed"):
        path.replace(path.with_suffix(".json"))
    catch_up(store)
