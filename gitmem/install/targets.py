"""The entries that a host should have on this machine."""

import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from gitmem import hosts, program
from gitmem.home import Home
from gitmem.hosts.base import Env
from gitmem.hosts.wiring import Entry, Site
from gitmem.templating import template


class Target(NamedTuple):
    """A host, wired for the user or for one project."""

    host: str
    project: Path | None = None

    def __str__(self) -> str:
        return f"{self.host} in {self.project}" if self.project else self.host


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
    host, home = hosts.get(target.host), Home.of(env).path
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
    for entry in hosts.get(target.host).wiring(site_of(target, env)):
        files.setdefault(Path(os.path.realpath(entry.path)), []).append(entry)
    return files
