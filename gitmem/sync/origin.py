"""Talking to a store's remote, with the user's own git credentials."""

import re
import tempfile
from pathlib import Path
from subprocess import CompletedProcess

from gitmem.errors import GitmemError
from gitmem.git import config, skeleton
from gitmem.git.program import GitFailed, ask, commit_named, git, is_ancestor, run, without_credentials
from gitmem.git.skeleton import BRANCH, UPSTREAM, Kind
from gitmem.project import locate, parse_remote
from gitmem.store.store_dir import StoreDir

# What a hosting site offers to put in a new repository.
_STARTER_FILE = re.compile(r"(?i:readme|licen[cs]e)(\.\w+)?|\.git(ignore|attributes)")
_LOST_RACE = re.compile(r"\[rejected\]|cannot lock ref|failed to (lock|update ref)|incorrect old value|already exists")
_LINK = re.compile(r"^remote:.*?(https?://\S*(?:pull|merge_requests|compare)\S*)", re.MULTILINE)


class Declined(GitmemError):
    """The remote was reached, and its rules refused the push."""


class Origin:
    def __init__(self, store_dir: StoreDir, interactive: bool = False) -> None:
        self._git, self._root, self._interactive = store_dir.git, store_dir.root, interactive
        self._kind: Kind = "team" if store_dir.is_team else "personal"
        self.url = config.get(config.local(self._git.git_dir), "remote.origin.url")  # may hold a token
        self.name = without_credentials(self.url)

    def fetch(self, retries: int = 2) -> str:
        """The remote's main, or nothing if it is yet to get one. Refuses a remote that is no store of our kind."""
        root, kind, options = self._root, self._kind, ["--quiet", "--no-tags", "--no-write-fetch-head"]
        if kind == "team":  # A job in CI may be given only a shallow clone of its team's store.
            options.append("--update-shallow")
        try:
            _contact(root, self._interactive, "fetch", *options, "origin", f"+{BRANCH}:{UPSTREAM}")
        except GitFailed as error:
            if retries and "cannot lock ref" in error.output:  # The user's own git fetched or pushed just then.
                return self.fetch(retries - 1)
            if "couldn't find remote ref" not in error.output:
                raise _unreachable(self.url, error) from None
            git(root, "update-ref", "-d", UPSTREAM)
            inspect(self.url, kind, self._interactive, root)
            return ""
        if not (theirs := commit_named(root, UPSTREAM)):
            raise GitmemError(f"{self.name} is a shallow clone; run `git fetch --unshallow` in it, or use its remote.")
        try:
            starts_as_ours = self._git.is_shallow or is_ancestor(root, skeleton.FIRST_COMMITS[kind], theirs)
            if _is_store(root, theirs, kind, self.name) and not starts_as_ours:
                skeleton.require_kind(self.name, kind, None)
        except GitmemError:
            git(root, "update-ref", "-d", UPSTREAM)
            raise
        return theirs

    def push(self, commit: str, replacing: str = "") -> bool:
        """False if another clone pushed first. `replacing` is the tip of a history that is to give way."""
        try:
            self._push(f"{commit}:{BRANCH}", *([f"--force-with-lease={BRANCH}:{replacing}"] if replacing else []))
        except GitFailed as error:
            if _LOST_RACE.search(error.output):
                return False
            cure = "allow forced pushes to main" if replacing else "check that you may push to main"
            kind = Declined if "[remote rejected]" in error.output else GitmemError
            raise kind(f"{self.name} did not take the push ({error.reason}); {cure}.") from None
        return True

    def push_branch(self, commit: str, branch: str) -> str:
        """Returns the address at which the remote offers to open a pull request, as hosting sites do."""
        try:
            said = self._push(f"{commit}:refs/heads/{branch}")
        except GitFailed as error:
            raise Declined(f"{self.name} did not take the branch {branch} ({error.reason}).") from None
        return link[1] if (link := _LINK.search(said)) else ""

    def _push(self, *arguments: str) -> str:
        """What the remote said. The caller has looked for secrets, so the store's hook need not."""
        command = ("-c", "gitmem.checked=true", "push", "--quiet", "--no-follow-tags", "origin", *arguments)
        said = _contact(self._root, self._interactive, *command).stderr
        return without_credentials(said.decode(errors="replace"))


def point_at(store_dir: StoreDir, url: str) -> None:
    if url != Origin(store_dir).url:
        git(store_dir.root, "update-ref", "-d", UPSTREAM)
    fetch = "+refs/heads/*:refs/remotes/origin/*"
    config.put(store_dir.git.git_dir, {"remote.origin.url": url, "remote.origin.fetch": fetch})


def typed(url: str, folder: Path | None) -> str:
    """A remote as the user typed it in `folder`, in a form that means the same from inside the store."""
    url = url.strip()
    if not url or url.startswith("-") or not url.isprintable():
        raise GitmemError("That is no git URL; give one such as git@github.com:you/memories.git.")
    if not re.match(r"[^/]{2,}:", url):
        url = str(((folder or Path()) / Path(url).expanduser()).resolve())
    # A young project may hold only a README, as a new store's remote does.
    project = locate(folder)
    if project.git_dir and project.root and not (project.root / skeleton.MANIFEST).exists():
        own = (str(project.root), ask(project.root, "config", "remote.origin.url"))
        if address(url) in map(address, own):
            raise GitmemError("That is this project's own repository; memories need a repository to themselves.")
    return url


def address(url: str) -> object:
    """Equal for the SSH and HTTPS spellings of one remote."""
    return parse_remote(url) or url


def inspect(url: str, kind: Kind, interactive: bool, root: Path) -> None:
    """Refuse a wrong URL by its latest commit alone, before anything of it reaches a store."""
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        try:
            heads = _contact(root, interactive, "ls-remote", "--heads", "--", url).stdout.split()[1::2]
            if not heads:
                return
            git(scratch, "init", "--quiet", "--template=")
            branch = BRANCH if BRANCH.encode() in heads else heads[0].decode(errors="replace")
            _contact(scratch, interactive, "fetch", "--quiet", "--depth=1", "--", url, branch)
        except GitFailed as error:
            raise _unreachable(url, error) from None
        _is_store(scratch, "FETCH_HEAD", kind, without_credentials(url))


def _is_store(root: Path, commit: str, kind: Kind, name: str) -> bool:
    """False for a new repository that holds only a README or the like. Anything else is refused."""
    names = ask(root, "ls-tree", "--name-only", commit).splitlines()
    if names and all(map(_STARTER_FILE.fullmatch, names)):
        return False
    manifest = run(root, "cat-file", "blob", f"{commit}:{skeleton.MANIFEST}").stdout
    skeleton.require_kind(name, kind, skeleton.kind_in(manifest, name))
    return True


def _unreachable(url: str, error: GitFailed) -> GitmemError:
    cure = "check the address, the network and your git credentials"
    return GitmemError(f"{without_credentials(url)} could not be reached ({error.reason}); {cure}.")


def _contact(root: Path, interactive: bool, *arguments: str) -> CompletedProcess[bytes]:
    done = run(root, *arguments, interactive=interactive, timeout=1800 if interactive else 120)
    if done.returncode:
        raise GitFailed(arguments, done.stderr.decode(errors="replace"))
    return done
