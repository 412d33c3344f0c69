"""A second copy of every write, which the user's own git cannot touch, and the queue of commits to make."""

import json
import time
from collections.abc import Mapping
from itertools import groupby

from gitmem.errors import Busy, Unreadable
from gitmem.git.message import Message
from gitmem.git.tombstones import Tombstones
from gitmem.memory.model import blob_id
from gitmem.memory.names import suffix
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir

KEPT_DAYS = 14
_TOGETHER = 50  # commits in one landing; their trees are held in memory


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
    except OSError:
        # The caller is told of the failure, so nothing of the change may turn up later.
        for key in done:
            store_dir.write(key, before[key])
        runtime.database.run("DELETE FROM journal WHERE batch = ? AND NOT committed", batch)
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
    runtime.database.run_many(
        "INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?, ?, 0, ?, ?)",
        [(batch, now, store_dir.name, key, bases[key], _id(data), said, data) for key, data in changes.items()],
    )
    return batch


def is_vetted(runtime: Runtime, store_dir: StoreDir, key: str, revision: str) -> bool:
    """Whether these bytes came down the write road or from git, and not straight from an editor."""
    sql = "SELECT 1 FROM journal WHERE key = ? AND store = ? AND revision = ?"
    return bool(runtime.database.run(sql, key, store_dir.name, revision)) or store_dir.git.blob_id(key) == revision


def waiting(runtime: Runtime) -> tuple[int, float]:
    """How many writes are not committed yet, and the time of the oldest."""
    number, oldest = runtime.database.run("SELECT count(*), min(time) FROM journal WHERE NOT committed")[0]
    return number, oldest or 0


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


def prune(runtime: Runtime) -> None:
    runtime.database.run("DELETE FROM journal WHERE committed AND time < ?", time.time() - KEPT_DAYS * 86400)


def _commit_waiting(runtime: Runtime, store_dir: StoreDir) -> None:
    database = runtime.database
    store_dir.git.repair()
    if reason := store_dir.git.busy():
        raise Busy(reason)
    if (head := store_dir.git.head()) != (known := database.get(f"head:{store_dir.name}")):
        _requeue_dropped(runtime, store_dir)
        database.put(f"moved:{store_dir.name}", head)
    rows = database.run("SELECT * FROM journal WHERE NOT committed AND store = ? ORDER BY seq", store_dir.name)
    for row in {row["key"]: row for row in rows}.values():
        _put_back(runtime, store_dir, row["key"], row["base"], row["data"])
    changes = [list(group) for _, group in groupby(rows, key=lambda row: row["batch"])]
    for groups in (changes[at : at + _TOGETHER] for at in range(0, len(changes), _TOGETHER)):
        steps = [({r["key"]: r["data"] for r in group}, Message(**json.loads(group[0]["message"]))) for group in groups]
        head, batch = store_dir.git.commit_each(steps) or head, [row for group in groups for row in group]
        with database.transaction():
            older = [(row["key"], store_dir.name, row["seq"]) for row in batch]
            database.run_many("DELETE FROM journal WHERE key = ? AND store = ? AND seq < ?", older)
            database.run_many("UPDATE journal SET committed = 1 WHERE seq = ?", [(row["seq"],) for row in batch])
            database.put(f"head:{store_dir.name}", known := head)
    if head != known:
        database.put(f"head:{store_dir.name}", head)


def _put_back(runtime: Runtime, store_dir: StoreDir, key: str, base: str | None, data: bytes | None) -> None:
    """Redo a write that a crash cut short or that an aborted rebase or a stash took off the disk."""
    try:
        on_disk = store_dir.read(key)
    except Unreadable:
        return
    if on_disk != data and _id(on_disk) in (base, store_dir.git.blob_id(key)):
        store_dir.write(key, data)
        runtime.mark_stale()


def _requeue_dropped(runtime: Runtime, store_dir: StoreDir) -> None:
    """Someone else moved HEAD. A write of ours that is neither there nor in its history was lost on the way."""
    from gitmem.git.log import ever_held

    purged = Tombstones.on_disk(store_dir.root)
    sql = "SELECT seq, key, base, revision FROM journal WHERE committed AND store = ? AND revision IS NOT NULL"
    for seq, key, base, revision in runtime.database.run(sql, store_dir.name):
        current = store_dir.git.blob_id(key)
        if current == revision:
            continue
        if current in (None, base) and not purged.buries(key) and not ever_held(store_dir.git, key, revision):
            runtime.database.run("UPDATE journal SET committed = 0 WHERE seq = ?", seq)
        else:
            runtime.database.run("DELETE FROM journal WHERE seq = ?", seq)


def _id(data: bytes | None) -> str | None:
    return None if data is None else blob_id(data)
