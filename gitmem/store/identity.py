"""Which repo a project's memories are in, and which others it reads. Nothing here moves a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from gitmem.memory.model import GLOBAL
from gitmem.memory.names import is_safe
from gitmem.project import Project, exclusion, locate
from gitmem.project.remotes import real_host
from gitmem.settings import Settings
from gitmem.state.database import Database
from gitmem.state.projects import Checkouts, NameOwner, NameOwners
from gitmem.store import checkouts
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir

_MAX_MOVES = 8  # followed from one name to the next


class _Caller(Protocol):
    @property
    def env(self) -> Mapping[str, str]: ...
    @property
    def repo(self) -> str: ...


class _Access(Protocol):
    """What this module needs of `Access`, which imports it."""

    database: Database

    @property
    def caller(self) -> _Caller: ...
    @property
    def project(self) -> Project: ...
    @property
    def personal(self) -> StoreDir: ...
    @property
    def repo(self) -> str: ...
    @property
    def settings(self) -> Settings: ...


def resolve(runtime: Runtime, store_dir: StoreDir, project: Project) -> str:
    if project.main_folder is None:
        return project.name
    database = runtime.database
    name = _name_for_host(database, store_dir, project)
    known = Checkouts(database).get(str(project.main_folder))
    checkout = known
    if not checkout or not checkouts.is_current(checkout, project, name):
        checkout = checkouts.look_again(database, store_dir, project, name)
        for spelled in _other_spellings(database, store_dir, project) - {checkout.repo}:
            checkout = checkout._replace(earlier=checkout.earlier | {spelled: "move"})
    if (repo := moved_to(store_dir, checkout.repo)) != checkout.repo:
        # The user has moved it elsewhere. What only this machine holds of it goes along.
        checkout = checkout._replace(repo=repo, earlier=checkout.earlier | {checkout.repo: "move"})
    checkout = checkout._replace(earlier={old: fate for old, fate in checkout.earlier.items() if old != repo})
    if checkout != known:
        Checkouts(database).put(str(project.main_folder), checkout)
    return repo


def related(access: _Access) -> list[str]:
    """The other repos that a caller reads: those in a group with its own, and its own under an earlier name."""
    own = access.repo
    repos = _grouped_with(access, own)
    if not access.caller.repo and (checkout := Checkouts(access.database).get(str(access.project.main_folder))):
        repos.update(old for old, fate in checkout.earlier.items() if fate != "leave")
    if not repos or is_excluded(access, own):
        return []
    return sorted(repo for repo in repos - {own, GLOBAL} if is_safe(repo) and not is_excluded(access, repo))


def readers(access: _Access, repo: str) -> set[str]:
    """The repos whose sessions on this machine may have been told the memories of `repo`."""
    known = Checkouts(access.database).all().values()
    renamed = {checkout.repo for checkout in known if checkout.earlier.get(repo, "leave") != "leave"}
    return {repo} | _grouped_with(access, repo) | renamed


def _grouped_with(access: _Access, own: str) -> set[str]:
    groups = [{moved_to(access.personal, repo) for repo in repos} for _, repos in access.settings.groups]
    return {repo for group in groups if own in group for repo in group}


def is_excluded(access: _Access, repo: str) -> bool:
    """By its name, or by any folder that is known to belong to it."""
    patterns, env = access.settings.excluded_projects, access.caller.env
    if not patterns:
        return False
    if any(f"--{repo}".endswith(f"--{exclusion.as_name(pattern)}") for pattern in patterns):
        return True
    if any(locate(path, env).name == repo for path in exclusion.paths_among(patterns, env)):
        return True
    folders = [Path(folder) for folder, checkout in Checkouts(access.database).all().items() if checkout.repo == repo]
    return any(exclusion.is_excluded(folder, patterns, env) for folder in folders)


def moved_to(store_dir: StoreDir, repo: str) -> str:
    """`gitmem project move` leaves a note, for clones that still have the old remote."""
    for _ in range(_MAX_MOVES):
        noted = _words(store_dir, moved_key(repo))
        if not noted or not is_safe(noted[0]) or noted[0] == GLOBAL:
            break
        repo = noted[0]
    return repo


def moved_key(repo: str) -> str:
    return f"memories/{repo}/.moved"


def origin_note(store_dir: StoreDir, project: Project, repo: str) -> dict[str, bytes]:
    """The file that tells other machines which git host a name belongs to, unless it does so already."""
    key = f"memories/{repo}/.origin"
    if repo != project.name or not project.host or "/" in project.host:
        return {}
    noted = _words(store_dir, key)
    return {} if project.host in noted else {key: "".join(f"{host}\n" for host in [*noted, project.host]).encode()}


def owners(database: Database, store_dir: StoreDir, name: str) -> list[str]:
    """The first git host to use a name keeps it. There are several if it has aliases."""
    if noted := _words(store_dir, f"memories/{name}/.origin"):
        return noted
    return (NameOwners(database).get(name) or NameOwner([])).hosts


def _name_for_host(database: Database, store_dir: StoreDir, project: Project) -> str:
    if not project.spellings:
        return project.name
    if not (hosts := owners(database, store_dir, project.name)):
        NameOwners(database).put(project.name, NameOwner(hosts := [project.host]))
    if any(remote.host in hosts for remote in project.spellings):
        return project.name
    is_alias = project.host in (real_host(host, project.user_home) for host in hosts)
    return project.name if is_alias else project.spellings[0].name_on_second_host


def _other_spellings(database: Database, store_dir: StoreDir, project: Project) -> set[str]:
    """Repos that this very remote was given while an alias for its host was not understood."""
    names = {remote.name_on_second_host for remote in project.spellings}
    names.update(remote.name for remote in project.spellings if remote.host in owners(database, store_dir, remote.name))
    return {name for name in names if checkouts.has_memories(store_dir, name)}


def _words(store_dir: StoreDir, key: str) -> list[str]:
    return (store_dir.read(key) or b"").decode("utf-8-sig", "replace").split()
