"""From a write to its commit, by way of the journal, which puts back what a crash or the user's git lost."""

import json
import time
from collections.abc import Mapping, Sequence
from itertools import groupby

from gitmem.errors import Busy, Unreadable
from gitmem.git import log
from gitmem.git.message import Message
from gitmem.git.program import ask
from gitmem.git.tombstones import Tombstones
from gitmem.memory.model import blob_id
from gitmem.memory.names import suffix
from gitmem.state.heads import Head, Heads
from gitmem.state.journal import Journal, Write
from gitmem.state.team_texts import TeamTexts
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir, is_memory_path
from gitmem.text import one_line

_TOGETHER = 50  # commits that are made at once; their trees are held in memory


def write(runtime: Runtime, store_dir: StoreDir, changes: Mapping[str, bytes | None], message: Message) -> None:
    """Journal the changes, then make them on disk. They become one commit. The caller holds the lock."""
    before = {key: store_dir.read(key) for key in changes}
    batch = note(runtime, store_dir, changes, message, before)
    done = []
    try:
        for key, data in changes.items():
            if data != before[key]:
                store_dir.write(key, data)
                done.append(key)
    except (OSError, Unreadable):
        # The caller is told of the failure, so nothing of the change may turn up later.
        _journal(runtime, store_dir).withdraw(batch)
        for key in done:
            store_dir.write(key, before[key])
        raise


def note(
    runtime: Runtime,
    store_dir: StoreDir,
    changes: Mapping[str, bytes | None],
    message: Message,
    before: Mapping[str, bytes | None] | None = None,
) -> str:
    """Journal changes that are on disk already, or are about to be."""
    batch, now, said = suffix(length=12), time.time(), json.dumps(message._asdict())
    bases = {key: _id(before[key]) if before else store_dir.git.blob_id(key) for key in changes}
    writes = (Write(batch, now, key, bases[key], _id(data), said, data) for key, data in changes.items())
    with runtime.database.transaction():
        _journal(runtime, store_dir).add(writes)
        if store_dir.is_team:  # The user need not accept what they wrote themselves.
            texts = TeamTexts(runtime.database, store_dir.identity)
            for key in filter(is_memory_path, changes):
                texts.written(key, bases[key], _id(changes[key]))
    return batch


def subject(verb: str, titles: Sequence[str]) -> str:
    """The first line of a commit that does one thing to these memories."""
    return one_line(f"{verb}: {titles[0]}", 100) if len(titles) == 1 else f"{verb} {len(titles):,} memories"


def is_vetted(runtime: Runtime, store_dir: StoreDir, key: str, revision: str) -> bool:
    """Whether these bytes came down the write road or from git, and not straight from an editor."""
    return _journal(runtime, store_dir).holds(key, revision) or store_dir.git.blob_id(key) == revision


def waiting(runtime: Runtime) -> tuple[int, float]:
    """How many writes to the open stores are not committed yet, and the time of the oldest."""
    backlogs = [_journal(runtime, store_dir).backlog() for store_dir in runtime.store_dirs()]
    return sum(number for number, _ in backlogs), min((oldest for number, oldest in backlogs if number), default=0)


def commit(runtime: Runtime, store_dir: StoreDir, patience: float = 0) -> bool:
    """Commit what is waiting, in order. False if git stayed busy for `patience` seconds."""
    deadline = time.monotonic() + patience
    while True:
        try:
            with runtime.lock.held(timeout=max(patience, 2)):
                _commit_waiting(runtime, store_dir)
            return True
        except Busy:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)


def _journal(runtime: Runtime, store_dir: StoreDir) -> Journal:
    return Journal(runtime.database, store_dir.identity)


def _commit_waiting(runtime: Runtime, store_dir: StoreDir) -> None:
    git = store_dir.git
    git.repair()
    if reason := git.busy():
        raise Busy(reason)
    journal, heads = _journal(runtime, store_dir), Heads(runtime.database, store_dir.identity)
    head = heads.get(store_dir.name) or Head()
    if (found := git.head()) != head.commit:
        _requeue_lost(journal, store_dir)
        heads.put(store_dir.name, head := Head(found, moved_to=found))
    writes = journal.waiting()
    for last in {write.key: write for write in writes}.values():
        _put_back(runtime, store_dir, last)
    batches = [list(batch) for _, batch in groupby(writes, key=lambda write: write.batch)]
    for start in range(0, len(batches), _TOGETHER):
        some = batches[start : start + _TOGETHER]
        steps = [({w.key: w.data for w in batch}, Message(**json.loads(batch[0].message))) for batch in some]
        head = head._replace(commit=git.commit_each(steps) or head.commit)
        with runtime.database.transaction():
            journal.mark_committed([write for batch in some for write in batch])
            heads.put(store_dir.name, head)


def _put_back(runtime: Runtime, store_dir: StoreDir, write: Write) -> None:
    """Redo a write that a crash cut short or that an aborted rebase or a stash took off the disk."""
    try:
        on_disk = store_dir.read(write.key)
    except Unreadable:
        return
    if on_disk != write.data and _id(on_disk) in (write.base, store_dir.git.blob_id(write.key)):
        store_dir.write(write.key, write.data)
        runtime.mark_stale()


def _requeue_lost(journal: Journal, store_dir: StoreDir) -> None:
    """Someone else moved HEAD. A write of ours that is neither there nor in its history may have been lost."""
    git = store_dir.git
    if not (missing := [write for write in journal.committed() if git.blob_id(write.key) != write.revision]):
        return
    purged, given_away = Tombstones.on_disk(store_dir.root), _given_away(store_dir)
    for write in missing:
        revision = write.revision or ""
        if (
            git.blob_id(write.key) in (None, write.base)
            # Only a person prunes git's objects this soon, and a copy that was made earlier never had them.
            and revision in git.objects
            and not purged.names_file(write.key)
            and not any(git.blob_id(write.key, commit) == revision for commit in given_away)
            and not log.ever_held(git, write.key, revision)
        ):
            journal.queue_again(write)
        else:
            journal.drop(write)


def _given_away(store_dir: StoreDir) -> list[str]:
    """Commits that a remote has had, or that `git filter-branch` replaced. What they held was removed on purpose."""
    earlier = ask(store_dir.root, "rev-list", "--walk-reflogs", "--remotes")
    present = ask(store_dir.root, "rev-parse", "--remotes", "--glob=refs/original")
    return list(dict.fromkeys(present.split() + earlier.split()))


def _id(data: bytes | None) -> str | None:
    return None if data is None else blob_id(data)
