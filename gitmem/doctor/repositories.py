"""Checks of the git repositories that hold the stores, and of their remotes. None touches the network."""

import os
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from gitmem.api import Store
from gitmem.doctor.contents import backlog
from gitmem.doctor.findings import Finding
from gitmem.text import age, count, one_line

_OLDEST_GIT = (2, 32)
_BUSY_SECONDS = 2


def stores(store: Store) -> Iterator[Finding]:
    if root := store.health.lost_store():
        cure = "Put it back, fetch it again with `gitmem init --remote URL`, or start afresh with `gitmem init`."
        yield Finding("fail", f"The store's git repository in {root} is gone.", cure)
    elif not shutil.which("git"):
        yield Finding("fail", "The git program is not on PATH.", "Install git 2.32 or later.", check="git")
    else:
        yield from (Finding("ok", f"{name}: {root}") for name, root in store.health.stores().items())


def git(store: Store) -> Iterator[Finding]:
    found = [finding for name, root in store.health.stores().items() for finding in _repository(store, name, root)]
    if (version := store.health.git_version()) < _OLDEST_GIT:
        found.append(Finding("fail", "git {}.{} is too old.".format(*version), "Install git 2.32 or later."))
    yield from found or [Finding("ok", "`git fsck` is clean.")]


def commits(store: Store) -> Iterator[Finding]:
    if (waiting := store.waiting()).writes:
        cause = f" ({waiting.cause})" if waiting.cause else ""
        yield backlog(store, f"{count(waiting.writes, 'saved change')} not committed yet{cause}", waiting.since)
    if deleted := store.files.deleted():
        cure = "Confirm with `gitmem forget --deleted`, or undo with `gitmem restore --deleted`."
        yield Finding("fail", f"{deleted:,} memory files were deleted by hand.", cure)


def sync(store: Store) -> Iterator[Finding]:
    for known in store.sync.status():
        name = known.store
        if known.failures:
            message = f"{name}: syncing has failed {count(known.failures, 'time')} in a row: {known.error}"
            yield Finding("fail", message, "Mend that, or get back online, then run `gitmem sync`.")
        elif not known.remote:
            yield Finding("ok", f"{name}: no remote; `gitmem init --remote URL` adds one.")
        elif known.pull_request:
            yield Finding("warn", f"{name}: {known.pull_request}", "Once it is merged, run `gitmem sync`.")
        elif known.unsent and not known.automatic:
            why = "this remote is not synced by itself" if store.settings.auto_sync else "`autoSync` is off"
            yield Finding("warn", f"{name}: {count(known.unsent, 'change')} not sent, and {why}.", "Run `gitmem sync`.")
        else:
            when = f"last synced {age(known.synced)}" if known.synced else "not synced by gitmem yet"
            yield Finding("ok", f"{name}: {when}.")


def teams(store: Store) -> Iterator[Finding]:
    for team in store.teams.missing(everywhere=True):
        message = f"This machine lacks the team {team.name}, which has the shared memories of {team.repo}."
        yield Finding("warn", message, f"Run `{team.command}`.")
    for name in store.health.half_joined_teams():
        cure = "Run `gitmem team join URL` again in each project that uses it."
        yield Finding("warn", f"The team {name} has lost its clone or its projects, so no agent gets it.", cure)


def _repository(store: Store, name: str, root: Path) -> Iterator[Finding]:
    deadline = time.monotonic() + _BUSY_SECONDS
    while (reason := store.health.git_busy(name)) and time.monotonic() < deadline:
        time.sleep(0.1)
    if damage := store.health.damage(name):
        cure = "Run `gitmem export > backup.jsonl`, move the folder away, then `gitmem init` and `gitmem import` it."
        yield Finding("fail", f"The history in {root} is damaged: {one_line(damage, 300)}", cure)
    elif error := _cannot_link(root / ".git"):
        cure = "Correct its permissions; if its disk has no hard links, move it and run `gitmem init --store DIR`."
        yield Finding("fail", f"A commit cannot take git's locks in {root}: {error}.", cure)
    elif reason:
        yield Finding("fail", f"Nothing is committed in {root} while {reason}.", _way_out(root, reason))


def _way_out(root: Path, reason: str) -> str:
    """Never done for the user: a lock may belong to a `git commit` whose editor is still open."""
    command = f"git -C {shlex.quote(str(root))}"
    if reason.endswith(".lock"):
        name = reason.split()[-1]
        lock = next((root / ".git").rglob(name), name)
        return f"If no git command is running there, run `rm {shlex.quote(str(lock))}`."
    if reason.endswith("in progress"):
        return f"Finish it, or run `{command} {reason.split()[2]} --abort`."
    return f"Run `{command} switch main`." if "branch" in reason else "Wait for it to end."


def _cannot_link(git_dir: Path) -> str | None:
    try:
        with tempfile.TemporaryDirectory(dir=git_dir) as folder:
            Path(folder, "file").touch()
            os.link(Path(folder, "file"), Path(folder, "link"))
    except OSError as error:
        return error.strerror
    return None
