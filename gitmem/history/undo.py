"""Taking back this machine's last change, or all that a session wrote, as a new commit."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.errors import GitmemError, NotFound
from gitmem.git import log
from gitmem.history import revisions
from gitmem.history.revisions import Entry
from gitmem.memory.model import GLOBAL, Memory, id_of
from gitmem.store import forgetting, hand_edits, writing
from gitmem.store.drafts import Draft
from gitmem.store.exchange import IMPORT_SUBJECT
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync.teams import MOVE_SUBJECT

_UNDOES = re.compile(r"Undoes (?:session (.+)|commit \w+)\.")


class Undone(NamedTuple):
    what: str
    restored: list[Memory]
    removed: list[Memory]
    skipped: list[str]  # paths of files that have changed since

    def add(self, part: "Undone") -> None:
        self.restored.extend(part.restored)
        self.removed.extend(part.removed)
        self.skipped.extend(part.skipped)


def last_change(store: Memories) -> Undone:
    """Repeating it goes further back. Session records, which grow with every turn, are passed over."""
    _prepare(store)
    latest = [
        Entry(store_dir, change)
        for store_dir in store.versioned_dirs()
        if (change := _last_of(store_dir, store.machine))
    ]
    if not latest:
        raise NotFound("This machine has made no change that could be undone; see `gitmem log`.")
    store_dir, change = max(latest, key=lambda entry: entry.change.time)
    subject = change.message.subject
    if _changes_project(change):
        raise GitmemError(
            "The last change moved memories to another project's folder, as when a project gains a remote, "
            "and undo does not go back past that; use `gitmem forget` or `gitmem restore`."
        )
    undone = _undo(store, store_dir, [change], subject, f"commit {change.commit[:12]}")
    if subject.startswith(IMPORT_SUBJECT):
        forgetting.allow_return(store, undone.removed)
    # Sharing is a commit in each of two stores, and taking back only the second would leave the team its copy.
    for team, share in latest if subject.startswith(MOVE_SUBJECT) else ():
        if team is not store_dir and [id_of(file.path) for file in share.files] == [m.id for m in undone.restored]:
            undone.add(_undo(store, team, [share], share.message.subject, f"commit {share.commit[:12]}"))
    return undone


def session(store: Memories, name: str) -> Undone:
    """`name` is a session's id, or the start of one."""
    _prepare(store)
    found = revisions.entries(store, session=name) if name else []
    names = sorted({entry.change.message.session for entry in found})
    if not names:
        raise NotFound(f"No change came from a session {name[:80]!r}; find its id with `gitmem log`.")
    if len(names) > 1 and name not in names:
        raise GitmemError(f"{name!r} starts {len(names)} sessions ({', '.join(names[:5])}); give more of the id.")
    whole = Undone(f"session {names[0]}", [], [], [])
    for store_dir in store.versioned_dirs():
        changes = [e.change for e in found if e.store_dir is store_dir and e.change.message.session == names[0]]
        whole.add(_undo(store, store_dir, changes, whole.what, whole.what))
    return whole


def _prepare(store: Memories) -> None:
    store.require_user("undo changes")
    for store_dir in store.versioned_dirs():
        hand_edits.commit(store, store_dir)


def _last_of(store_dir: StoreDir, machine: str) -> log.Change | None:
    """Undos are counted off against the changes before them, since a purge gives commits new ids."""
    for limit in (20, 500, None):
        pending, sessions = 0, set[str]()
        for change in (changes := log.changes(store_dir.git, machine=machine, limit=limit)):
            if undo := _UNDOES.fullmatch(change.message.body):
                sessions.add(undo[1])
                pending += not undo[1]
            elif change.message.session not in sessions and not _is_record(change):
                if not pending:
                    return change
                pending -= 1
        if len(changes) != limit:
            break
    return None


def _undo(store: Memories, store_dir: StoreDir, changes: Sequence[log.Change], what: str, which: str) -> Undone:
    effects = dict(revisions.net(changes))
    entangled = {file.path for file, unbroken in effects.items() if not unbroken}
    save: list[Draft] = []
    remove, skipped = [], []
    for origin, file in log.by_origin(list(effects)).items():
        now = revisions.present(store_dir, file.path)
        if (now and now.revision) == file.old and origin == file.path:
            continue  # It is back already.
        if (
            (now and now.revision) != file.new
            or file.path in entangled
            or (origin != file.path and store_dir.stamp(origin))
        ):
            skipped.append(file.path)
        elif file.old:
            save.append(revisions.earlier(store, store_dir, origin, file.old, now))
        elif now:
            remove.append(now)
    restored = writing.change(store, save, remove, subject=f"Undo: {what}", reason=f"Undoes {which}.")
    return Undone(what, restored, remove, skipped)


def _changes_project(change: log.Change) -> bool:
    """Taking that back would strand the memories under a name that the project no longer has."""
    repos = {file.path.split("/")[1] for file in change.files} - {GLOBAL}
    return len(repos) > 1 and all(file.verb == "moved" for file in log.by_origin(change.files).values())


def _is_record(change: log.Change) -> bool:
    return all(file.path.split("/")[2] == "session" for file in change.files)
