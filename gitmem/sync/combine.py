"""The merge of two commits, made without touching the files on disk.

`git merge` would do for most, but it stops at an edit against a forget, pairs files by likeness instead of by id, and
first copies uncommitted edits, which no gate has seen, into git's objects.
"""

from gitmem.git import log, skeleton
from gitmem.git.log import File
from gitmem.git.message import Message
from gitmem.git.objects import Batch
from gitmem.git.program import ask
from gitmem.git.repository import Repository
from gitmem.sync import driver


def merge_commit(repository: Repository, ours: str, theirs: str, proposed: str = "") -> str:
    """Our changes since the common ancestor, applied to their tree. `proposed` is the tip of our pull request."""
    base = ask(repository.root, "merge-base", ours, theirs)
    mine, other = (log.by_origin(log.between(repository, base, side)) for side in (ours, theirs))
    proposed = proposed if proposed and proposed in repository.objects else ""  # A purge may have replaced it.
    batch = Batch(repository.objects)
    removals: dict[str, str | None] = {}
    results: dict[str, str | None] = {}
    for origin, change in mine.items():
        rival = other.get(origin) or File(origin, change.old, change.old)
        if proposed and not change.old and rival.new and change.new == repository.blob_id(origin, proposed):
            continue  # Our new file was merged by squashing, and their version is the later one.
        removals[rival.path] = None
        if blob := _merged_blob(repository, batch, change, rival):
            # A move wins over staying put; of two moves, theirs.
            results[rival.path if rival.path != origin else change.path] = blob
    for path, blob in results.items():
        # We moved a memory to where they put another of that name.
        if blob and path not in removals and (there := repository.blob_id(path, theirs)):
            results[path] = _merged_blob(repository, batch, File(path, None, blob), File(path, None, there))
    tree = repository.trees.changed(repository.tree(theirs), removals | results, batch)
    message = Message("Merge memories from another clone", source="sync")
    commit = batch.add_commit(tree, [ours, theirs], message.text(), repository.identity())
    batch.write()
    return commit


def _merged_blob(repository: Repository, batch: Batch, mine: File, other: File) -> str | None:
    if mine.old in (mine.new, other.new) or mine.new == other.new:
        return other.new if mine.old == mine.new else mine.new
    if not mine.new or not other.new:
        # An edit beats a forget, unless it is only gitmem's own upkeep.
        edit = other.new or mine.new
        is_upkeep = mine.old and edit and driver.is_upkeep(repository.read(mine.old), repository.read(edit))
        return None if is_upkeep else edit
    if mine.path.startswith((skeleton.MANIFEST, skeleton.PROJECTS)):
        return other.new  # The first to reach the remote decides.
    merge = driver.merge_memory if log.is_memory(mine.path) else driver.merge_lines
    return batch.add_blob(merge(*(repository.read(id) if id else b"" for id in (mine.old, mine.new, other.new))))
