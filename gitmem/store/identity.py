"""The folder that a project's memories live in, also after it gains a remote, changes it or moves."""

from pathlib import Path
from typing import Protocol

from gitmem.memory.model import SECRET
from gitmem.project import Project
from gitmem.settings import Settings
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir


class _Access(Protocol):
    @property
    def repo(self) -> str: ...
    @property
    def excluded(self) -> bool: ...
    @property
    def settings(self) -> Settings: ...


def related(access: _Access) -> list[str]:
    """The other repos that the user has put in a group with the caller's."""
    groups = [repos for _, repos in access.settings.groups if access.repo in repos]
    if not groups or access.excluded:
        return []
    return sorted({repo for repos in groups for repo in repos} - {access.repo, *access.settings.excluded_projects})


def resolve(runtime: Runtime, store_dir: StoreDir, project: Project) -> str:
    if project.root is None:
        return project.name
    database = runtime.database
    name = _name_for_host(runtime, store_dir, project)
    key = f"project:{project.main_folder}"
    known = database.get(key) or _moved_here(runtime, project)
    repo = known["repo"] if known and known["name"] == name else name
    if known and known["name"] != name and _may_follow(project, known):
        _follow(runtime, store_dir, known["name"], name)
    commit = known["commit"] if known and known["name"] == name and known["commit"] else _some_commit(project)
    seen = {"name": name, "repo": repo, "commit": commit, "chosen": project.chosen, "remote": project.host}
    if seen != database.get(key):
        database.put(key, seen)
    return repo


def origin_note(store_dir: StoreDir, project: Project, repo: str) -> dict[str, bytes]:
    """The file that tells other machines which git host a name belongs to, if it is yet to be written."""
    key = f"memories/{repo}/.origin"
    if repo != project.name or not project.host or "/" in project.host or store_dir.stamp(key):
        return {}
    return {key: f"{project.host}\n".encode()}


def _name_for_host(runtime: Runtime, store_dir: StoreDir, project: Project) -> str:
    """The first git host to use a name keeps it."""
    if not project.host:
        return project.name
    if noted := store_dir.read(f"memories/{project.name}/.origin"):
        owners = noted.decode(errors="replace").split()
    elif not (owners := runtime.database.get(f"host:{project.name}")):
        runtime.database.put(f"host:{project.name}", owners := [project.host])
    return project.name if project.host in owners else project.spellings[0].name_on_second_host


def _moved_here(runtime: Runtime, project: Project) -> dict[str, str] | None:
    """A repository with no remote is named after its folder, which may have been renamed."""
    for place, known in runtime.database.under("project:").items():
        if known["commit"] and not known["remote"] and not Path(place).exists() and _has(project, known["commit"]):
            runtime.database.put(f"project:{place}", None)
            return dict(known)
    return None


def _may_follow(project: Project, known: dict[str, str]) -> bool:
    # A name set by hand may be shared by several projects, so it is never emptied into another.
    # Nor is one whose memories have followed another clone already.
    if known["chosen"] or known["repo"] != known["name"]:
        return False
    return _has(project, known["commit"]) if known["commit"] else not known["remote"]


def _has(project: Project, commit: str) -> bool:
    """A repository that holds a commit we saw there earlier has the same root commit."""
    from dulwich.objects import ObjectID
    from dulwich.repo import Repo

    if not project.git_dir:
        return False
    with Repo(str(project.git_dir), bare=True) as repository:
        return ObjectID(commit.encode()) in repository.object_store


def _some_commit(project: Project) -> str:
    from dulwich.refs import DiskRefsContainer

    if not project.git_dir:
        return ""
    commits = DiskRefsContainer(project.git_dir).as_dict(b"refs/heads")  # type: ignore[arg-type]
    return next((commits[name] for name in sorted(commits, key=lambda n: n not in (b"main", b"master"))), b"").decode()


def _follow(runtime: Runtime, store_dir: StoreDir, old: str, new: str) -> None:
    database = runtime.database
    with runtime.lock.held():
        # Clones that we know of go along. One made later, as of a template, starts afresh under the old name.
        for place, known in database.under("project:").items():
            if known["repo"] == old:
                database.put(f"project:{place}", known | {"repo": new})
        teams = database.get("teams", {})
        database.put("teams", {t: {new if r == old else r: f for r, f in repos.items()} for t, repos in teams.items()})
        database.run("UPDATE episodes SET repo = ? WHERE repo = ?", new, old)
        _move_files(store_dir, old, new)
        _move_files(runtime.store_dir(SECRET, runtime.home.secrets), old, new)
    runtime.mark_stale()
    if runtime.wake:
        runtime.wake()


def _move_files(store_dir: StoreDir, old: str, new: str) -> None:
    """Plain renames: they are committed like a move made by hand, so held-back files stay held back."""
    for key in dict(store_dir.scan(old)):
        target = store_dir.root / key.replace(f"/{old}/", f"/{new}/", 1)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            (store_dir.root / key).rename(target)
