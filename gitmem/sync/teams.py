"""Attaching a team store to a project, and detaching it."""

import re
import shutil
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git import log, skeleton
from gitmem.git.program import ask, is_ancestor
from gitmem.memory.model import PERSONAL, SECRET
from gitmem.memory.names import folder_name, is_safe, suffix, tame
from gitmem.project import parse_remote
from gitmem.state.journal import Journal
from gitmem.state.sync import SyncStates
from gitmem.state.team_mutes import TeamMutes
from gitmem.state.team_texts import TeamTexts
from gitmem.state.teams import Memberships
from gitmem.store import hand_edits, writing
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import elsewhere, origin, remote, sharing, status, trust
from gitmem.sync.origin import Origin

_RESERVED = (PERSONAL, SECRET, "proposed")


class Team(NamedTuple):
    name: str
    remote: str
    path: str
    projects: dict[str, str]  # my repo to the team's folder for it
    synced: float
    error: str
    muted: list[str]
    pull_request: str  # a sentence, while the user's changes wait on a branch


def teams(store: Memories) -> list[Team]:
    """Every team on this machine."""
    store.require_user("list teams")
    return [_describe(store, store_dir) for store_dir in store.versioned_dirs() if store_dir.is_team]


def _describe(store: Memories, store_dir: StoreDir) -> Team:
    now, projects = status.of(store, store_dir), store.teams().get(store_dir.name, {})
    muted = [mute.id for mute in TeamMutes(store.database, store_dir.identity).all().values()]
    return Team(now.store, now.remote, now.path, projects, now.synced, now.error, muted, now.pull_request)


def join(store: Memories, url: str, *, name: str = "", folder: str = "", interactive: bool = False) -> Team:
    """Attach the team store at `url` to this project. An empty repository becomes one."""
    store.require_user("join a team")
    url = origin.typed(url, store.caller.cwd)
    folder = folder and _team_folder(folder_name(folder, "folder"))
    origin.inspect(url, "team", interactive, store.personal.root)
    store_dir = store.store_dir(_name(store, url, name))
    store_dir.close_git()  # It may have been left, and its clone removed, while this process ran.
    origin.point_at(store_dir, url)
    remote.sync(store, store_dir, interactive=interactive)
    folder = folder or _agreed_folder(store, store_dir, interactive)
    Memberships(store.database).attach(store_dir.name, store.repo, folder)
    status.states(store, store_dir).update(automatic=True)
    elsewhere.note(store, store_dir.name, Origin(store_dir).name, folder)
    trust.note_versions(store, store_dir)
    sharing.accept_own(store)
    return _describe(store, store_dir)


def leave(store: Memories, name: str = "", *, force: bool = False) -> Team | elsewhere.Missing:
    """Detach a team from this project. Its clone goes with the last project that used it."""
    store.require_user("leave a team")
    if missing := next((team for team in elsewhere.missing(store) if team.name == name), None):
        elsewhere.withdraw(store, name, missing.remote)
        return missing
    store_dir, _ = store.team_place(name)
    team = _describe(store, store_dir)
    is_last = len(team.projects) == 1
    with store_dir.git.slow_lock.held(timeout=120), store.runtime.lock.held():
        if is_last and not force and not _is_pushed(store, store_dir):
            cure = "wait for the pull request" if team.pull_request else "run `gitmem sync`"
            raise GitmemError(f"{store_dir.root} has changes that {team.remote} lacks; {cure}, or add --force.")
        Memberships(store.database).detach(team.name, store.repo)
        if is_last:
            for table in (Journal, SyncStates, TeamMutes, TeamTexts):
                table(store.database, store_dir.identity).clear()
            shutil.rmtree(store_dir.root)
            store.runtime.close_store_dir(store_dir)
    elsewhere.withdraw(store, team.name, team.remote)
    return team


def _name(store: Memories, url: str, wanted: str) -> str:
    """A team that is joined already keeps its name, however its URL is spelled."""
    address = origin.address(url)
    for store_dir in store.versioned_dirs():
        if store_dir.is_team and address == origin.address(Origin(store_dir).url):
            return store_dir.name
    taken = {*_RESERVED, *(store_dir.name for store_dir in store.versioned_dirs())}
    if wanted and (wanted := folder_name(wanted, "team")) in taken:
        raise GitmemError(f"The name {wanted} is taken; choose another.")
    parsed = parse_remote(url)
    name = wanted or (parsed[1] if parsed else tame(re.split(r"[/\\]", url.rstrip("/"))[-1].removesuffix(".git")))
    name = f"{name}-{suffix(str(address))}" if name in taken else name
    if (left_over := store.home.teams / name).exists():
        _remove_left_over(StoreDir(name, left_over))
    return name


def _remove_left_over(store_dir: StoreDir) -> None:
    """A clone that no project uses comes from a join that failed, or from before `local/` was lost."""
    if store_dir.git.differences() or log.changes(store_dir.git, revisions=["HEAD", "--not", "--remotes"]):
        cure = "push them with git, or move that folder away"
        raise GitmemError(
            f"{store_dir.root} is left from an earlier join and has memories that were never pushed; {cure}."
        )
    shutil.rmtree(store_dir.root)


def _agreed_folder(store: Memories, store_dir: StoreDir, interactive: bool) -> str:
    """Forks have different names but one first commit, under which the first to join records the folder."""
    project = store.project.root if store.project.git_dir and not store.caller.repo else None
    first = ask(project, "rev-list", "--first-parent", "--max-parents=0", "HEAD") if project else ""
    if not project or not first:
        return _team_folder(store.repo)
    if not store_dir.git.blob_id(path := skeleton.PROJECTS + first):
        upstream = parse_remote(ask(project, "config", "remote.upstream.url"))
        folder = _team_folder(upstream[1] if upstream and store.repo not in store_dir.repos() else store.repo)
        if ask(project, "rev-parse", "--is-shallow-repository") == "true":
            return folder
        writing.write_files(store, store_dir, {path: f"{folder}\n".encode()}, f"Add the project {folder}")
        remote.sync(store, store_dir, interactive=interactive)
    return _team_folder(store_dir.git.read(store_dir.git.blob_id(path) or "").decode(errors="replace").strip())


def _team_folder(name: str) -> str:
    if not is_safe(name) or name.startswith("_"):
        raise GitmemError(f"{name[:80]!r} cannot be a team's folder for a project; choose one with --folder.")
    return name


def _is_pushed(store: Memories, store_dir: StoreDir) -> bool:
    committed = hand_edits.commit(store, store_dir) and not store_dir.git.differences()
    return committed and is_ancestor(store_dir.root, "HEAD", skeleton.UPSTREAM)
