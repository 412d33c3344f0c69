"""Wiring agent hosts, and how each of them stands."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from gitmem import hosts
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.hosts import ALL_NAMES
from gitmem.hosts.base import Env, Host
from gitmem.install.changes import Change
from gitmem.install.checks import Probe, Status
from gitmem.install.host_settings import has_plugin
from gitmem.install.manifest import Manifest
from gitmem.install.plan import Plan
from gitmem.install.targets import Target

__all__ = ["ALL_NAMES", "Change", "Host", "Hosts", "Probe", "Status", "Target"]


class Hosts:
    """It needs no store, so a dry run or an uninstall creates no home."""

    def __init__(self, env: Env) -> None:
        self._env = env

    def known(self) -> list[Host]:
        """Every host that gitmem can be wired into."""
        return [hosts.get(name) for name in ALL_NAMES]

    def state(self, host: Host) -> str:
        """One of: wired, plugin, found, not found."""
        site = host.site(self._env)
        if any(target.host == host.name for target in self._installed()):
            return "wired"
        if has_plugin(host, site):
            return "plugin"
        on_path = any(shutil.which(name, path=self._env.get("PATH", "")) for name in host.programs)
        # A folder that we made proves nothing: VS Code's hooks go into Copilot's.
        has_folder = site.config.is_dir() and not Manifest(Home.of(self._env)).made(site.config.resolve())
        return "found" if on_path or has_folder else "not found"

    def connected(self) -> list[Target]:
        """What `install` has wired, and the hosts that have the plugin."""
        plugins = [Target(host.name) for host in self.known() if has_plugin(host, host.site(self._env))]
        return list(dict.fromkeys(self._installed() + plugins))

    def status(self, target: Target, folder: Path | None = None) -> Status:
        """`folder` is a project whose settings count too."""
        return Status(target, self._env, folder, installed=target in self._installed())

    def hooks_written(self, target: Target) -> float:
        """When `install` last changed its hooks; 0 if never. An earlier event says nothing about these."""
        return Manifest(Home.of(self._env)).hooks_written(target)

    def last_used(self, host: Host) -> float:
        """When the host last wrote a transcript; 0 if never."""
        files = host.transcripts(host.site(self._env).home, self._env)
        return max((file.stat().st_mtime for file in files), default=0)

    def install(self, names: Sequence[str], project: Path | None = None, *, dry_run: bool = False) -> list[Change]:
        plan = Plan(self._env)
        for host in map(hosts.get, names):
            if project and not host.hooks:
                raise GitmemError(f"{host.name} has no project config; leave out --project.")
            plan.install(Target(host.name, project))
        if not dry_run:
            plan.apply()
        return plan.changes

    def uninstall(
        self, names: Sequence[str] = (), project: Path | None = None, *, dry_run: bool = False
    ) -> list[Change]:
        """With no names, from every host. With no project, from the user's config and every project's."""
        plan, names = Plan(self._env), [hosts.get(name).name for name in names or ALL_NAMES]
        recorded = [each for each in plan.wired() if each.host in names and project in (None, each.project)]
        for target in dict.fromkeys([*recorded, *(Target(name, project) for name in names)]):
            plan.uninstall(target)
        if not dry_run:
            plan.apply()
        return plan.changes

    def _installed(self) -> list[Target]:
        """Less projects that no longer exist."""
        targets = Manifest(Home.of(self._env)).targets()
        return [target for target in targets if target.project is None or target.project.is_dir()]
