"""The log of a project, a session or one memory, and going back to an earlier version."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from gitmem.errors import GitmemError, NotFound, Unreadable
from gitmem.git import log
from gitmem.git.program import commit_named
from gitmem.memory import markdown
from gitmem.memory.key import Key
from gitmem.memory.model import GLOBAL, SECRET, Memory
from gitmem.redact import redact
from gitmem.store import drafts, forgetting, hand_edits, journal, lookup, writing
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.text import timestamp


class Revision(NamedTuple):
    store: str
    change: log.Change

    def as_json(self) -> dict[str, Any]:
        commit, time, author, message, files = self.change
        return {
            "commit": commit,
            "time": timestamp(time),
            "store": self.store,
            "author": author,
            "machine": message.machine_name or None,
            "subject": redact(message.subject),
            "reason": redact(message.body) or None,
            "source": message.source or None,
            "session": message.session or None,
            "files": [file.as_json() for file in log.by_origin(files).values()],
        }


def entries(
    store: Memories,
    ref: str = "",
    *,
    session: str = "",
    sessions: bool = False,
    everywhere: bool = False,
    limit: int | None = None,
) -> list[Revision]:
    """Changes to one memory, present or forgotten, or to this project's knowledge, newest first."""
    records = bool(sessions or session or ref)
    found = [
        Revision(store_dir.name, change)
        for store_dir, paths in places(store, ref, everywhere or bool(session and not store.caller.agent))
        for change in log.changes(store_dir.git, paths=paths, session=session, records=records, limit=limit)
    ]
    if session:  # A whole id is not also the start of others.
        found = [revision for revision in found if revision.change.message.session == session] or found
    # Within one store git's order stands, whatever the clocks said.
    if len({revision.store for revision in found}) > 1:
        found.sort(key=lambda revision: -revision.change.time)
    return found[:limit]


def places(store: Memories, ref: str, everywhere: bool) -> list[tuple[StoreDir, list[str]]]:
    """The paths to ask each store about (none means all), with everything on disk committed first."""
    if everywhere:
        store.require_user("read the history of other projects")
    if ref:
        store_dir, key = trace(store, ref)
        if store_dir.name == SECRET:
            raise GitmemError("Secret memories are kept outside git, so they have no history; see `gitmem show`.")
        hand_edits.commit(store, store_dir, [key])
        return [(store_dir, former_paths(store_dir, key))]
    found = [(store.personal, [store.repo, GLOBAL]), *((store_dir, [repo]) for store_dir, repo in store.team_places())]
    if everywhere:
        found = [(store_dir, []) for store_dir in store.versioned_dirs()]
    for store_dir, _ in found:
        journal.commit(store.runtime, store_dir)
    return [(store_dir, [f"memories/{repo}" for repo in repos]) for store_dir, repos in found]


def trace(store: Memories, ref: str) -> tuple[StoreDir, str]:
    """Where a memory is, or was when it was forgotten."""
    try:
        return lookup.locate(store, ref)
    except NotFound:
        if store.caller.agent:
            raise
    keys = [(item.store_dir, item.key) for item in forgetting.archived(store, everywhere=True)]
    # A memory that was shared is not forgotten, but its past is here even when its team is not.
    keys += [(store.personal, gone.path) for gone in log.removed(store.personal.git) if gone.was_shared]
    gone = [(store_dir, key, (store_dir, key)) for store_dir, key in keys]
    if found := lookup.pick(store, ref, gone, True) or lookup.pick(store, ref, gone, False):
        return found[0]
    raise lookup.not_found(ref)


def former_paths(store_dir: StoreDir, key: str) -> list[str]:
    """`key`, then every path that the memory was moved from."""
    paths = [key]
    for path in paths:
        # Only a commit that also removed a file can have moved one, which spares reading the whole of an import.
        for removing in log.changes(store_dir.git, paths=[path], revisions=["--full-diff", "--diff-filter=D", "HEAD"]):
            [change] = log.changes(store_dir.git, revisions=["--no-walk", removing.commit])
            moves = log.by_origin(change.files)
            paths += [origin for origin, file in moves.items() if file.path == path and origin not in paths]
    return paths


def net(changes: Sequence[log.Change]) -> Iterator[tuple[log.File, bool]]:
    """What a list of changes did to each file in all, and whether no other change came between them."""
    files: dict[str, tuple[log.File, bool]] = {}
    for file in (file for change in reversed(changes) for file in change.files):
        before, unbroken = files.get(file.path, (file._replace(new=file.old), True))
        files[file.path] = file._replace(old=before.old), unbroken and before.new == file.old
    return (item for item in files.values() if item[0].old != item[0].new)


def restore_to(store: Memories, ref: str, revision: str) -> Memory:
    """Give a memory, present or forgotten, the text and type that it had at a revision, as a new commit.

    It stays pinned or enforced if it is so now: the user is asking for earlier words, not for a weaker rule.
    """
    store.require_user("restore an earlier version")
    [(store_dir, paths)] = places(store, ref, everywhere=False)
    if not (commit := commit_named(store_dir.root, revision)):
        raise NotFound(f"There is no revision {revision[:80]!r}; take one from `gitmem log {ref}`.")
    then = {path: blob for path in paths if (blob := store_dir.git.blob_id(path, commit))}
    if not then:
        raise NotFound(f"{ref} did not exist at {revision}; if that commit forgot it, use {revision}~1.")
    (path, blob), current = next(iter(then.items())), present(store_dir, paths[0])
    key = Key.of(paths[0])._replace(type=Key.of(path).type).path
    draft = earlier(store, store_dir, key, blob, current)
    if current:
        old = draft.memory
        marks = {"pinned": current.pinned and not old.pinned, "enforce": current.enforced and not old.enforced}
        if kept := {name: True for name, lost in marks.items() if lost}:
            draft = drafts.exact(store, store_dir.name, key, markdown.amend(draft.data, kept), current)
        if (current.key, current.revision) == (key, draft.memory.revision):
            return current
    subject, reason = f"Restore: {draft.memory.title}", f"As it was at {commit[:12]}."
    return writing.change(store, [draft], subject=subject, reason=reason)[0]


def present(store_dir: StoreDir, key: str) -> Memory | None:
    data = store_dir.read(key)
    return None if data is None else hand_edits.placeholder(store_dir, key, data)


def earlier(store: Memories, store_dir: StoreDir, key: str, blob: str, replaces: Memory | None) -> drafts.Draft:
    try:
        return drafts.exact(store, store_dir.name, key, store_dir.git.read(blob), replaces)
    except Unreadable as error:
        raise GitmemError(f"That version of {store_dir.root / key} cannot come back: {error}.") from None
