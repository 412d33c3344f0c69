"""A quick look at what `install` has put in a host's files, for a hook that must not do its work twice."""

import os
from pathlib import Path

from gitmem.hosts.base import Env, Host
from gitmem.hosts.wiring import BEGIN, Entry, Site


def has_hooks(host: Host, folder: str, env: Env, *, only_in_project: bool = False) -> bool:
    files = {entry.path for entry in _entries(host, folder, env, only_in_project) if entry.event}
    return any(_holds(path, f" hook {host.name} ") for path in files)


def has_rules(host: Host, folder: str, env: Env) -> bool:
    return any(_holds(entry.path, BEGIN) for entry in _entries(host, folder, env, False) if entry.how == "block")


def _entries(host: Host, folder: str, env: Env, only_in_project: bool) -> list[Entry]:
    home, project = Path(env.get("HOME") or Path.home()), Path(folder)
    if host.reads_from_root:
        project = next((each for each in (project, *project.parents) if os.path.exists(each / ".git")), project)
    places = [project] if only_in_project else [project, None]
    sites = [Site(host.name, home, host.config_folder(home, env), place) for place in places]
    return [entry for site in sites for entry in host.wiring(site)]


def _holds(path: Path, text: str) -> bool:
    try:
        return path.is_file() and text.encode() in path.read_bytes()
    except OSError:
        return False
