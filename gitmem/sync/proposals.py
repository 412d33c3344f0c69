"""Pushing to a team whose `main` is protected: our commits go to a branch, and stay on our own `main` meanwhile."""

from contextlib import suppress

from gitmem.git import skeleton
from gitmem.git.program import ask, git
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import status
from gitmem.sync.origin import Declined, Origin


def push(store: Memories, store_dir: StoreDir, remote: Origin, head: str, theirs: str) -> bool:
    """To main if the remote takes that, else to a branch. False if another clone pushed first."""
    known = status.states(store, store_dir).load()
    # A pull request that was squashed or rebased leaves main with our files and without our commits.
    is_merged = bool(known.branch and theirs) and store_dir.git.tree(head) == store_dir.git.tree(theirs)
    try:
        if not is_merged and not remote.push(head):
            return False
    except Declined as refusal:
        if not theirs or not _propose(store, store_dir, remote, head, theirs):
            raise refusal from None
        return True
    if is_merged:
        _propose(store, store_dir, remote, head, theirs)  # If the user took it back, the open request must show that.
        with store.runtime.lock.held():
            if store_dir.git.head() != head:
                return False
            git(store_dir.root, "update-ref", "-m", "merged: gitmem", skeleton.BRANCH, theirs, head)
    close(store, store_dir)
    return True


def close(store: Memories, store_dir: StoreDir) -> None:
    status.states(store, store_dir).update(branch="", proposed="", link="")


def _propose(store: Memories, store_dir: StoreDir, remote: Origin, head: str, theirs: str) -> bool:
    """A branch is pushed only when there is new work, so a request that the team closed stays closed."""
    states = status.states(store, store_dir)
    known = states.load()
    new_work = ("rev-list", "--no-merges", "--ignore-missing", head, "--not", theirs, known.proposed)
    if known.branch and not ask(store_dir.root, *new_work):
        return True
    # Where a reviewer has added to the first, it cannot be moved, and a second one is made.
    for branch in filter(None, (known.branch, f"gitmem/{head[:8]}")):
        with suppress(Declined):
            link = remote.push_branch(head, branch) or (known.link if branch == known.branch else "")
            states.update(branch=branch, proposed=head, link=link)
            return True
    return False
