"""What must not leave this machine. gitmem never commits it, but plain git can."""

from gitmem.errors import Refused
from gitmem.git import log
from gitmem.git.program import git, read_objects
from gitmem.memory.model import GLOBAL, id_of
from gitmem.redact import find
from gitmem.store.store_dir import StoreDir
from gitmem.text import one_line


def check_outgoing(store_dir: StoreDir, head: str, upstream: str) -> None:
    """Look at every file version and commit message that a push of `head` would publish."""
    commits = [head, *([f"^{upstream}"] if upstream else [])]
    listing = git(store_dir.root, "rev-list", "--objects", "--filter=object:type=blob", *commits).decode(
        errors="replace"
    )
    paths = {id: path for id, _, path in (line.partition(" ") for line in listing.split("\n")[:-1])}
    paths |= dict.fromkeys(git(store_dir.root, "rev-list", *commits).decode().split(), "")
    for id, data in read_objects(store_dir.root, paths):
        path = paths[id]
        if secret := find((data if path else data.partition(b"\n\n")[2]).decode(errors="replace")):
            place = f"{path}:{secret.line}" if path else f"the message of {id[:12]}"
            raise _refusal(store_dir, path, f"{place} holds a secret ({secret.kind})")
    for change in log.changes(store_dir.git, revisions=commits) if store_dir.is_team else ():
        for path, _, new in change.files:
            if new and (path.split("/")[1] == GLOBAL or path.split("/")[2] == "session"):
                raise _refusal(store_dir, path, f"{path} is a global memory or a session record, which no team gets")


def _refusal(store_dir: StoreDir, path: str, cause: str) -> Refused:
    cure = (
        f"run `gitmem purge {id_of(path)}`"
        if log.is_memory(path)
        else f"rewrite that commit with git in {store_dir.root}"
    )
    return Refused(one_line(f"Nothing was pushed, because in an unpushed commit {cause}; {cure}.", 600))
