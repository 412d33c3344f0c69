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
from gitmem.store import Store, drafts, hand, journal, writing
from gitmem.store.tree import Tree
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


def teams(store: Store) -> list[Team]:
    return [describe(store, tree) for tree in store.git_trees() if tree.is_team]


def describe(store: Store, tree: Tree) -> Team:
    known, projects = state.load(store, tree.name), store.teams().get(tree.name, {})
    return Team(tree.name, remote.origin_of(tree).name, str(tree.root), projects, known.succeeded, known.error)


def join(store: Store, url: str, *, name: str = "", folder: str = "", interactive: bool = False) -> Team:
    """Attach the team store at `url` to this project. An empty repository becomes one."""
    store.require_user("join a team")
    url = origin.typed(url, store.caller.cwd)
    folder = folder and _team_folder(folder_name(folder, "folder"))
    origin.inspect(url, "team", interactive, store.personal.root)
    tree = store.tree(_name(store, url, name))
    vars(tree).pop("git", None)  # It may have been left, and its clone removed, while this process ran.
    remote.origin_of(tree).point_at(url)
    remote.sync(store, tree, interactive=interactive)
    folder = folder or _agreed_folder(store, tree, interactive)
    with store.database.transaction():
        joined = store.teams()
        store.database.put("teams", joined | {tree.name: joined.get(tree.name, {}) | {store.repo: folder}})
    state.update(store, tree.name, automatic=True)
    return describe(store, tree)


def leave(store: Store, name: str = "", *, force: bool = False) -> Team:
    """Detach a team from this project. Its clone goes with the last project that used it."""
    store.require_user("leave a team")
    tree, _ = store.team_place(name)
    joined, team = store.teams(), describe(store, tree)
    del joined[tree.name][store.repo]
    last = not joined[tree.name]
    with tree.git.slow_lock.held(timeout=120), store.runtime.lock.held():
        if last and not force and not _is_pushed(store, tree):
            raise GitmemError(f"{tree.root} has changes that {team.remote} lacks; run `gitmem sync`, or add --force.")
        store.database.put("teams", {name: projects for name, projects in joined.items() if projects})
        if last:
            store.database.run("DELETE FROM journal WHERE store = ?", tree.name)
            state.drop(store, tree.name)
            shutil.rmtree(tree.root)
            store.runtime.close_tree(tree)
    return team


def share(store: Store, ref: str, team: str = "", *, keep: bool = False) -> Memory:
    """Move a memory of this project to its team. The personal one stays if it is pinned or a gate keeps it."""
    store.require_user("share memories")
    memory, (tree, folder) = store.get(ref), store.team_place(team)
    if memory.store not in (PERSONAL, SECRET):
        raise GitmemError(f"{memory.id} is in the {memory.store} team store already.")
    if memory.store == SECRET or memory.type == "session" or memory.repo != store.repo:
        cure = "write what they should know with `gitmem remember --team`"
        raise Refused(f"Secret, session, global and other projects' memories never go to a team; {cure}.")
    fields = dict.fromkeys(_PRIVATE_KEYS) | {"author": store.personal.git.author() or memory.author}
    key, data = key_of(folder, memory.type, memory.id), markdown.amend(memory.path.read_bytes(), fields)
    if (there := tree.load(key)) and there.author != fields["author"] and there.content != memory.content:
        raise Conflict(f"The team has another {memory.id}, which is not yours; rename {memory.path} and share that.")
    draft = drafts.exact(store, tree.name, key, data, there)
    shared = writing.change(store.acting(session=""), [draft], subject=f"Share: {memory.title}")[0]
    if not keep and not memory.pinned:
        with suppress(Refused):
            writing.change(
                store, remove=[memory], subject=MOVE_SUBJECT + memory.title, reason=f"Shared with {tree.name}."
            )
    return shared


def _name(store: Store, url: str, wanted: str) -> str:
    """A team that is joined already keeps its name, however its URL is spelled."""
    address = origin.address(url)
    for tree in store.git_trees():
        if tree.is_team and address == origin.address(remote.origin_of(tree).url):
            return tree.name
    taken = {*_RESERVED, *store.teams()}
    if wanted and (wanted := folder_name(wanted, "team")) in taken:
        raise GitmemError(f"The name {wanted} is taken; choose another.")
    parsed = parse_remote(url)
    name = wanted or (parsed[1] if parsed else tame(re.split(r"[/\\]", url.rstrip("/"))[-1].removesuffix(".git")))
    name = f"{name}-{suffix(str(address))}" if name in taken else name
    if (left_over := store.home.teams / name).exists():
        _remove_left_over(Tree(name, left_over))
    return name


def _remove_left_over(tree: Tree) -> None:
    """A clone that no project uses comes from a join that failed, or from before `local/` was lost."""
    if tree.git.differences() or log.changes(tree.git, revisions=["HEAD", "--not", "--remotes"]):
        cure = "push them with git, or move that folder away"
        raise GitmemError(f"{tree.root} is left from an earlier join and has memories that were never pushed; {cure}.")
    shutil.rmtree(tree.root)


def _agreed_folder(store: Store, tree: Tree, interactive: bool) -> str:
    """Forks have different names but one first commit, under which the first to join records the folder."""
    project = store.project.root if store.project.git_dir and not store.caller.repo else None
    first = ask(project, "rev-list", "--first-parent", "--max-parents=0", "HEAD") if project else ""
    if not project or not first:
        return _team_folder(store.repo)
    if not tree.git.blob_id(path := skeleton.PROJECTS + first):
        upstream = parse_remote(ask(project, "config", "remote.upstream.url"))
        folder = _team_folder(upstream[1] if upstream and store.repo not in tree.repos() else store.repo)
        if ask(project, "rev-parse", "--is-shallow-repository") == "true":
            return folder
        with store.runtime.lock.held():
            journal.write(store.runtime, tree, {path: f"{folder}\n".encode()}, Message(f"Add the project {folder}"))
        remote.sync(store, tree, interactive=interactive)
    return _team_folder(tree.git.read(tree.git.blob_id(path) or "").decode(errors="replace").strip())


def _team_folder(name: str) -> str:
    if not is_safe(name) or name.startswith("_"):
        raise GitmemError(f"{name[:80]!r} cannot be a team's folder for a project; choose one with --folder.")
    return name


def _is_pushed(store: Store, tree: Tree) -> bool:
    committed = hand.settle(store, tree) and not tree.git.differences()
    return committed and is_ancestor(tree.root, "HEAD", skeleton.UPSTREAM)
