"""Checks that need no open store, since what they look at may be why none opens."""

import os
import shlex
import shutil
import sqlite3
import stat
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from gitmem import entry, settings
from gitmem.doctor.findings import Finding, cause_and_cure
from gitmem.errors import Busy
from gitmem.home import Home
from gitmem.locks import Lock
from gitmem.text import one_line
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


def database(home: Home) -> Iterator[Finding]:
    path = home.local / "state.db"
    try:
        with closing(sqlite3.connect(path, timeout=PATIENCE_SECONDS)) as connection:
            verdict = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    except sqlite3.OperationalError as error:
        yield Finding(
            "fail", f"{path} cannot be used: {error}.", "Check its permissions, and run `gitmem worker stop`."
        )
        return
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict == "ok":
        yield Finding("ok", f"{path} is sound.")
    else:
        cure = (
            "Run `gitmem doctor --fix` to set it aside. Memories stay; episodes and full prompts go, "
            "and `team join` and `init --remote` have to be run again."
        )
        yield Finding("fail", f"{path} is damaged ({one_line(verdict)}).", cure, partial(_set_aside, home, path))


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


def worker(home: Home, env: Mapping[str, str]) -> Iterator[Finding]:
    if not (pid := control.pid(home)):
        yield Finding("ok", "Not running; one starts when it is needed, unless the `worker` setting is off.")
    elif _answers(env) or not control.pid(home):
        yield Finding("ok", f"Running, pid {pid}.")
    else:
        message = f"The worker, pid {pid}, does not answer."
        yield Finding("fail", message, "Run `gitmem worker stop`.", partial(control.stop, home))


def _answers(env: Mapping[str, str]) -> bool:
    call = entry.Call(["--version"], b"")
    call.env = {**env, "GITMEM_WORKER": "1"}
    try:
        return control.send_when_up(call, PATIENCE_SECONDS) and call.result(2 * PATIENCE_SECONDS) is not None
    finally:
        if call.connection:
            call.connection.close()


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
        return Finding("fail", f"{folder} is read-only.", "Mount its disk for writing, or point GITMEM_HOME elsewhere.")
    return None


def _set_aside(home: Home, path: Path) -> None:
    control.stop(home)
    for ending in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").replace(path.with_name(f"state-damaged-{time.strftime('%Y%m%d')}.db{ending}"))
