"""Team stores: attaching one to a project, and putting a memory there on purpose."""

import re
import shutil
from contextlib import suppress
from typing import NamedTuple

from gitmem.errors import Conflict, GitmemError, Refused
from gitmem.git import log, skeleton
from gitmem.git.message import Message
from gitmem.git.program import ask, is_ancestor
from gitmem.memory import markdown
from gitmem.memory.model import PERSONAL, SECRET, Memory, key_of
from gitmem.memory.names import folder_name, is_safe, suffix, tame
from gitmem.project import parse_remote
from gitmem.state.teams import Memberships
from gitmem.store import drafts, hand_edits, journal, writing
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import origin, remote, state

_RESERVED = (PERSONAL, SECRET, "proposed")
# These say something about this machine's sessions and store, and nothing to a teammate.
MOVE_SUBJECT = "Move to the team: "
_PRIVATE_KEYS = ("session", "turn", "origin", "pinned", "proposed", "supersedes", "conflicts", "repeated", "distinct")


class Team(NamedTuple):
    name: str
    remote: str
    path: str
    projects: dict[str, str]  # my repo to the team's folder for it
    synced: float
    error: str


def teams(store: Memories) -> list[Team]:
    return [describe(store, store_dir) for store_dir in store.versioned_dirs() if store_dir.is_team]


def describe(store: Memories, store_dir: StoreDir) -> Team:
    known, projects = state.load(store, store_dir.name), store.teams().get(store_dir.name, {})
    return Team(
        store_dir.name, remote.origin_of(store_dir).name, str(store_dir.root), projects, known.succeeded, known.error
    )


def join(store: Memories, url: str, *, name: str = "", folder: str = "", interactive: bool = False) -> Team:
    """Attach the team store at `url` to this project. An empty repository becomes one."""
    store.require_user("join a team")
    url = origin.typed(url, store.caller.cwd)
    folder = folder and _team_folder(folder_name(folder, "folder"))
    origin.inspect(url, "team", interactive, store.personal.root)
    store_dir = store.store_dir(_name(store, url, name))
    vars(store_dir).pop("git", None)  # It may have been left, and its clone removed, while this process ran.
    remote.origin_of(store_dir).point_at(url)
    remote.sync(store, store_dir, interactive=interactive)
    folder = folder or _agreed_folder(store, store_dir, interactive)
    with store.database.transaction():
        joined = store.teams()
        store.database.put("teams", joined | {store_dir.name: joined.get(store_dir.name, {}) | {store.repo: folder}})
    Memberships(store.database).attach(store_dir.name, store.repo, folder)
    state.update(store, store_dir.name, automatic=True)
    return describe(store, store_dir)


def leave(store: Memories, name: str = "", *, force: bool = False) -> Team:
    """Detach a team from this project. Its clone goes with the last project that used it."""
    store.require_user("leave a team")
    store_dir, _ = store.team_place(name)
    joined, team = store.teams(), describe(store, store_dir)
    del joined[store_dir.name][store.repo]
    last = not joined[store_dir.name]
    with store_dir.git.slow_lock.held(timeout=120), store.runtime.lock.held():
        if last and not force and not _is_pushed(store, store_dir):
            raise GitmemError(
                f"{store_dir.root} has changes that {team.remote} lacks; run `gitmem sync`, or add --force."
            )
        store.database.put("teams", {name: projects for name, projects in joined.items() if projects})
        Memberships(store.database).detach(store_dir.name, store.repo)
        if last:
            store.database.run("DELETE FROM journal WHERE store = ?", store_dir.name)
            state.drop(store, store_dir.name)
            shutil.rmtree(store_dir.root)
            store.runtime.close_store_dir(store_dir)
    return team


def share(store: Memories, ref: str, team: str = "", *, keep: bool = False) -> Memory:
    """Move a memory of this project to its team. The personal one stays if it is pinned or a gate keeps it."""
    store.require_user("share memories")
    memory, (store_dir, folder) = store.get(ref), store.team_place(team)
    if memory.store not in (PERSONAL, SECRET):
        raise GitmemError(f"{memory.id} is in the {memory.store} team store already.")
    if memory.store == SECRET or memory.type == "session" or memory.repo != store.repo:
        cure = "write what they should know with `gitmem remember --team`"
        raise Refused(f"Secret, session, global and other projects' memories never go to a team; {cure}.")
    fields = dict.fromkeys(_PRIVATE_KEYS) | {"author": store.personal.git.author() or memory.author}
    key, data = key_of(folder, memory.type, memory.id), markdown.amend(memory.path.read_bytes(), fields)
    if (there := store_dir.load(key)) and there.author != fields["author"] and there.content != memory.content:
        raise Conflict(f"The team has another {memory.id}, which is not yours; rename {memory.path} and share that.")
    draft = drafts.exact(store, store_dir.name, key, data, there)
    shared = writing.change(store.acting(session=""), [draft], subject=f"Share: {memory.title}")[0]
    if not keep and not memory.pinned:
        with suppress(Refused):
            writing.change(
                store, remove=[memory], subject=MOVE_SUBJECT + memory.title, reason=f"Shared with {store_dir.name}."
            )
    return shared


def _name(store: Memories, url: str, wanted: str) -> str:
    """A team that is joined already keeps its name, however its URL is spelled."""
    address = origin.address(url)
    for store_dir in store.versioned_dirs():
        if store_dir.is_team and address == origin.address(remote.origin_of(store_dir).url):
            return store_dir.name
    taken = {*_RESERVED, *store.teams()}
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
        with store.runtime.lock.held():
            journal.write(
                store.runtime, store_dir, {path: f"{folder}\n".encode()}, Message(f"Add the project {folder}")
            )
        remote.sync(store, store_dir, interactive=interactive)
    return _team_folder(store_dir.git.read(store_dir.git.blob_id(path) or "").decode(errors="replace").strip())


def _team_folder(name: str) -> str:
    if not is_safe(name) or name.startswith("_"):
        raise GitmemError(f"{name[:80]!r} cannot be a team's folder for a project; choose one with --folder.")
    return name


def _is_pushed(store: Memories, store_dir: StoreDir) -> bool:
    committed = hand_edits.commit(store, store_dir) and not store_dir.git.differences()
    return committed and is_ancestor(store_dir.root, "HEAD", skeleton.UPSTREAM)
