"""Which project a folder belongs to, found by reading `.git` and never by starting git."""

import os
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.home import expand
from gitmem.memory.names import folder_name, suffix, tame

DEFAULT = "default"
_URL = re.compile(r"\w[\w+.-]*://(?:[^/]*@)?([^/:]+)(?::\d*)?/+(.+)|(?:[^/]*@)?([^/:]{2,}):/*(.+)")
_MAX_URL_CHARS = 4096  # a failing match takes the square of its length
_SSH_HOSTS = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com", "ssh.dev.azure.com": "dev.azure.com"}


class Project(NamedTuple):
    name: str
    root: Path | None = None  # the top of this working tree
    git_dir: Path | None = None  # shared by all of its worktrees
    host: str = ""  # of the remote that gave the name
    chosen: bool = False  # the name comes from `git config gitmem.repo`

    @property
    def main_folder(self) -> Path | None:
        return _main_folder(self.git_dir) if self.git_dir else self.root

    @property
    def name_on_second_host(self) -> str:
        return f"{self.name}--{suffix(self.host)}"


def locate(folder: Path | None, depth: int = 0) -> Project:
    if folder is None:
        return Project(DEFAULT)
    folder = Path(os.path.realpath(folder))
    for root in (folder, *folder.parents):
        if git_dir := _git_dir(root):
            break
    else:
        return Project(_local_name(folder), folder)
    facts = (git_dir / "config").stat()
    chosen, url = _read_config(git_dir / "config", (facts.st_ino, facts.st_mtime_ns, facts.st_size))
    if chosen:
        return Project(folder_name(chosen, "repo"), root, git_dir, chosen=True)
    if not url:
        return Project(_local_name(_main_folder(git_dir)), root, git_dir)
    if remote := parse_remote(url):
        return Project(remote[1], root, git_dir, remote[0])
    origin = Path(os.path.realpath(_main_folder(git_dir) / url.removeprefix("file://")))
    if _git_dir(origin) and depth < 4:
        return locate(origin, depth + 1)._replace(root=root, git_dir=git_dir)
    return Project(tame(f"{origin.parent.name}--{origin.name.removesuffix('.git')}"), root, git_dir, str(origin.parent))


def parse_remote(url: str) -> tuple[str, str] | None:
    """The host and `owner--name`, the same for every spelling of one remote. None for a local path."""
    match = None if url.startswith("file://") else _URL.fullmatch(url.strip()[:_MAX_URL_CHARS])
    if not match:
        return None
    # `github.com-work` is the usual alias for a second SSH key.
    host = re.sub(r"(\.(?:com|org))-[\w-]+$", r"\1", (match[1] or match[3]).lower().removeprefix("www."))
    path = (match[2] or match[4]).partition("?")[0].rstrip("/").removesuffix(".git")
    parts = [part.lstrip("~") for part in re.sub(r"^(v3|scm)/", "", path).split("/") if part not in ("", "_git")]
    return _SSH_HOSTS.get(host, host), tame("--".join(parts))


def is_excluded(folder: Path | None, patterns: Sequence[str], env: Mapping[str, str]) -> bool:
    """Patterns are repo names, folder names or paths. A project's worktrees and subfolders go with it."""
    if not patterns:
        return False
    project = locate(folder)
    places = [Path(os.path.realpath(folder))] if folder else []
    places += [project.main_folder] if project.main_folder else []
    names = {project.name, project.name_on_second_host} | {part.lower() for place in places for part in place.parts}
    paths = [os.path.realpath(path) for pattern in patterns if os.path.isabs(path := expand(pattern, env))]
    return any(pattern.lower().rstrip("/").replace("/", "--") in names for pattern in patterns) or any(
        place.is_relative_to(path) for place in places for path in paths
    )


def _git_dir(root: Path) -> Path | None:
    git_dir = root / ".git"
    if os.path.isfile(git_dir):
        git_dir = root / os.fsdecode(git_dir.read_bytes()).removeprefix("gitdir:").strip()
        if os.path.isfile(common := git_dir / "commondir"):
            git_dir = git_dir / os.fsdecode(common.read_bytes()).strip()
    return Path(os.path.realpath(git_dir)) if os.path.isfile(git_dir / "config") else None


def _main_folder(git_dir: Path) -> Path:
    return git_dir.parent if git_dir.name == ".git" else git_dir


def _local_name(folder: Path) -> str:
    readable = re.sub(r"\W+", "-", folder.name).strip("-_")[:40] or "project"
    return tame(f"{readable}-{suffix(str(folder))}")


@lru_cache(maxsize=256)
def _read_config(path: Path, stamp: tuple[int, ...]) -> tuple[str, str]:
    """`gitmem.repo`, and the URL of `origin` or else of the first remote."""
    from dulwich.config import ConfigFile

    try:
        config = ConfigFile.from_path(path)
    except ValueError as error:
        raise GitmemError(f"{path} is not valid ({error}); correct it.") from None
    remotes = sorted((name for name in config.sections() if name[0] == b"remote"), key=lambda n: n[-1] != b"origin")
    urls = [url for remote in remotes for url in config.get_multivar(remote, b"url")]
    chosen = config.get((b"gitmem",), b"repo") if (b"gitmem",) in config and b"repo" in config[(b"gitmem",)] else b""
    return os.fsdecode(chosen), os.fsdecode(urls[0]) if urls else ""
