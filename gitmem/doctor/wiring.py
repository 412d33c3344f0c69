"""Each host's config, and whether the host really calls gitmem."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from gitmem.api import GitmemError, Store
from gitmem.api.hosts import Status, Target
from gitmem.doctor.findings import Finding
from gitmem.doctor.trial import Trial
from gitmem.text import age, count
from gitmem.worker import control

_SILENCE_SECONDS = 3600


def last_capture(store: Store) -> Iterator[Finding]:
    if last := store.sessions.last_capture():
        yield Finding("ok", f"{age(last.time)} from {last.host}, session {last.session}.")
    else:
        yield Finding("skip", "Nothing has been captured yet.")


def hosts_with_trial(store: Store) -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="gitmem-", ignore_cleanup_errors=True) as folder:
        trial = Trial(Path(folder), store)
        try:
            yield from hosts(store, trial)
        finally:
            control.stop(trial.home)
    if trial.late:
        message = f"{count(trial.late, 'hook')} answered too late; captures are kept then, but nothing is recalled."
        yield Finding("warn", message, "Run this again when the machine is less busy.")


def hosts(store: Store, trial: Trial | None = None) -> Iterator[Finding]:
    connected = store.hosts.connected()
    others = [Target(host.name) for host in store.hosts.known() if store.hosts.state(host) == "found"]
    if not connected and not others:
        yield Finding("warn", "No agent host was found.", "Install one, then run `gitmem install`.")
    for target in connected + others:
        found = store.hosts.status(target, store.project_root)
        if target in connected or found.probes or not found.drift:  # It may have been wired by hand.
            yield from list(_faults(store, found, trial)) or [_proof(store, found)]
        else:  # Someone who has wired one host may not want the others.
            yield Finding("skip" if connected else "warn", f"{target} is here, but not wired.", f"Run `{found.cure}`.")


def _faults(store: Store, found: Status, trial: Trial | None) -> Iterator[Finding]:
    target = found.target
    if found.drift:
        fix = _reinstallation(store, target) if found.installed else None
        message = f"{target}: {' '.join(found.drift)}"
        yield Finding("fail" if found.installed or found.plugin else "warn", message, f"Run `{found.cure}`.", fix)
    if found.disabled:
        yield Finding("fail", f"{target}: {found.disabled}", "Remove that setting, then start a new session.")
    if found.approved is False:
        yield Finding("fail", f"{target}: the hooks are not approved, so they do not run.", found.approval)
    # A project's changed command may have come with a `git pull`, so it is not run.
    if trial and found.probes and not (found.drift and target.project):
        if trouble := trial.trouble_with(found.host, found.probes):
            cure = f"Reinstall gitmem if that is broken, then run `{found.cure}`."
            yield Finding("fail", f"{target}: {trouble}.", cure)


def _reinstallation(store: Store, target: Target) -> Callable[[], object] | None:
    """None if `install` would refuse, as when a file has to be repaired by hand first."""
    install = partial(store.hosts.install, [target.host], target.project)
    try:
        install(dry_run=True)
    except GitmemError:
        return None
    return install


def _proof(store: Store, found: Status) -> Finding:
    """A host may ignore a faultless config, so only an event of its own shows that it works."""
    host = found.host
    wired = f"{found.target}: {'has the plugin' if found.plugin and not found.installed else 'wired'}"
    if not host.hooks:
        return Finding("ok", f"{wired} for MCP; it has no hooks.")
    heard, written = store.sessions.deliveries().get(host.name), store.hosts.hooks_written(found.target)
    if not heard or heard.time < written:
        when = f"since its hooks were written, {age(written)}" if heard else "yet"
        cure = f"{found.approval} Start a new session in {host.title}, ask it anything, then run this again."
        return Finding("warn", f"{wired}, but it has not delivered an event {when}.", cure.lstrip())
    used = 0 if found.target.project else store.hosts.last_used(host)
    if used > heard.time + _SILENCE_SECONDS:
        cure = "Unless that was in an excluded project, check that it trusts the hooks, and that no sandbox stops them."
        return Finding("warn", f"{wired} and was used {age(used)}, but was last heard from {age(heard.time)}.", cure)
    return Finding("ok", f"{wired}, and works; its last event came {age(heard.time)}.")
