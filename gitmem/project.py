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


def branch(project: Project) -> str:
    """The branch that is checked out in this working tree. Empty if there is none."""
    own = project.root and _own_git_dir(project.root)
    return _symbolic_ref(project, own, "HEAD").removeprefix("refs/heads/") if own and project.git_dir else ""


def default_branch(project: Project) -> str:
    """What `origin` calls its default branch, or else the first usual name that exists. Empty if neither does."""
    if not project.git_dir:
        return ""
    if target := _symbolic_ref(project, project.git_dir, "refs/remotes/origin/HEAD"):
        return target.removeprefix("refs/remotes/origin/")
    names = {*branches(project), branch(project)}
    usual = next((name for name in ("main", "master", "trunk", "develop") if name in names), "")
    return usual or (names.pop() if len(names) == 1 else "")


def branches(project: Project) -> dict[str, str]:
    """The commit of each local branch."""
    from dulwich.refs import DiskRefsContainer, Ref  # Most hooks never need dulwich, which is slow to import.

    if not project.git_dir:
        return {}
    if (project.git_dir / "reftable").is_dir():
        listed = _ask_git(project, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in listed.splitlines())
    commits = DiskRefsContainer(project.git_dir).as_dict(Ref(b"refs/heads"))
    return {os.fsdecode(name): commit.decode() for name, commit in commits.items()}


def _symbolic_ref(project: Project, git_dir: Path, name: str) -> str:
    if (git_dir / "reftable").is_dir():
        return _ask_git(project, "symbolic-ref", "--quiet", name)
    try:
        text = os.fsdecode((git_dir / name).read_bytes())
    except OSError:
        return ""
    return text.removeprefix("ref:").strip() if text.startswith("ref:") else ""


def _ask_git(project: Project, *arguments: str) -> str:
    """Only git itself reads a reftable reliably."""
    import subprocess  # Slow to import, and few projects need it.

    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(["git", *arguments], cwd=project.root, env=env, capture_output=True, timeout=5)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout).strip()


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


def _own_git_dir(root: Path) -> Path:
    """In a worktree or a submodule, `.git` is a file that names it."""
    if os.path.isfile(marker := root / ".git"):
        return root / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
    return marker


def _git_dir(root: Path) -> Path | None:
    git_dir = _own_git_dir(root)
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
