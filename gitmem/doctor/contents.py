"""Checks of the stores, and of the work that waits to enter them."""

import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gitmem.capture import spool
from gitmem.doctor.findings import Finding, Status, cause_and_cure
from gitmem.git import config, program
from gitmem.index import disk, model
from gitmem.learn import extraction
from gitmem.settings import store_folder
from gitmem.store import hand_edits, journal
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir, is_memory_path
from gitmem.sync import state
from gitmem.text import age, count, one_line
from gitmem.worker import chores

_OVERDUE_SECONDS = 30  # a worker takes under a second
_MOST_FILES = 20
_OLDEST_GIT = (2, 32)
_FIX = "Run `gitmem doctor --fix`."
_KEYWORDS_ONLY = {
    "off": ("the `semantic` setting is off", ""),
    "no-extra": ("the `semantic` extra is not installed", "Reinstall gitmem with it to search by meaning too."),
    "no-model": ("the model is not downloaded", "Run `gitmem index` while online."),
}


def stores(store: Memories) -> Iterator[Finding]:
    root = store_folder(store.home, store.settings, store.caller.env)
    # Opening it would quietly make an empty one in its place.
    if store.database.get("head:personal") and not (root / ".git").exists():
        cure = "Put it back, fetch it again with `gitmem init --remote URL`, or start afresh with `gitmem init`."
        yield Finding("fail", f"The store's git repository in {root} is gone.", cure)
        return
    yield from (Finding("ok", f"{store_dir.name}: {store_dir.git.root}") for store_dir in store.versioned_dirs())
    for team in sorted(store.teams().keys() - {store_dir.name for store_dir in store.versioned_dirs()}):
        yield Finding("warn", f"The clone of team {team} is gone.", "Run `gitmem team join URL` again.")


def git(store: Memories) -> Iterator[Finding]:
    if not shutil.which("git"):
        yield Finding("fail", "The git program is not on PATH.", "Install git; sync and repacking need it.")
        return
    found = [finding for store_dir in store.versioned_dirs() for finding in _repository(store, store_dir)]
    version = tuple(map(int, re.findall(rb"\d+", program.git(store.personal.root, "version"))[:2]))
    if version < _OLDEST_GIT:
        found.append(Finding("fail", "git {}.{} is too old.".format(*version), "Install git 2.32 or later."))
    commits, oldest = journal.waiting(store.runtime)
    if commits:
        message = f"{count(commits, 'saved change')} not committed yet, the oldest from {age(oldest)}."
        found.append(Finding(_by_age(oldest), message, _FIX, partial(chores.catch_up, store)))
    if deleted := sum(map(len, hand_edits.unconfirmed_deletions(store).values())):
        cure = "Confirm with `gitmem forget --deleted`, or undo with `gitmem restore --deleted`."
        found.append(Finding("fail", f"{deleted:,} memory files were deleted by hand.", cure))
    yield from found or [Finding("ok", "Everything is committed, and `git fsck` is clean.")]


def memories(store: Memories) -> Iterator[Finding]:
    problems = store.problems()
    yield from (Finding("fail", *cause_and_cure(str(problem))) for problem in problems[:_MOST_FILES])
    if more := len(problems[_MOST_FILES:]):
        yield Finding("fail", f"{count(more, 'more file')} cannot be used.", "`gitmem status` lists them all.")
    if not problems:
        yield Finding("ok", f"{count(len(store.cards(everywhere=True)), 'memory', 'memories')}, all readable.")


def index(store: Memories) -> Iterator[Finding]:
    saved = [file.parent for file in store.home.cache.glob("index/*/*/*.segment")]
    if damaged := [folder for folder in dict.fromkeys(saved) if not disk.read_parts(folder)]:
        message = f"The index of {count(len(damaged), 'repo')} is damaged or outdated; the next search rebuilds it."
        yield Finding("warn", message, "Run `gitmem index --rebuild`.", partial(store.index, rebuild=True))
    else:
        yield Finding("ok", f"{count(len(set(saved)), 'saved index', 'saved indexes')}, with matching checksums.")


def search(store: Memories) -> Iterator[Finding]:
    current = store.settings
    if (found := model.state(current.model) if current.semantic else "off") in _KEYWORDS_ONLY:
        why, cure = _KEYWORDS_ONLY[found]
        yield Finding("warn" if cure else "ok", f"Search uses keywords only: {why}.", cure)
    elif store.model():
        yield Finding("ok", f"Search uses keywords and meaning ({current.model}).")
    else:
        cure = "Delete it from the Hugging Face cache, then run `gitmem index`."
        yield Finding("warn", f"Search uses keywords only: the model {current.model} does not load.", cure)


def captures(store: Memories) -> Iterator[Finding]:
    home, found = store.home, []
    if waiting := spool.waiting(home):
        oldest = min(_modified(home.spool / name) for name in waiting)
        message = f"{count(len(waiting), 'capture')} not stored yet, the oldest from {age(oldest)}."
        found.append(Finding(_by_age(oldest), message, _FIX, partial(chores.catch_up, store)))
    if failed := len(list(home.spool.glob("*.failed"))):
        cure = f"`gitmem doctor --fix` tries again; to give up on them, delete the .failed files in {home.spool}."
        message = f"{count(failed, 'capture')} could not be recorded; {home.log_file} says why."
        found.append(Finding("fail", message, cure, partial(_retry, store)))
    if failure := store.database.get("failure"):
        cure = "Mend its cause, then run `gitmem doctor --fix`."
        found.append(Finding("fail", f"Background work failed: {failure}", cure, partial(chores.catch_up, store)))
    yield from found or [Finding("ok", "No capture is waiting.")]


def sync(store: Memories) -> Iterator[Finding]:
    """From what the last attempt noted; the network is not touched."""
    for store_dir in store.versioned_dirs():
        known = state.load(store, store_dir.name)
        if known.failures:
            message = f"Syncing the {store_dir.name} store fails, first {age(known.failing_since)}: {known.error}"
            yield Finding("fail", message, "Mend that, or get back online, then run `gitmem sync`.")
        elif known.remote_holds_purged:
            yield Finding(
                "warn", f"The {store_dir.name} remote still holds purged text.", "Run `gitmem purge ID --remote`."
            )
        elif not config.get(config.local(store_dir.git.git_dir), "remote.origin.url"):
            yield Finding("ok", f"{store_dir.name}: no remote; `gitmem init --remote URL` adds one.")
        else:
            when = f"last synced {age(known.succeeded)}" if known.succeeded else "not synced by gitmem yet"
            yield Finding("ok", f"{store_dir.name}: {when}.")


def extractor(store: Memories) -> Iterator[Finding]:
    current, queue = store.settings, extraction.state(store)
    if not current.extractor:
        yield Finding("ok", "Off.")
        return
    message = f"{count(queue.queued, 'job')} queued; {queue.ran_today} of {current.extractor_daily_limit} run today."
    if queue.failures:
        cure = f"Make `{extraction.command_of(current.extractor)}` work in a terminal, or unset `extractor`."
        yield Finding("fail", f"{message} The last failure: {queue.failures[-1]}", cure)
    else:
        yield Finding("ok", message)


def _repository(store: Memories, store_dir: StoreDir) -> Iterator[Finding]:
    where, checked = f"git -C {shlex.quote(str(store_dir.root))}", program.run(store_dir.root, "fsck", "--no-dangling")
    if checked.returncode:
        said = one_line((checked.stderr + checked.stdout).decode(errors="replace"), 300)
        cure = "Run `gitmem export > backup.jsonl`, move the folder away, then `gitmem init` and `gitmem import` it."
        yield Finding("fail", f"The history in {store_dir.root} is damaged: {said}", cure)
    elif error := _cannot_link(store_dir):
        cure = "Correct its permissions; if its disk has no hard links, move it and run `gitmem init --store DIR`."
        yield Finding("fail", f"A commit cannot take git's locks in {store_dir.root}: {error}.", cure)
    elif reason := _lasting_business(store_dir):
        yield Finding(
            "fail", f"Nothing is committed in {store_dir.root} while {reason}.", _way_out(store_dir, reason, where)
        )
    else:
        held = {problem.path for problem in store.problems()}
        edits = [key for key in store_dir.git.differences() if is_memory_path(key) and store_dir.root / key not in held]
        if edits and not journal.waiting(store.runtime)[0]:
            message = f"{count(len(edits), 'edit')} made by hand will be committed by the next command."
            yield Finding("warn", message, _FIX, partial(chores.catch_up, store))


def _cannot_link(store_dir: StoreDir) -> str | None:
    try:
        with tempfile.TemporaryDirectory(dir=store_dir.git.git_dir) as folder:
            Path(folder, "file").touch()
            os.link(Path(folder, "file"), Path(folder, "link"))
    except OSError as error:
        return error.strerror
    return None


def _lasting_business(store_dir: StoreDir) -> str | None:
    deadline = time.monotonic() + 2
    while (reason := store_dir.git.busy()) and time.monotonic() < deadline:
        time.sleep(0.1)
    return reason


def _way_out(store_dir: StoreDir, reason: str, git: str) -> str:
    """Never done for the user: a lock may belong to a `git commit` whose editor is still open."""
    if reason.endswith(".lock"):
        name = reason.split()[-1]
        lock = next(store_dir.git.git_dir.rglob(name), name)
        return f"If no git command is running there, run `rm {shlex.quote(str(lock))}`."
    if reason.endswith("in progress"):
        return f"Finish it, or run `{git} {reason.split()[2]} --abort`."
    return f"Run `{git} switch main`." if "branch" in reason else "Wait for it to end."


def _by_age(since: float) -> Status:
    return "fail" if time.time() - since > _OVERDUE_SECONDS else "warn"


def _modified(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:  # The worker has just recorded it.
        return time.time()


def _retry(store: Memories) -> None:
    for path in store.home.spool.glob("*.failed"):
        path.replace(path.with_suffix(".json"))
    chores.catch_up(store)
