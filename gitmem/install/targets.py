"""The hosts that can be wired on this machine, and the entries each of them should have."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem import hosts, program
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.hosts.base import Env, Host
from gitmem.hosts.wiring import APPLICATIONS, Entry, Site, mcp_server
from gitmem.templating import template


class Target(NamedTuple):
    """A host, wired for the user or for one project."""

    host: str
    project: Path | None = None

    def __str__(self) -> str:
        return f"{self.host} in {self.project}" if self.project else self.host


def _desktop_wiring(site: Site) -> Iterator[Entry]:
    if site.project is None:
        # The build from the Microsoft Store reads a copy of that folder inside its package.
        packaged = sorted(site.home.glob("AppData/Local/Packages/Claude_*/LocalCache/Roaming/Claude"))
        yield mcp_server(site._replace(config=packaged[0]) if packaged else site, "claude_desktop_config.json")


DESKTOP = Host(
    name="claude-desktop",
    title="Claude Desktop",
    folder=f"{APPLICATIONS}/Claude",
    approval="Restart Claude Desktop.",
    wiring=_desktop_wiring,
)
NAMES = (*hosts.NAMES, DESKTOP.name)


def host_named(name: str) -> Host:
    if name.lower() not in NAMES:
        raise GitmemError(f"There is no host named {name!r}; use one of {', '.join(NAMES)}.")
    return DESKTOP if name.lower() == DESKTOP.name else hosts.get(name)


def lasting_program(env: Env) -> Path | None:
    """This gitmem, or the one on PATH if this one runs from a cache, as under `uvx` and `pipx run`."""
    running = program.executable()
    if not _is_in_cache(running):
        return running
    found = (shutil.which(running.name, path=folder) for folder in env.get("PATH", "").split(os.pathsep))
    return next((Path(path) for path in found if path and os.path.isabs(path) and not _is_in_cache(Path(path))), None)


def _is_in_cache(path: Path) -> bool:
    around = path.parents[2:]  # uv tags every environment as a cache, so only the folders around that count.
    return path.is_relative_to("/nix/store") or any(os.path.exists(folder / "CACHEDIR.TAG") for folder in around)


def site_of(target: Target, env: Env) -> Site:
    host, home = host_named(target.host), Home.of(env).path
    site = host.site(env, target.project)
    return site._replace(
        program=str(lasting_program(env) or program.executable()),
        gitmem_home="" if home == site.home / ".gitmem" else str(home),
        rules=template("rules.md"),
        shell=host.windows_shell if sys.platform == "win32" else "sh",
    )


def wanted(target: Target, env: Env) -> dict[Path, list[Entry]]:
    """By real path, since people link several hosts' files to one."""
    files: dict[Path, list[Entry]] = {}
    for entry in host_named(target.host).wiring(site_of(target, env)):
        files.setdefault(Path(os.path.realpath(entry.path)), []).append(entry)
    return files
