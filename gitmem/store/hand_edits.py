"""Changes made in an editor or a shell: gated, then committed as they are, and never rewritten."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from gitmem.errors import Refused, Unreadable
from gitmem.git import worktree
from gitmem.git.message import Message
from gitmem.memory.key import Key
from gitmem.memory.model import Memory, blob_id, moment
from gitmem.memory.names import folded
from gitmem.state.deletions import Deletions
from gitmem.state.forgotten import Forgotten
from gitmem.state.refusals import Refusal, Refusals
from gitmem.store import enforced, gates, journal
from gitmem.store.access import Access
from gitmem.store.folder import Problem
from gitmem.store.store_dir import StoreDir, is_memory_path

MAX_UNCONFIRMED_DELETIONS = 20
BY_HAND = "deleted by hand"

Decision = Literal["wait", "forget", "put back"]  # on more deletions than can be taken for meant


def commit(access: Access, store_dir: StoreDir, keys: Iterable[str] | None = None, many: Decision = "wait") -> bool:
    """Commit what differs from HEAD among `keys`, or among all files. False if git is busy."""
    runtime, deletions = access.runtime, Deletions(access.database, store_dir.identity)
    with runtime.lock.held():
        if not journal.commit(runtime, store_dir):
            return False
        if gates.are_suspended(access):
            return True
        keys = None if deletions.waiting() else keys  # They have to be counted again.
        differing = [key for key in store_dir.git.differences(keys) if is_memory_path(key)]
        head = store_dir.git.head()
        missing = {key for key in differing if not store_dir.stamp(key) and not store_dir.link_in(key)}
        doubled = _sharing_a_file(store_dir, differing)
    for key in doubled - missing:
        cause = "this disk takes its name and another's for the same; rename one where case counts, and sync"
        _refusals(access, store_dir).put(key, Refusal(blob_id(_bytes(store_dir, key) or b""), _gates(access), cause))
    present = [key for key in differing if key not in missing and key not in doubled]
    moves = _moves(store_dir, missing, present)
    passed = {key: version for key in present if (version := _vet(access, store_dir, key, moves.get(key)))}
    gone = sorted(missing - set(moves.values()))
    decision = many if len(gone) > MAX_UNCONFIRMED_DELETIONS else "forget"
    if decision == "wait" or keys is None:  # A look at a few files says nothing of the others.
        deletions.set_waiting(len(gone) if decision == "wait" else 0)
    if decision == "put back":
        _put_back(access, store_dir, gone)
    deleted = _vet_deletions(access, store_dir, gone) if decision == "forget" else []
    with runtime.lock.held():
        if store_dir.git.busy() or (deleted and store_dir.git.head() != head):
            return False
        # Gates take their time, and the person may have typed on.
        passed = {key: version for key, version in passed.items() if _bytes(store_dir, key) == version[1]}
        deleted = [memory for memory in deleted if not store_dir.stamp(memory.key)]
        _journal(access, store_dir, passed, {new: old for new, old in moves.items() if new in passed}, deleted)
        done = journal.commit(runtime, store_dir)
    saved = [memory for memory, _ in passed.values()]
    if repos := {memory.repo for memory in (*saved, *deleted) if memory.enforced}:
        runtime.mark_stale()
        enforced.note(access, repos)
    gates.announce_change(access, saved, deleted, BY_HAND)
    return done


def adopt(access: Access, store_dir: StoreDir, key: str) -> bool:
    """Make sure a file's present bytes reach history before it is overwritten. False if they may not."""
    data = store_dir.read(key)
    if data is None or journal.is_vetted(access.runtime, store_dir, key, blob_id(data)):
        return True
    if version := _vet(access, store_dir, key):
        with access.runtime.lock.held():
            if _bytes(store_dir, key) == version[1]:
                _journal(access, store_dir, {key: version}, {}, [])
    return version is not None


def is_cleared(access: Access, memory: Memory) -> bool:
    """Whether agents may see it: a hand edit has to pass the `preStore` gates first."""
    if not access.settings.hooks_for("preStore"):
        return True
    return journal.is_vetted(access.runtime, access.store_dir(memory.store), memory.key, memory.revision)


def refusals(access: Access) -> list[Problem]:
    """Hand edits that a gate holds back, and deletions that one undid, for as long as that is still so."""
    problems = []
    for store_dir in access.versioned_dirs():
        table = _refusals(access, store_dir)
        for key, refusal in table.all().items():
            data = _bytes(store_dir, key)
            if data is not None and (refusal.revision, refusal.gates) == (blob_id(data), _gates(access)):
                problems.append(Problem(store_dir.root / key, 1, refusal.reason))
            else:
                table.delete(key)
    return problems


def ask_gates_again(access: Access) -> None:
    """A refusal is otherwise final for those bytes, although it may have been a timeout."""
    for store_dir in access.versioned_dirs():
        table = _refusals(access, store_dir)
        for key, refusal in table.all().items():
            if refusal.revision != store_dir.git.blob_id(key):  # Of a deletion that was undone, nothing is left to ask.
                table.delete(key)


def waiting_deletions(access: Access) -> int:
    """How many files were deleted by hand in numbers too large to be taken for meant."""
    return sum(Deletions(access.database, store_dir.identity).waiting() for store_dir in access.versioned_dirs())


def placeholder(store_dir: StoreDir, key: str, data: bytes) -> Memory:
    """The memory in these bytes, or a stand-in without text that lets an unreadable file be forgotten."""
    try:
        return store_dir.parse(key, data)
    except Unreadable:
        repo, type, id = Key.of(key)
        bare = Memory(id=id, repo=repo, type=type, title=id, content="", created=moment(0))
        return replace(bare, store=store_dir.name, path=store_dir.root / key, revision=blob_id(data))


def _sharing_a_file(store_dir: StoreDir, keys: list[str]) -> set[str]:
    """If a pull brings `API.md` and `api.md` to a disk that ignores case, one text looks like an edit of the other."""
    if not keys or not worktree.ignores_case(store_dir.root):
        return set()
    git = store_dir.git
    in_head = set(git.trees.spellings(git.tree(git.head()), map(os.fsencode, keys)))
    spellings = Counter(map(worktree.folded, in_head))
    return {key for key in keys if spellings[folded(key)] > 1}


def _moves(store_dir: StoreDir, missing: set[str], present: list[str]) -> dict[str, str]:
    """New path to old path, for files that kept their id or their bytes."""
    if not missing:
        return {}
    sources = {Key.of(key).id: key for key in missing} | {store_dir.git.blob_id(key) or "": key for key in missing}
    moves: dict[str, str] = {}
    for key in present:
        if not store_dir.git.blob_id(key) and (data := _bytes(store_dir, key)) is not None:
            if old := sources.get(Key.of(key).id) or sources.get(blob_id(data)):
                moves[key] = old
    return moves


def _vet(access: Access, store_dir: StoreDir, key: str, moved_from: str | None = None) -> tuple[Memory, bytes] | None:
    try:
        if gates.are_suspended(access) or (data := store_dir.read(key)) is None:
            return None
        memory = store_dir.parse(key, data)
    except Unreadable:
        return None  # The index reports it, with its line.
    refusal = _refusals(access, store_dir).get(key)
    if refusal and (refusal.revision, refusal.gates) == (memory.revision, _gates(access)):
        return None
    has_same_bytes = moved_from and store_dir.git.blob_id(moved_from) == memory.revision
    if moved_from and has_same_bytes and Key.of(moved_from).type == memory.type:
        return memory, data  # A gate would be told nothing new.
    try:
        gates.check(access, "preStore", memory.repo, gates.store_data(memory))
    except Refused as error:
        reason = f"this edit is held back. {error}"
        _refusals(access, store_dir).put(key, Refusal(memory.revision, _gates(access), reason))
        return None
    return memory, data


def _vet_deletions(access: Access, store_dir: StoreDir, keys: list[str]) -> list[Memory]:
    allowed = []
    for key in keys:
        if blob := store_dir.git.blob_id(key):
            memory = placeholder(store_dir, key, store_dir.git.read(blob))
            try:
                gates.check(access, "preForget", memory.repo, gates.forget_data(memory, BY_HAND))
                allowed.append(memory)
            except Refused as error:
                _put_back(access, store_dir, [key])
                reason = f"it was deleted by hand and put back. {error}"
                _refusals(access, store_dir).put(key, Refusal(blob, _gates(access), reason))
    return allowed


def _put_back(access: Access, store_dir: StoreDir, keys: Iterable[str]) -> None:
    with access.runtime.lock.held():
        for key in keys:
            if not store_dir.stamp(key) and (blob := store_dir.git.blob_id(key)):
                store_dir.write(key, store_dir.git.read(blob))
    access.runtime.mark_stale()


def _journal(
    access: Access,
    store_dir: StoreDir,
    edits: dict[str, tuple[Memory, bytes]],
    moves: dict[str, str],
    deleted: list[Memory],
) -> None:
    def note(verb: str, memories: list[Memory], changes: dict[str, bytes | None], body: str = "") -> None:
        if changes:
            subject = journal.subject(verb, [memory.title for memory in memories])
            message = Message(subject, body, "editor", "", access.machine)
            journal.note(access.runtime, store_dir, changes, message)

    # A move is committed unchanged, so that git follows it through a merge.
    blobs = {new: blob for new, old in moves.items() if (blob := store_dir.git.blob_id(old))}
    unchanged: dict[str, bytes | None] = {new: store_dir.git.read(blob) for new, blob in blobs.items()}
    note("Move", [edits[key][0] for key in moves], dict.fromkeys(moves.values()) | unchanged)
    edits = {key: version for key, version in edits.items() if version[0].revision != blobs.get(key)}
    verb = "Edit" if moves or any(map(store_dir.git.blob_id, edits)) else "Add"
    note(verb, [memory for memory, _ in edits.values()], {key: data for key, (_, data) in edits.items()})
    note("Forget", deleted, dict.fromkeys(memory.key for memory in deleted), BY_HAND)
    Forgotten(access.database, access.personal.identity).add(memory.id for memory in deleted)


def _bytes(store_dir: StoreDir, key: str) -> bytes | None:
    try:
        return store_dir.read(key)
    except Unreadable:
        return None


def _refusals(access: Access, store_dir: StoreDir) -> Refusals:
    return Refusals(access.database, store_dir.identity)


def _gates(access: Access) -> list[str]:
    return [hook.command for hook in access.settings.hooks]
