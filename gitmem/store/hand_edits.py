"""Changes made in an editor or a shell: gated, then committed as they are, and never rewritten."""

import time
from collections.abc import Iterable
from dataclasses import replace

from gitmem.errors import Refused, Unreadable
from gitmem.git.message import Message
from gitmem.memory.model import Memory, blob_id, id_of, moment
from gitmem.store import gates, journal
from gitmem.store.access import Access
from gitmem.store.folder import Problem
from gitmem.store.store_dir import StoreDir, is_memory_path
from gitmem.text import count, one_line

MAX_UNCONFIRMED_DELETIONS = 20
BY_HAND = "deleted by hand"


def commit(access: Access, store_dir: StoreDir, keys: Iterable[str] | None = None, *, confirmed: bool = False) -> bool:
    """Commit what differs from HEAD among `keys`, or among all files. False if git is busy."""
    runtime = access.runtime
    with runtime.lock.held():
        if not journal.commit(runtime, store_dir):
            return False
        if gates.are_suspended(access):
            return True
        keys = None if keys is None or access.database.get(f"deleted:{store_dir.name}") else keys
        differing = [key for key in store_dir.git.differences(keys) if is_memory_path(key)]
        head = store_dir.git.head()
        missing = {key for key in differing if not store_dir.stamp(key) and not store_dir.link_in(key)}
    present = [key for key in differing if key not in missing]
    moves = _moves(store_dir, missing, present)
    passed = {key: version for key in present if (version := _vet(access, store_dir, key, moves.get(key)))}
    deleted = _vet_deletions(access, store_dir, sorted(missing - set(moves.values())), confirmed)
    with runtime.lock.held():
        if store_dir.git.busy() or (deleted and store_dir.git.head() != head):
            return False
        # Gates take their time, and the person may have typed on.
        passed = {key: version for key, version in passed.items() if _bytes(store_dir, key) == version[1]}
        deleted = [memory for memory in deleted if not store_dir.stamp(memory.key)]
        _journal(access, store_dir, passed, {new: old for new, old in moves.items() if new in passed}, deleted)
        done = journal.commit(runtime, store_dir)
    gates.announce_change(access, [memory for memory, _ in passed.values()], deleted, BY_HAND)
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
    for place, note in access.database.under("refused:").items():
        store, _, key = place.partition(":")
        store_dir = access.store_dir(store)
        data = _bytes(store_dir, key)
        if data is not None and blob_id(data) == note["revision"] and note["gates"] == _gates(access):
            problems.append(Problem(store_dir.root / key, 1, note["reason"]))
        else:
            access.database.put(f"refused:{place}", None)
    return problems


def ask_gates_again(access: Access) -> None:
    """A refusal is otherwise final for those bytes, although it may have been a timeout."""
    for place, note in access.database.under("refused:").items():
        if BY_HAND not in note["reason"]:
            access.database.put(f"refused:{place}", None)


def unconfirmed_deletions(access: Access) -> dict[str, list[str]]:
    return access.database.under("deleted:")


def put_back(access: Access, store_dir: StoreDir, keys: Iterable[str]) -> None:
    with access.runtime.lock.held():
        for key in keys:
            if not store_dir.stamp(key) and (blob := store_dir.git.blob_id(key)):
                store_dir.write(key, store_dir.git.read(blob))
    access.runtime.mark_stale()


def placeholder(store_dir: StoreDir, key: str, data: bytes) -> Memory:
    """The memory in these bytes, or a stand-in without text that lets an unreadable file be forgotten."""
    try:
        return store_dir.parse(key, data)
    except Unreadable:
        _, repo, rest = key.split("/", 2)
        bare = Memory(id=id_of(key), repo=repo, type=rest.rpartition("/")[0], title="", content="", created=moment(0))
        return replace(bare, title=bare.id, store=store_dir.name, path=store_dir.root / key, revision=blob_id(data))


def _moves(store_dir: StoreDir, missing: set[str], present: list[str]) -> dict[str, str]:
    """New path to old path, for files that kept their id or their bytes."""
    if not missing:
        return {}
    sources = {id_of(key): key for key in missing} | {store_dir.git.blob_id(key) or "": key for key in missing}
    moves: dict[str, str] = {}
    for key in present:
        if not store_dir.git.blob_id(key) and (data := _bytes(store_dir, key)) is not None:
            if old := sources.get(id_of(key)) or sources.get(blob_id(data)):
                moves[key] = old
    return moves


def _vet(access: Access, store_dir: StoreDir, key: str, moved_from: str | None = None) -> tuple[Memory, bytes] | None:
    try:
        if gates.are_suspended(access) or (data := store_dir.read(key)) is None:
            return None
        memory = store_dir.parse(key, data)
    except Unreadable:
        return None  # The index reports it, with its line.
    note = access.database.get(f"refused:{store_dir.name}:{key}")
    if note and (note["revision"], note["gates"]) == (memory.revision, _gates(access)):
        return None
    try:
        if (
            not moved_from
            or store_dir.git.blob_id(moved_from) != memory.revision
            or f"/{memory.type}/" not in moved_from
        ):
            gates.check(access, "preStore", memory.repo, gates.store_data(memory))
    except Refused as error:
        _note_refusal(access, memory, f"this edit is held back. {error}")
        return None
    return memory, data


def _vet_deletions(access: Access, store_dir: StoreDir, keys: list[str], confirmed: bool) -> list[Memory]:
    too_many = len(keys) > MAX_UNCONFIRMED_DELETIONS and not confirmed
    if too_many or access.database.get(f"deleted:{store_dir.name}"):
        access.database.put(f"deleted:{store_dir.name}", keys if too_many else None)
    allowed = []
    for key in [] if too_many else keys:
        if blob := store_dir.git.blob_id(key):
            memory = placeholder(store_dir, key, store_dir.git.read(blob))
            try:
                gates.check(access, "preForget", memory.repo, gates.forget_data(memory, BY_HAND))
                allowed.append(memory)
            except Refused as error:
                put_back(access, store_dir, [key])
                _note_refusal(access, memory, f"it was deleted by hand and put back. {error}")
    return allowed


def _journal(
    access: Access,
    store_dir: StoreDir,
    edits: dict[str, tuple[Memory, bytes]],
    moves: dict[str, str],
    deleted: list[Memory],
) -> None:
    def note(verb: str, memories: list[Memory], changes: dict[str, bytes | None], body: str = "") -> None:
        if changes:
            what = f": {memories[0].title}" if len(memories) == 1 else f" {count(len(memories), 'memory', 'memories')}"
            message = Message(one_line(verb + what, 100), body, "editor", "", access.machine)
            journal.note(access.runtime, store_dir, changes, message)

    # A move is committed unchanged, so that git follows it through a merge.
    blobs = {new: blob for new, old in moves.items() if (blob := store_dir.git.blob_id(old))}
    unchanged: dict[str, bytes | None] = {new: store_dir.git.read(blob) for new, blob in blobs.items()}
    note("Move", [edits[key][0] for key in moves], dict.fromkeys(moves.values()) | unchanged)
    edits = {key: version for key, version in edits.items() if version[0].revision != blobs.get(key)}
    verb = "Edit" if moves or any(map(store_dir.git.blob_id, edits)) else "Add"
    note(verb, [memory for memory, _ in edits.values()], {key: data for key, (_, data) in edits.items()})
    note("Forget", deleted, dict.fromkeys(memory.key for memory in deleted), BY_HAND)
    access.database.run_many("INSERT OR REPLACE INTO forgotten VALUES (?, ?)", [(m.id, time.time()) for m in deleted])


def _bytes(store_dir: StoreDir, key: str) -> bytes | None:
    try:
        return store_dir.read(key)
    except Unreadable:
        return None


def _note_refusal(access: Access, memory: Memory, reason: str) -> None:
    note = {"revision": memory.revision, "gates": _gates(access), "reason": reason}
    access.database.put(f"refused:{memory.store}:{memory.key}", note)


def _gates(access: Access) -> list[str]:
    return [hook.command for hook in access.settings.hooks]
