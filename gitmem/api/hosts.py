"""Wiring agent hosts, and how each of them stands."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.home import expand
from gitmem.hosts.base import Env
from gitmem.install import NAMES, Plan, Probe, Status, Target, checks, host_named, is_present
from gitmem.install.changes import Change

__all__ = ["NAMES", "Change", "Hosts", "KnownHost", "Probe", "Status", "Target"]


class KnownHost(NamedTuple):
    name: str
    title: str
    version: str  # the release that was run; empty if the adapter only follows the host's documentation
    events: list[str]  # none if it has only MCP
    state: str  # wired, plugin, found or not found


class Hosts:
    """It needs no store, so a dry run or an uninstall creates no home."""

    def __init__(self, env: Env) -> None:
        self._env = env

    def known(self) -> list[KnownHost]:
        """Every host that gitmem can be wired into."""
        wired = {target.host for target in checks.wired(self._env)}
        known = []
        for host in map(host_named, NAMES):
            state = "found" if is_present(host, self._env) else "not found"
            state = "plugin" if checks.has_plugin(Target(host.name), self._env) else state
            state = "wired" if host.name in wired else state
            known.append(KnownHost(host.name, host.title, host.version, list(host.hooks), state))
        return known

    def connected(self) -> list[Target]:
        """What `install` has wired, and the hosts that have the plugin."""
        return [*checks.wired(self._env), *(Target(host.name) for host in self.known() if host.state == "plugin")]

    def status(self, target: Target, folder: Path | None = None) -> Status:
        """`folder` is the project whose settings count too, and which the probes' payloads name."""
        return checks.status(target, self._env, str(folder or ""))

    def last_used(self, name: str) -> float:
        """When the host last wrote a transcript; 0 if never."""
        files = host_named(name).transcripts(Path(expand("~", self._env)), self._env)
        return max((file.stat().st_mtime for file in files), default=0)

    def install(self, names: Sequence[str], project: Path | None = None, *, dry_run: bool = False) -> list[Change]:
        plan = Plan(self._env)
        for name in names:
            if project and not host_named(name).hooks:
                raise GitmemError(f"{name} has no project config; leave out --project.")
            plan.install(Target(host_named(name).name, project))
        if not dry_run:
            plan.apply()
        return plan.changes

    def uninstall(
        self, names: Sequence[str] = (), project: Path | None = None, *, dry_run: bool = False
    ) -> list[Change]:
        """With no names, from every host. With no project, from the user's config and every project's."""
        plan, names = Plan(self._env), [host_named(name).name for name in names or NAMES]
        recorded = [each for each in plan.wired() if each.host in names and project in (None, each.project)]
        for target in dict.fromkeys([*recorded, *(Target(name, project) for name in names)]):
            plan.uninstall(target)
        if not dry_run:
            plan.apply()
        return plan.changes
