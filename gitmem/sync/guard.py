"""What must not leave this machine. gitmem never commits it, but plain git can."""

from pathlib import Path

from gitmem.errors import Refused
from gitmem.git import config, log, skeleton
from gitmem.git.program import git, is_ancestor, read_objects
from gitmem.git.repository import Repository
from gitmem.memory.key import Key
from gitmem.memory.model import GLOBAL
from gitmem.redact import find
from gitmem.text import one_line

MAX_CHECKED_BYTES = 64 << 20


def check_push(root: Path, updates: str) -> None:
    """`updates` is what git gives a pre-push hook: for each ref, its name and commit here, then on the remote."""
    for update in updates.splitlines():
        _, ours, _, theirs = update.rsplit(" ", 3)
        if ours.strip("0"):
            # A new branch or tag adds only what the remote's main lacks.
            known = theirs if theirs.strip("0") else skeleton.UPSTREAM
            check_outgoing(Repository(root), ours, known)


def check_outgoing(repository: Repository, head: str, upstream: str) -> None:
    """Look at every file version and commit message that a push of `head` would publish."""
    root, commits = repository.root, ["--ignore-missing", head, *([f"^{upstream}"] if upstream else [])]
    listing = git(root, "rev-list", "--objects", "--filter=object:type=blob", *commits).decode(errors="replace")
    paths = {id: path for id, _, path in (line.partition(" ") for line in listing.split("\n")[:-1])}
    paths |= dict.fromkeys(git(root, "rev-list", *commits).decode().split(), "")
    for id, size in log.sizes(root, paths).items():
        if size > MAX_CHECKED_BYTES:
            raise _refusal(root, paths[id], f"{paths[id] or id} is too large to check for secrets ({size >> 20} MB)")
    for id, data in read_objects(root, paths):
        path = paths[id]
        if secret := find((data if path else data.partition(b"\n\n")[2]).decode(errors="replace")):
            place = f"{path}:{secret.line}" if path else f"the message of {id[:12]}"
            raise _refusal(root, path, f"{place} holds a secret ({secret.kind})")
    is_joined = config.get(config.local(repository.git_dir), "gitmem.team")
    if is_joined or is_ancestor(root, skeleton.FIRST_COMMITS["team"], head):
        for path, _, new in (file for change in log.changes(repository, revisions=commits) for file in change.files):
            if new and (Key.of(path).repo == GLOBAL or Key.of(path).type == "session"):
                raise _refusal(root, path, f"{path} is a global memory or a session record, which no team gets")


def _refusal(root: Path, path: str, cause: str) -> Refused:
    cure = f"run `gitmem purge {Key.of(path).id}`" if log.is_memory(path) else f"rewrite that commit with git in {root}"
    return Refused(one_line(f"Nothing was pushed, because in an unpushed commit {cause}; {cure}.", 600))
