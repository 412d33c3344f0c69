"""Each host's config, and whether the commands in it really work."""

import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from gitmem import hosts
from gitmem.doctor.findings import Finding
from gitmem.home import Home, expand
from gitmem.install import NAMES, Plan, Probe, Status, Target, host_named, is_present, status, wired
from gitmem.session import spool
from gitmem.store import Store
from gitmem.store.database import Database
from gitmem.text import age, count, one_line
from gitmem.worker import control

Env = Mapping[str, str]
_PROBE_SECONDS = 10
_SILENCE_SECONDS = 3600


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


def last_capture(store: Store) -> Iterator[Finding]:
    env, last = store.caller.env, store.database.get("last-capture")
    if not last:
        cure = "Start a new session in a wired host, then run this again."
        yield Finding("warn", "Nothing has been captured yet.", cure)
        return
    yield Finding("ok", f"{age(last['time'])} from {last['host']}, session {last['session']}.")
    for name in dict.fromkeys(target.host for target in wired(env) if target.project is None):
        files = host_named(name).transcripts(Path(expand("~", env)), env)
        used = max((file.stat().st_mtime for file in files), default=0)
        heard = store.database.run("SELECT max(time) FROM episodes WHERE host = ?", name)[0][0]
        if heard and used > heard + _SILENCE_SECONDS:
            cure = f"Unless that was in an excluded project, check that {name} has its hooks enabled and trusted."
            yield Finding("warn", f"{name} was used {age(used)}, but last heard from {age(heard)}.", cure)


class _Scratch:
    """A home and a project that the installed commands can write to."""

    def __init__(self, folder: str, env: Env) -> None:
        self.folder = folder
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
            logged = self.home.log_file.read_text(errors="replace").strip()
            self.home.log_file.unlink()
            return f"failed ({one_line(logged.splitlines()[-1], 300)})"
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
    target, cure = found.target, f"Run `{found.cure}`."
    if found.drift:
        fix = partial(_install, target, env) if ours else None
        yield Finding("fail" if ours else "warn", f"{target}: {' '.join(found.drift)}", cure, fix)
    if found.approved is False:
        yield Finding("fail", f"{target}: the hooks are not approved, so they do not run.", found.approval)
    if found.drift and target.project:
        return  # The changed command may have come with a `git pull`, so it is not run.
    if trouble := scratch.trouble_with(found.probes):
        yield Finding("fail", f"{target}: {trouble}.", f"Reinstall gitmem if that is broken, then run `{found.cure}`.")
    elif not found.drift and found.approved is not False:
        ran = f", and {count(len(found.probes), 'hook')} ran" if found.probes else ""
        yield Finding("ok", f"{target}: wired{ran}.")


def _install(target: Target, env: Env) -> None:
    plan = Plan(env)
    plan.install(target)
    plan.apply()
