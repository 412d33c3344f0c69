"""What it means for a project's memories that its folder is new, has moved, or has another remote."""

import os
from pathlib import Path

from gitmem.memory.names import suffix
from gitmem.project import Project, fingerprints, locate, refs
from gitmem.project.folders import local_name
from gitmem.state.database import Database
from gitmem.state.notices import Notices
from gitmem.state.projects import Checkout, Checkouts, Fate
from gitmem.state.teams import Memberships
from gitmem.store.store_dir import StoreDir

_NOTICES = {
    "read": "This project was `{old}` and is now `{new}`. It still reads the earlier memories. If it is the same "
    "project, run `gitmem project move {old}`; if not, `gitmem project separate`.",
    "leave": "This folder was `{old}` and is now `{new}`, so it no longer gets the earlier memories. If it is the "
    "same project, run `gitmem project move {old}`.",
    "dotfiles": "This folder used to share the memories of your dotfiles, `{old}`, and is now a project of its own. "
    "It still reads them; `gitmem project separate` ends that.",
}


def is_current(known: Checkout, project: Project, name: str) -> bool:
    if known.name != name or (project.git_dir and not known.commit) or not known.fingerprints:
        return False
    return fingerprints.matching(_folder(project), known.fingerprints) == len(known.fingerprints)


def look_again(database: Database, store_dir: StoreDir, project: Project, name: str) -> Checkout:
    folder, table = _folder(project), Checkouts(database)
    by_path = name == local_name(folder)
    now = Checkout(name, name, by_path, project.chosen, refs.some_commit(project), fingerprints.take(folder), {})
    known = table.get(str(folder))
    if known and (fingerprints.matching(folder, known.fingerprints) or refs.commits_held(project, [known.commit])):
        return _same_project(database, store_dir, project, known, now)
    if known and known.name == name and not (by_path and known.commit and (known.fingerprints or now.commit)):
        return _same_project(database, store_dir, project, known, now)  # Nothing says that it is another.
    if known and known.by_path:
        # Another project has taken the folder's place. The first may yet turn up under a new name.
        table.put(f"{folder} (was {known.repo})", known)
        now = now._replace(repo=f"{name}-{suffix(known.repo)}" if by_path else name)
        return _with_earlier(database, store_dir, now, known.repo, "leave")
    return _first_seen(database, store_dir, project, now)


def has_memories(store_dir: StoreDir, repo: str) -> bool:
    return any(store_dir.scan(repo))


def _first_seen(database: Database, store_dir: StoreDir, project: Project, now: Checkout) -> Checkout:
    table = Checkouts(database)
    others = table.all()
    for place, known in others.items():
        if fingerprints.matching(_folder(project), known.fingerprints) and not _is_at(place, known):
            table.delete(place)
            return _same_project(database, store_dir, project, known, now)
    # With the same history but other files, it may be a copy of a project whose disk is only unplugged.
    gone = {known.commit: known for place, known in others.items() if known.by_path and not os.path.exists(place)}
    for commit in refs.commits_held(project, gone):
        now = _with_earlier(database, store_dir, now, gone[commit].repo, "read")
    # Version 1 took every plain folder under a dotfiles repository for that repository.
    dotfiles = others.get(str(project.user_home))
    if dotfiles and dotfiles.is_released and dotfiles.commit and not project.git_dir:
        if _folder(project).is_relative_to(project.user_home):
            now = _with_earlier(database, store_dir, now, dotfiles.repo, "read", "dotfiles")
    return now


def _same_project(
    database: Database, store_dir: StoreDir, project: Project, known: Checkout, now: Checkout
) -> Checkout:
    now = now._replace(earlier=known.earlier, is_released=known.is_released)
    if known.name == now.name:
        return now._replace(repo=known.repo)
    if known.by_path:  # No other project can have had that name.
        return now._replace(earlier=known.earlier | {known.repo: "move"})
    # A new remote is a rename, or else a fork or a copy. Only the user knows, so nothing moves.
    if known.chosen or _is_in_use_elsewhere(database, project, known.repo):
        return _with_earlier(database, store_dir, now, known.repo, "leave")
    memberships = Memberships(database)
    for team, folders in memberships.joined().items():
        if known.repo in folders and now.repo not in folders:
            memberships.attach(team, now.repo, folders[known.repo])
    return _with_earlier(database, store_dir, now, known.repo, "read")


def _with_earlier(
    database: Database, store_dir: StoreDir, now: Checkout, old: str, fate: Fate, notice: str = ""
) -> Checkout:
    if old != now.repo and has_memories(store_dir, old):
        text = _NOTICES[notice or fate].format(old=old, new=now.repo)
        Notices(database).add(notice_topic(old, now.repo), text, now.repo)
    return now._replace(earlier=now.earlier | {old: fate})


def notice_topic(old: str, new: str) -> str:
    return f"project {old} {new}"


def _is_in_use_elsewhere(database: Database, project: Project, repo: str) -> bool:
    env = {"HOME": str(project.user_home)}
    return any(
        known.repo == repo
        and place != str(project.main_folder)
        and known.name.startswith(locate(Path(place), env).name)
        for place, known in Checkouts(database).all().items()
    )


def _is_at(place: str, known: Checkout) -> bool:
    return bool(fingerprints.matching(Path(place), known.fingerprints))


def _folder(project: Project) -> Path:
    assert project.main_folder
    return project.main_folder
