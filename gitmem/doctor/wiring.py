"""Each host's config, and whether the commands in it really work."""

import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gitmem import hosts
from gitmem.capture import spool
from gitmem.doctor.findings import Finding
from gitmem.errors import GitmemError
from gitmem.home import Home, expand
from gitmem.hosts.base import Env
from gitmem.install import NAMES, Plan, Probe, Status, Target, host_named, is_present, status, wired, wired_since
from gitmem.state.database import Database
from gitmem.store.memories import Memories
from gitmem.text import age, count, one_line
from gitmem.worker import control

_PROBE_SECONDS = 10
_SILENCE_SECONDS = 3600
_LATE = "no answer within a second"  # Logged on a busy machine, by a hook that works.


def hosts_on_machine(env: Env) -> Iterator[Finding]:
    installed = wired(env)
    names = {target.host for target in installed}
    others = [Target(name) for name in NAMES if name not in names and is_present(host_named(name), env)]
    if not installed and not others:
        yield Finding("warn", "No agent host was found.", "Run `gitmem install HOST`.")
    with _scratch(env) as scratch:
        for target in [*installed, *others]:
            found = status(target, env, scratch.folder)
            if target in installed or found.probes or not found.drift:  # It may have been wired by hand.
                yield from _host(found, env, scratch, ours=target in installed)
            else:
                yield Finding("warn", f"{target.host} is here, but not wired.", f"Run `{found.cure}`.")
    if scratch.late:
        message = f"{count(scratch.late, 'hook')} gave {_LATE}; captures are kept then, but nothing is recalled."
        yield Finding("warn", message, "Run this again when the machine is less busy.")


def last_capture(store: Memories) -> Iterator[Finding]:
    env, last = store.caller.env, store.database.get("last-capture")
    if last:
        yield Finding("ok", f"{age(last['time'])} from {last['host']}, session {last['session']}.")
    else:
        cure = "Start a new session in a wired host, then run this again."
        yield Finding("warn", "Nothing has been captured yet.", cure)
    # Any use of a host since then has left an episode.
    since = max(wired_since(env), time.time() - store.settings.episode_days * 86400)
    for name in dict.fromkeys(target.host for target in wired(env) if target.project is None):
        files = host_named(name).transcripts(Path(expand("~", env)), env)
        used = max((file.stat().st_mtime for file in files), default=0)
        heard = store.database.run("SELECT max(time) FROM episodes WHERE host = ?", name)[0][0]
        if used > (heard or since) + _SILENCE_SECONDS:
            silence = f"last heard from {age(heard)}" if heard else "nothing was heard from it"
            cure = f"Unless that was in an excluded project, check that {name} has its hooks enabled and trusted."
            yield Finding("warn", f"{name} was used {age(used)}, but {silence}.", cure)


class _Scratch:
    """A home and a project that the installed commands can write to."""

    def __init__(self, folder: str, env: Env) -> None:
        self.folder = folder
        self.late = 0  # hooks that gave up on their answer
        inherited = {hosts.get(name).project_variable for name in hosts.NAMES}
        kept = {name: value for name, value in env.items() if name not in inherited and not name.startswith("GITMEM_")}
        ours = {"GITMEM_HOME": f"{folder}/home", "GITMEM_SEMANTIC": "0", "GITMEM_WORKER_IDLE_SECONDS": "10"}
        self._env = kept | ours | {"GITMEM_WORKER": env.get("GITMEM_WORKER", "")}
        self.home = Home.of(self._env)
        self.home.create()

    def trouble_with(self, probes: list[Probe]) -> str:
        before = self._captures()
        for probe in probes:
            if trouble := self._run(probe):
                return f"its {probe.event} hook, `{probe.command}`, {trouble}"
        return "its hooks ran, but captured nothing" if probes and self._captures() <= before else ""

    def _run(self, probe: Probe) -> str:
        try:
            done = subprocess.run(
                probe.command,
                shell=True,
                input=probe.payload.encode(),
                capture_output=True,
                cwd=self.folder,
                env=self._env,
                timeout=_PROBE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return f"did not finish in {_PROBE_SECONDS} seconds"
        if done.returncode:
            return f"exited with {done.returncode} ({one_line(done.stderr.decode(errors='replace')[-300:], 300)})"
        if self.home.log_file.exists():  # A hook exits with 0 whatever happens.
            logged = self.home.log_file.read_text(errors="replace").splitlines()
            self.home.log_file.unlink()
            self.late += any(_LATE in line for line in logged)
            if errors := [line for line in logged if line and _LATE not in line]:
                return f"failed ({one_line(errors[-1], 300)})"
        return ""

    def _captures(self) -> set[str]:
        waiting = spool.waiting(self.home)
        with closing(Database(self.home.local / "state.db")) as database:
            return {*waiting, *(name for (name,) in database.run("SELECT id FROM handled"))}


@contextmanager
def _scratch(env: Env) -> Iterator[_Scratch]:
    with tempfile.TemporaryDirectory(prefix="gitmem-", ignore_cleanup_errors=True) as folder:
        scratch = _Scratch(folder, env)
        try:
            yield scratch
        finally:
            control.stop(scratch.home)


def _host(found: Status, env: Env, scratch: _Scratch, *, ours: bool) -> Iterator[Finding]:
    target = found.target
    if found.drift:
        fix = _reinstallation(target, env) if ours else None
        yield Finding("fail" if ours else "warn", f"{target}: {' '.join(found.drift)}", f"Run `{found.cure}`.", fix)
    if found.approved is False:
        yield Finding("fail", f"{target}: the hooks are not approved, so they do not run.", found.approval)
    if found.drift and target.project:
        return  # The changed command may have come with a `git pull`, so it is not run.
    if trouble := scratch.trouble_with(found.probes):
        yield Finding("fail", f"{target}: {trouble}.", f"Reinstall gitmem if that is broken, then run `{found.cure}`.")
    elif not found.drift and found.approved is not False:
        ran = f", and {count(len(found.probes), 'hook')} ran" if found.probes else ""
        yield Finding("ok", f"{target}: wired{ran}.")


def _reinstallation(target: Target, env: Env) -> Callable[[], None] | None:
    """None if a file has to be repaired by hand first."""
    plan = Plan(env)
    try:
        plan.install(target)
    except GitmemError:
        return None
    return plan.apply
