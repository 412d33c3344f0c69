"""From a folder to its project."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.home import expand
from gitmem.memory.names import folder_name, suffix, tame
from gitmem.project.remotes import Remote, parse_remote, real_host

DEFAULT = "default"
_MAX_LOCAL_CLONES = 4  # a clone of a clone of a clone


class Project(NamedTuple):
    name: str
    root: Path | None = None  # the top of this working tree
    git_dir: Path | None = None  # shared by all of its worktrees
    host: str = ""  # of the remote that gave the name
    chosen: bool = False  # the name comes from `git config gitmem.repo`
    spellings: tuple[Remote, ...] = ()  # that remote as it really is, and as it is written
    user_home: Path = Path()  # whose SSH and git settings were used

    @property
    def main_folder(self) -> Path | None:
        return _main_folder(self.git_dir) if self.git_dir else self.root


class _Config(NamedTuple):
    chosen: str  # `gitmem.repo`
    url: str  # of `origin`, or else of the first remote
    prefixes: dict[str, str]  # what each `insteadOf` stands for


def locate(folder: Path | None, env: Mapping[str, str] = os.environ) -> Project:
    if folder is None:
        return Project(DEFAULT)
    user_home = Path(os.path.realpath(expand("~", env)))
    return _locate(Path(os.path.realpath(folder)), user_home, env)._replace(user_home=user_home)


def _locate(folder: Path, user_home: Path, env: Mapping[str, str], depth: int = 0) -> Project:
    for root in (folder, *folder.parents):
        if git_dir := _git_dir(root):
            break
    # A dotfiles repository lies around every plain folder of the home, and owns only those that it tracks.
    if not git_dir or (user_home.is_relative_to(root) and not _tracks(root, folder)):
        return Project(local_name(folder), folder)
    config = _read_config(git_dir / "config")
    if config.chosen:
        return Project(folder_name(config.chosen, "repo"), root, git_dir, chosen=True)
    if not config.url:
        return Project(local_name(_main_folder(git_dir)), root, git_dir)
    written = parse_remote(config.url)
    # A full host name is only ever rewritten to a mirror or another protocol, which differ between machines.
    url = config.url if written and "." in written.host else _without_prefix(config, user_home, env)
    if remote := parse_remote(url) or written:
        if not url.startswith("http"):
            remote = remote._replace(host=real_host(remote.host, user_home))
        return Project(remote.name, root, git_dir, remote.host, spellings=(remote, written or remote))
    origin = Path(os.path.realpath(_main_folder(git_dir) / config.url.removeprefix("file://")))
    if _git_dir(origin) and depth < _MAX_LOCAL_CLONES:
        return _locate(origin, user_home, env, depth + 1)._replace(root=root, git_dir=git_dir)
    remote = Remote(str(origin.parent), tame(f"{origin.parent.name}--{origin.name.removesuffix('.git')}"))
    return Project(remote.name, root, git_dir, remote.host, spellings=(remote,))


def working_in(started: str, places: Iterable[str], env: Mapping[str, str]) -> str:
    """For a session started in a folder of repositories: the first of them that holds one of `places`, if any."""
    if not os.path.isabs(started) or locate(Path(started), env).git_dir:
        return ""
    top = Path(os.path.realpath(started))
    for place in places:
        path = Path(os.path.realpath(top / place))
        # The outermost, since a submodule or a vendored clone is part of the work on the project around it.
        for folder in reversed((path, *path.parents)):
            if top in folder.parents and _git_dir(folder):
                if not any(part.startswith(".") for part in folder.relative_to(top).parts):
                    return str(folder)
    return ""


def holds_repositories(project: Project) -> bool:
    return bool(project.root and not project.git_dir and any(project.root.glob("[!.]*/.git")))


def own_git_dir(root: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that names it."""
    if os.path.isfile(marker := root / ".git"):
        return root / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
    return marker


def _git_dir(root: Path) -> Path | None:
    git_dir = own_git_dir(root)
    if os.path.isfile(common := git_dir / "commondir"):
        git_dir = git_dir / os.fsdecode(common.read_bytes()).strip()
    return Path(os.path.realpath(git_dir)) if os.path.isfile(git_dir / "config") else None


def _main_folder(git_dir: Path) -> Path:
    return git_dir.parent if git_dir.name == ".git" else git_dir


def local_name(folder: Path) -> str:
    readable = re.sub(r"\W+", "-", folder.name).strip("-_")[:40] or "project"
    return tame(f"{readable}-{suffix(str(folder))}")


def _tracks(root: Path, folder: Path) -> bool:
    if folder == root:
        return True
    with suppress(OSError):
        # In git's index, a name follows two bytes that hold its length.
        entry = rb"\x00." + re.escape(os.fsencode(folder.relative_to(root).as_posix())) + b"/"
        return bool(re.search(entry, (own_git_dir(root) / "index").read_bytes(), re.DOTALL))
    return False


def _without_prefix(config: _Config, user_home: Path, env: Mapping[str, str]) -> str:
    shared = Path(env.get("XDG_CONFIG_HOME") or user_home / ".config", "git/config")
    prefixes: dict[str, str] = {}
    for path in (shared, Path(env.get("GIT_CONFIG_GLOBAL") or user_home / ".gitconfig")):
        with suppress(OSError, GitmemError):
            prefixes |= _read_config(path).prefixes
    prefixes |= config.prefixes
    longest = max(filter(config.url.startswith, prefixes), key=len, default="")
    return prefixes.get(longest, "") + config.url.removeprefix(longest)


def _read_config(path: Path) -> _Config:
    facts = path.stat()
    return _parse_config(path, (facts.st_ino, facts.st_mtime_ns, facts.st_size))


@lru_cache(maxsize=256)
def _parse_config(path: Path, stamp: tuple[int, ...]) -> _Config:
    from dulwich.config import ConfigFile, iter_instead_of  # Most hooks never need dulwich, which is slow to import.

    try:
        config = ConfigFile.from_path(path)
        prefixes = dict(iter_instead_of(config))
    except ValueError as error:
        raise GitmemError(f"{path} is not valid ({error}); correct it.") from None
    remotes = sorted((name for name in config.sections() if name[0] == b"remote"), key=lambda n: n[-1] != b"origin")
    urls = [url for remote in remotes for url in config.get_multivar(remote, b"url")]
    chosen = config.get((b"gitmem",), b"repo") if (b"gitmem",) in config and b"repo" in config[(b"gitmem",)] else b""
    return _Config(os.fsdecode(chosen), os.fsdecode(urls[0]) if urls else "", prefixes)
