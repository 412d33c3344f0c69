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
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync.combine import merge_commit


def merge(repository: Repository, theirs: str, proposed: str = "") -> None:
    """The caller holds gitmem's lock. git checks the result out, and refuses to overwrite an uncommitted edit."""
    root, head = repository.root, repository.head()
    base = ask(root, "merge-base", head, theirs)
    if base == theirs:
        return
    if not base and repository.is_shallow:
        return _follow(repository, theirs)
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
    """Complete each merge that stopped at a conflict, unless the user has begun to settle it by hand."""
    for store_dir in store.versioned_dirs():
        if store_dir.is_merging:
            # The user's git may hold the index just now; the next call tries again.
            with suppress(Busy, GitFailed, FileNotFoundError), store.runtime.lock.held(timeout=2):
                _finish(store, store_dir)


def _follow(repository: Repository, theirs: str) -> None:
    """A shallow remote may share no commit with us. Unless we have changes of our own, its history replaces ours."""
    fetched_before = ask(repository.root, "rev-list", "--walk-reflogs", UPSTREAM).split()
    if log.changes(repository, revisions=["HEAD", "--not", *fetched_before]):
        repository.require_whole_history("merge your changes with the remote's")
    git(repository.root, "checkout", "--quiet", "-B", "main", theirs)


def _finish(store: Memories, store_dir: StoreDir) -> None:
    repository, root = store_dir.git, store_dir.root
    theirs, *more = (repository.git_dir / "MERGE_HEAD").read_text().split() or [""]
    if more or not theirs or repository.branch() == "HEAD" or (repository.git_dir / "index.lock").exists():
        return
    unmerged = {entry.partition("\t")[2] for entry in listed(root, "ls-files", "--unmerged")}
    # The branch moves first, so a run that was cut short is known by the merge being there already.
    if ask(root, "rev-parse", "--quiet", "--verify", "HEAD^2") != theirs:
        if _taken_over(repository, unmerged) or _merge_across_purge(store, store_dir, theirs) or not unmerged:
            return
        head = repository.head()
        git(root, "update-ref", "-m", "merge: gitmem", "HEAD", merge_commit(repository, head, theirs), head)
    involved = {file.path for side in ("HEAD^1", "HEAD^2") for file in log.between(repository, side, "HEAD")}
    staged = set(listed(root, "diff-index", "--cached", "--name-only", "HEAD"))
    _check_out(repository, unmerged | (involved & staged))
    git(root, "merge", "--quit")


def _merge_across_purge(store: Memories, store_dir: StoreDir, theirs: str) -> bool:
    """If one side is from before a purge, start again from its rewritten history."""
    tombstones = Tombstones.at(store_dir.root, "HEAD", theirs)
    if not any(
        is_ancestor(store_dir.root, stale, side) for stale in tombstones.replaced() for side in ("HEAD", theirs)
    ):
        return False
    with store_dir.git.slow_lock.held(timeout=0):
        git(store_dir.root, "merge", "--abort")
        merge(store_dir.git, cleaning.apply(store, store_dir, tombstones).commits.get(theirs, theirs))
    return True


def _taken_over(repository: Repository, unmerged: set[str]) -> bool:
    """Whether a conflicted file was edited, or marked as resolved, after git stopped."""
    stopped = (repository.git_dir / "MERGE_HEAD").stat().st_mtime_ns
    files = [repository.root / path for path in unmerged]
    edited = any(os.path.lexists(file) and file.lstat().st_mtime_ns > stopped for file in files)
    return edited or bool(listed(repository.root, "ls-files", "--resolve-undo"))


def _check_out(repository: Repository, paths: set[str]) -> None:
    kept = {path for path in paths if repository.blob_id(path)}
    options = ("--quiet", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
    for command, names in ((("rm", *options), paths - kept), (("checkout", *options, "HEAD"), kept)):
        if names:
            git(repository.root, *command, stdin=os.fsencode("\0".join(names)))
