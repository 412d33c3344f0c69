"""Bringing a merge to the files: that of a sync, or one at which a plain `git pull` stopped."""

import os
from contextlib import suppress

from gitmem.errors import Busy, GitmemError
from gitmem.git import log
from gitmem.git.program import GitFailed, ask, git, is_ancestor, listed
from gitmem.git.repository import Repository
from gitmem.git.skeleton import UPSTREAM
from gitmem.git.tombstones import Tombstones
from gitmem.history import cleaning
from gitmem.state.journal import Journal
from gitmem.store import journal
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync.combine import merge_commit


def merge(repository: Repository, theirs: str, proposed: str = "", last_fetched: str = "") -> None:
    """The caller holds gitmem's lock. git checks the result out, and refuses to overwrite an uncommitted edit."""
    root, head = repository.root, repository.head()
    base = ask(root, "merge-base", head, theirs)
    if base == theirs:
        return
    if not base and repository.is_shallow:
        return _follow(repository, theirs, last_fetched)
    merged = theirs if base == head else merge_commit(repository, head, theirs, proposed)
    try:
        git(root, "merge", "--quiet", "--ff-only", merged)
    except GitFailed as error:
        if edited := [line.strip() for line in error.output.splitlines() if line.startswith("\t")]:
            cure = "see why with `gitmem status`, then correct or remove it"
            raise GitmemError(
                f"{root / edited[0]} changed on the remote and has an uncommitted edit here; {cure}."
            ) from None
        if repository.busy() or repository.head() != head or ".lock" in error.output:
            raise Busy(f"git is at work in {repository.root}; try again when it has finished.") from None
        raise


def finish(store: Memories) -> None:
    """Make again, in our own way, each merge at which git stopped, unless the user has begun to settle it by hand."""
    for store_dir in store.versioned_dirs():
        if store_dir.is_merging:
            # The user's git may hold the index just now; the next call tries again.
            with suppress(GitmemError, FileNotFoundError), store.runtime.lock.held(timeout=2):
                _finish(store, store_dir)


def _follow(repository: Repository, theirs: str, last_fetched: str) -> None:
    """A remote that is shallow too, or that a purge rewrote, may share no commit with a shallow clone.

    Unless we have changes of our own, its history replaces ours. One that was started afresh never does.
    """
    root, ends = repository.root, repository.shallow_ends()
    is_shallow_too = not ends.isdisjoint(ask(root, "rev-list", "--max-parents=0", theirs).split())
    # The reflog alone would not do: cloning writes none, and obeying a purge deletes it.
    received = [*ends, *last_fetched.split(), *ask(root, "rev-list", "--walk-reflogs", UPSTREAM).split()]
    own_changes = log.changes(repository, revisions=["--ignore-missing", "HEAD", "--not", *received])
    if own_changes or not (is_shallow_too or Tombstones.at(root, theirs).lines):
        repository.require_whole_history("merge your changes with the remote's")
    git(root, "checkout", "--quiet", "-B", "main", theirs)


def _finish(store: Memories, store_dir: StoreDir) -> None:
    repository, root = store_dir.git, store_dir.root
    theirs, *more = (repository.git_dir / "MERGE_HEAD").read_text().split() or [""]
    if more or not theirs or repository.branch() == "HEAD" or (repository.git_dir / "index.lock").exists():
        return
    unmerged = {entry.partition("\t")[2] for entry in listed(root, "ls-files", "--unmerged")}
    journaled = _journaled(store, store_dir) - unmerged
    if _taken_over(repository, theirs, unmerged, journaled):
        return

    def abort() -> None:
        # git refuses to abort over an unstaged edit. The journal puts these back.
        git(root, "update-index", "--add", "--remove", "-z", "--stdin", stdin=os.fsencode("\0".join(journaled)))
        git(root, "merge", "--abort")

    tombstones = Tombstones.at(root, "HEAD", theirs)
    if any(is_ancestor(root, stale, side) for stale in tombstones.replaced() for side in ("HEAD", theirs)):
        with repository.slow_lock.held(timeout=0):  # One side is from before a purge, and is rewritten first.
            abort()
            merge(repository, cleaning.apply(store, store_dir, tombstones).commits.get(theirs, theirs))
    elif unmerged:
        abort()
        merge(repository, theirs)
        journal.commit(store.runtime, store_dir)


def _journaled(store: Memories, store_dir: StoreDir) -> set[str]:
    """The files that gitmem has written and could not commit yet, and that nobody has edited since."""
    writes = {write.key: write.data for write in Journal(store.database, store_dir.identity).waiting()}
    return {key for key, data in writes.items() if store_dir.read(key) == data}


def _taken_over(repository: Repository, theirs: str, unmerged: set[str], journaled: set[str]) -> bool:
    """Whether anything was edited, staged or marked as resolved after git stopped. An abort would lose that."""
    root, stopped = repository.root, (repository.git_dir / "MERGE_HEAD").stat().st_mtime_ns
    staged = set(listed(root, "diff-index", "--cached", "--name-only", "HEAD")) - journaled
    brought = unmerged.union(listed(root, "diff-tree", "-r", "--name-only", "HEAD", theirs))
    edited = any(os.path.lexists(root / path) and (root / path).lstat().st_mtime_ns > stopped for path in staged)
    return edited or not staged <= brought or bool(listed(root, "ls-files", "--resolve-undo"))
