"""A quick look at what `install` has put in a host's files, for a hook that must not do its work twice."""

import os
from pathlib import Path

from gitmem.hosts.base import Env, Host
from gitmem.hosts.wiring import BEGIN, Entry


def has_hooks(host: Host, folder: str, env: Env, *, only_in_project: bool) -> bool:
    entries = _in_project(host, folder, env)
    if not only_in_project:
        entries += host.wiring(host.site(env))
    files = {entry.path for entry in entries if entry.event}
    return any(_holds(path, f" hook {host.name} ") for path in files)


def has_rules(host: Host, folder: str, env: Env) -> bool:
    entries = [*_in_project(host, folder, env), *host.wiring(host.site(env))]
    return any(_holds(entry.path, BEGIN) for entry in entries if entry.how == "block")


def _in_project(host: Host, folder: str, env: Env) -> list[Entry]:
    project = Path(folder)
    if host.reads_from_root:
        project = next((each for each in (project, *project.parents) if os.path.exists(each / ".git")), project)
    return list(host.wiring(host.site(env, project)))


def _holds(path: Path, text: str) -> bool:
    try:
        return path.is_file() and text.encode() in path.read_bytes()
    except OSError:
        return False
