"""Checks that need no open store, since what they look at may be why none opens."""

import os
import shlex
import shutil
import stat
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from gitmem import settings
from gitmem.doctor.findings import Finding, cause_and_cure
from gitmem.errors import Busy
from gitmem.home import Home
from gitmem.locks import Lock
from gitmem.worker import control

PATIENCE_SECONDS = 5
_LEAST_FREE_BYTES = 20 << 20


def config(home: Home, env: Mapping[str, str]) -> Iterator[Finding]:
    current = settings.load(home, env)
    if current.problem:
        yield Finding("fail", *cause_and_cure(current.problem))
    else:
        yield Finding("ok", f"{home.config} is valid." if home.config.exists() else "Default settings.")
    if current.hooks_disabled:
        cure = "Unset GITMEM_HOOKS_DISABLED, or run `gitmem config set hooksDisabled false`."
        yield Finding("warn", "Host hooks are switched off, so nothing is captured or recalled.", cure)


def permissions(home: Home) -> Iterator[Finding]:
    home.create()
    folders = (home.path, home.local, home.spool, home.cache, home.teams, home.path / "store")
    found = [finding for folder in folders if folder.is_dir() if (finding := _access(folder, folder == home.path))]
    if (free := shutil.disk_usage(home.path).free) < _LEAST_FREE_BYTES:
        found.append(Finding("fail", f"The disk of {home.path} has {free >> 20} MB left.", "Free some space."))
    yield from found or [Finding("ok", f"{home.path} is yours alone, and can be written.")]


def lock(home: Home) -> Iterator[Finding]:
    """The system frees it when its holder dies, so only a living process can leave it stuck."""
    try:
        with Lock(path := home.local / "store.lock").held(PATIENCE_SECONDS):
            pass
    except Busy:
        cure = f"Let a running import or sync finish; else run `gitmem worker stop`, or end what `lsof {path}` names."
        yield Finding("fail", f"Another process has held the store's lock for over {PATIENCE_SECONDS} seconds.", cure)
    else:
        yield Finding("ok", "The store's lock is free.")


def worker(home: Home) -> Iterator[Finding]:
    if not (pid := control.pid(home)):
        yield Finding("ok", "Not running; one starts when it is needed, unless the `worker` setting is off.")
    elif control.answers(home, PATIENCE_SECONDS) or not control.pid(home):
        yield Finding("ok", f"Running, pid {pid}.")
    else:
        message = f"The worker, pid {pid}, does not answer."
        yield Finding("fail", message, "Run `gitmem worker stop`.", partial(control.stop, home))


def _access(folder: Path, private: bool) -> Finding | None:
    facts, quoted = folder.stat(), shlex.quote(str(folder))
    mode, chmod = stat.S_IMODE(facts.st_mode), partial(folder.chmod, 0o700)
    if sys.platform != "win32":
        if facts.st_uid != os.getuid():
            return Finding("fail", f"{folder} belongs to another user.", f'Run `sudo chown -R "$USER" {quoted}`.')
        if mode & 0o700 != 0o700 or (private and mode & 0o077):
            harm = "gitmem cannot write there" if mode & 0o700 != 0o700 else "others may read your memories"
            return Finding("fail", f"{folder} has mode {mode:o}, so {harm}.", f"Run `chmod 700 {quoted}`.", chmod)
    if not os.access(folder, os.W_OK):
        cure = "In an agent's sandbox, allow writes to it; else mount its disk for writing, or change GITMEM_HOME."
        return Finding("fail", f"{folder} is read-only.", cure)
    return None
