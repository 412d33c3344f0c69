"""Taking back this machine's last change, a named commit, or all that a session wrote, as a new commit."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from gitmem.errors import GitmemError, NotFound
from gitmem.git import log, tombstones
from gitmem.git.message import MOVE_TO_TEAM, SHARE, machine_id
from gitmem.git.program import ask, commit_named, is_ancestor
from gitmem.history import revisions
from gitmem.history.revisions import Revision
from gitmem.memory.key import Key
from gitmem.memory.model import GLOBAL, SECRET, Card, Memory
from gitmem.redact import redact
from gitmem.store import forgetting, hand_edits, writing
from gitmem.store.drafts import Draft
from gitmem.store.exchange import IMPORT_SUBJECT
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.text import one_line

_UNDOES = re.compile(r"Undoes (?:session (.+)|commit (\w+))\.")
_ONE_STEP_SECONDS = 60  # between the two commits of a share
_AFTER_SESSION_SECONDS = 600  # An agent may save something in a last turn that was never recorded.


class Left(NamedTuple):
    """A memory that an undo did not touch."""

    id: str
    why: str


class Undone(NamedTuple):
    what: str
    restored: list[Memory]
    removed: list[Memory]
    skipped: list[Left]


def last_change(store: Memories) -> Undone:
    """Repeating it goes further back. What sessions add to their own records is passed over."""
    _prepare(store)
    latest = [
        (_exact_time(store_dir, change.files[0].path, change.time), Revision(store_dir.name, change))
        for store_dir in store.versioned_dirs()
        if (change := _last_of(store_dir, store.machine))
    ]
    when, revision = max(latest, default=(0, None))
    later, what = max(_irreversible(store), default=(0, ""))
    if later > when:
        if revision:
            subject = one_line(redact(revision.change.message.subject), 80)
            what += f". `gitmem undo {revision.change.commit[:8]}` takes back the change before it ({subject})"
        raise GitmemError(f"The last change was {what}.")
    if not revision:
        raise NotFound("This machine has made no change that could be undone; see `gitmem log`.")
    return _undo_step(store, revision)


def commit(store: Memories, name: str) -> Undone:
    """One commit of any store, whoever made it."""
    _prepare(store)
    for store_dir in store.versioned_dirs():
        if (id := commit_named(store_dir.root, name)) and is_ancestor(store_dir.root, id, "HEAD"):
            changes = log.changes(store_dir.git, revisions=["--no-walk", id])
            if not changes or commit_named(store_dir.root, f"{id}^2"):
                raise GitmemError(f"{id[:8]} is a merge or changed no memory; take a commit from `gitmem log`.")
            return _undo_step(store, Revision(store_dir.name, changes[0]))
    raise NotFound(f"There is no commit {name[:80]!r}; take one from `gitmem log`.")


def session(store: Memories, name: str) -> Undone:
    """`name` is a session's id, or the start of one."""
    _prepare(store)
    found = revisions.entries(store, session=name) if name else []
    names = sorted({revision.change.message.session for revision in found})
    if not names:
        raise NotFound(f"No change came from a session {name[:80]!r}; find its id with `gitmem log`.")
    if len(names) > 1:
        raise GitmemError(f"{name!r} starts {len(names)} sessions ({', '.join(names[:5])}); give more of the id.")
    undone = Undone(f"session {names[0]}", [], [], [])
    started = min((card.created for card in store.cards(session=names[0], everywhere=True)), default=None)
    for store_dir in store.versioned_dirs():
        changes = [revision.change for revision in found if revision.store == store_dir.name]
        _reverse(store, store_dir, changes, undone, undone.what)
    left = [Left(card.id, _changed_since(store, card)) for card in store.cards(session=names[0], everywhere=True)]
    for each in [*left, *_without_session(store, [revision.change for revision in found], started)]:
        if all(each.id != known.id for known in undone.skipped):
            undone.skipped.append(each)
    return undone


def _prepare(store: Memories) -> None:
    store.require_user("undo changes")
    for store_dir in store.versioned_dirs():
        hand_edits.commit(store, store_dir, store.runtime.edited_by_hand(store_dir))


def _last_of(store_dir: StoreDir, machine: str) -> log.Change | None:
    for limit in (8, 200, 4000, None):
        listed = log.changes(store_dir.git, machine=machine, limit=limit)
        changes = [change for change in map(_without_own_record, listed) if change.files]
        undone, sessions = set[str](), set[str]()
        for number, change in enumerate(changes):
            if change.commit in undone or change.message.session in sessions:
                continue
            if not (undoes := _UNDOES.fullmatch(change.message.body)):
                return change
            if undoes[1]:
                sessions.add(undoes[1])
            else:
                earlier = [each for each in changes[number + 1 :] if each.commit not in undone]
                undone.add(_undone_by(change, undoes[2], earlier))
        if len(listed) != limit:
            break
    return None


def _without_own_record(change: log.Change) -> log.Change:
    """A record that the user forgot or changed stays among the files, since their commit names no session."""
    if not change.message.session:
        return change
    return change._replace(files=tuple(file for file in change.files if Key.of(file.path).type != "session"))


def _undone_by(undo: log.Change, named: str, earlier: Sequence[log.Change]) -> str:
    """The commit that an undo names or, since a purge gives commits new ids, the latest whose files it reversed."""
    reversal = {log.File(path, new, old) for path, old, new in undo.files}
    by_name = (change for change in earlier if change.commit.startswith(named))
    by_files = (each for each in earlier if reversal <= set(each.files) and not _UNDOES.fullmatch(each.message.body))
    return next((change.commit for change in chain(by_name, by_files)), "")


def _exact_time(store_dir: StoreDir, path: str, committed: float) -> float:
    """Commits are dated to the second. The file, or the folder that it left, tells which of two came last."""
    stamp = store_dir.stamp(path) or store_dir.stamp(path.rpartition("/")[0])
    written = stamp[0] / 1e9 if stamp else 0
    return written if abs(written - committed) < 1 else committed


def _irreversible(store: Memories) -> Iterator[tuple[float, str]]:
    """When this machine made changes that leave no history, and a clause about each."""
    # Forgetting a secret memory writes it to the archive.
    for place in (store.store_dir(SECRET), StoreDir(SECRET, store.home.archive / SECRET)):
        for key, stamp in (file for repo in place.repos() for file in place.scan(repo) if file[1]):
            cure = f"use `gitmem forget`, `restore` or `edit` on {Key.of(key).id}"
            yield stamp[0] / 1e9, f"to a secret memory, which has no history; {cure}"
    for store_dir in store.versioned_dirs():
        last_purge = ("log", "-1", "--format=%ct", f"--grep={machine_id(store.machine)}", "--", tombstones.FOLDER)
        if store_dir.stamp(tombstones.FOLDER) and (when := ask(store_dir.root, *last_purge)).isdigit():
            yield _exact_time(store_dir, tombstones.FOLDER, int(when)), "a purge, which cannot be undone"


def _undo_step(store: Memories, revision: Revision) -> Undone:
    if _changes_project(revision.change):
        raise GitmemError(
            "That change moved memories to another project's folder, as when a project gains a remote, "
            "and undo does not take that back; use `gitmem forget`, or name an earlier commit from `gitmem log --all`."
        )
    undone = Undone(revision.change.message.subject, [], [], [])
    # The personal copy returns before the team's goes, so that no failure leaves the user with neither.
    steps = sorted([revision, *_other_half(store, revision)], key=lambda step: store.store_dir(step.store).is_team)
    for name, change in steps:
        _reverse(store, store.store_dir(name), [change], undone, f"commit {change.commit[:12]}")
    if undone.what.startswith(IMPORT_SUBJECT):
        forgetting.allow_return(store, undone.removed)
    return undone


def _other_half(store: Memories, revision: Revision) -> list[Revision]:
    """Sharing is a commit in each of two stores."""
    change = revision.change
    halves = {SHARE: MOVE_TO_TEAM, MOVE_TO_TEAM: SHARE}
    if not (wanted := next((halves[half] for half in halves if change.message.subject.startswith(half)), "")):
        return []
    ids = {Key.of(file.path).id for file in change.files}
    period = _period(change.time - _ONE_STEP_SECONDS, change.time + _ONE_STEP_SECONDS)
    found = [
        Revision(store_dir.name, other)
        for store_dir in store.versioned_dirs()
        for other in log.changes(store_dir.git, machine=change.message.machine, revisions=period)
        if other.message.subject.startswith(wanted) and any(Key.of(file.path).id in ids for file in other.files)
    ]
    return sorted(found, key=lambda other: abs(other.change.time - change.time))[:1]


def _reverse(store: Memories, store_dir: StoreDir, changes: Sequence[log.Change], undone: Undone, which: str) -> None:
    """Adds what it did, and what it left, to `undone`."""
    if not store_dir.git.shallow_ends().isdisjoint(change.commit for change in changes):
        store_dir.git.require_whole_history("undo its oldest commit")
    effects = dict(revisions.net(changes))
    entangled = {file.path for file, unbroken in effects.items() if not unbroken}
    save: list[Draft] = []
    remove: list[Memory] = []
    for origin, file in log.by_origin(list(effects)).items():
        id, now = Key.of(file.path).id, revisions.present(store_dir, file.path)
        # Since then it may have been given another type, been made global, or followed its project.
        moved = _moved(store, store_dir, file) if not now else None
        now = now or moved
        if origin == file.path and (now and now.revision) == file.old:
            continue  # It is back already.
        if (now and now.revision) != file.new or file.path in entangled:
            undone.skipped.append(Left(id, _changed_since(store, now) if now else "it has been forgotten since"))
        elif origin != file.path and store_dir.stamp(origin):
            undone.skipped.append(Left(id, f"another file has taken its former place, {origin}"))
        elif file.old:
            save.append(revisions.earlier(store, store_dir, moved.key if moved else origin, file.old, now))
        elif now:
            remove.append(now)
    subject, reason = f"Undo: {undone.what}", f"Undoes {which}."
    undone.restored.extend(writing.change(store, save, remove, subject=subject, reason=reason))
    undone.removed.extend(remove)


def _moved(store: Memories, store_dir: StoreDir, file: log.File) -> Memory | None:
    if not file.new:
        return None
    folders = [folder for folder in store.folders(everywhere=True) if folder.store_dir is store_dir]
    cards = [card for folder in folders for card in folder.cards_with("id", Key.of(file.path).id)]
    same = (card for card in cards if log.identity(card.key) == log.identity(file.path))
    return next(filter(None, map(store.load, same)), None)


def _changed_since(store: Memories, memory: Card | Memory) -> str:
    return f"it has changed since, and is now {store.store_dir(memory.store).root / memory.key}"


def _without_session(store: Memories, changes: Sequence[log.Change], started: float | None) -> Iterator[Left]:
    """What a session's work became where commits name no session. Its part in an agent's write is only likely."""
    git, files = store.personal.git, [Key.of(file.path) for change in changes for file in change.files]
    ids, repos = {key.id for key in files}, {key.repo for key in files}
    for gone in log.removed(git):
        if gone.was_shared and (id := Key.of(gone.path).id) in ids:
            yield Left(id, "it has been shared with a team since; `gitmem forget` removes it for everyone")
    times = [change.time for change in changes]
    period = _period(min(started or times[0], *times), max(times) + _AFTER_SESSION_SECONDS)
    sources = {change.message.source for change in changes}
    for change in log.changes(git, paths=[f"memories/{repo}" for repo in repos], records=False, revisions=period):
        if change.message.session or _UNDOES.fullmatch(change.message.body):
            continue
        for path, _, new in change.files:
            now = revisions.present(store.personal, path)
            by_agent = now.extra.get("by") == "agent" if now else change.message.source in sources
            if by_agent and (now and now.revision) == new:
                cause = "an agent changed it at the time without naming its session, as over MCP"
                yield Left(Key.of(path).id, f"{cause}; `gitmem undo {change.commit[:8]}` takes that back")


def _period(start: float, end: float) -> list[str]:
    return [f"--since={int(start)} +0000", f"--until={int(end)} +0000", "HEAD"]


def _changes_project(change: log.Change) -> bool:
    """Taking that back would strand the memories under a name that the project no longer has."""
    repos = {Key.of(file.path).repo for file in change.files} - {GLOBAL}
    return len(repos) > 1 and all(file.verb == "moved" for file in log.by_origin(change.files).values())
