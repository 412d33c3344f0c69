"""Removing a memory's text from files, history and local state, for good."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.errors import Unreadable
from gitmem.git import log, skeleton, tombstones
from gitmem.git.message import Message
from gitmem.git.program import ask, read_objects
from gitmem.git.tombstones import Tombstones, line
from gitmem.history import burial, revisions, rewrite, traces
from gitmem.history.quotes import Phrases
from gitmem.memory import record
from gitmem.memory.model import SECRET, Memory, blob_id, id_of
from gitmem.store import gates, hand_edits, journal
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir

REASON = "purged"


class Target(NamedTuple):
    store_dir: StoreDir
    paths: list[str]  # where it is, then where it has been
    versions: list[tuple[str, bytes]]  # newest first
    holders: list[str]  # the commits that put it at one of the paths
    memory: Memory


class Purged(NamedTuple):
    commits: int  # how many were rewritten
    turns: int
    on_remote: bool  # as far as the last fetch knew
    unreached: list[str]  # sentences about what may still hold the text


def find(store: Memories, ref: str) -> Target:
    """The memory, present or forgotten, and every version of it."""
    store.require_user("purge memories")
    store_dir, key = revisions.trace(store, ref)
    paths, changes = [key], []
    if store_dir.name != SECRET:
        burial.require_committed(store, store_dir)
        paths = revisions.former_paths(store_dir, key)
        changes = log.changes(store_dir.git, paths=paths, revisions=["--all"])
    versions = []
    for place in (store_dir, StoreDir(SECRET, store.home.archive / store_dir.name)):
        with suppress(Unreadable):  # What cannot be read, such as a huge file, may be just the one to purge.
            versions += [(key, data)] if (data := place.read(key)) is not None else []
    versions += [(file.path, store_dir.git.read(file.new)) for change in changes for file in change.files if file.new]
    holders = [change.commit for change in changes if any(not file.old for file in change.files)]
    return Target(
        store_dir, paths, versions, holders, hand_edits.placeholder(store_dir, key, versions[0][1] if versions else b"")
    )


def purge(store: Memories, target: Target) -> Purged:
    """Passes the `preForget` gates. What the purge of a secret memory finds is in the personal store's history."""
    memory, phrases = target.memory, Phrases(target.versions)
    gates.check(store, "preForget", memory.repo, gates.forget_data(memory, REASON))
    store_dir = store.personal if target.store_dir.name == SECRET else target.store_dir
    with store_dir.git.slow_lock.held(timeout=120):
        burial.require_committed(store, store_dir)
        quoting = list(phrases.versions_in(store_dir.root))
        turns = set(_quoting_turns(store, store_dir, phrases, quoting))
        stone = Tombstones(frozenset(_tombstone(store_dir, target, phrases, turns)))
        upstream = revisions.commit_named(store_dir, skeleton.UPSTREAM)
        with store.runtime.lock.held():
            if store_dir is target.store_dir or turns:
                _set(store, store_dir, stone)
            _drop_prompts(store, memory, turns)
            traces.erase(store, target.store_dir, stone, phrases)
            target.store_dir.write(memory.key, None)
            rewritten = burial.enforce(store, store_dir, Tombstones.at(store_dir.root, "HEAD"))
    gates.announce(store, "postForget", [(memory.repo, gates.forget_data(memory, REASON))])
    unreached = list(_unreached(store, store_dir, target, phrases, quoting))
    return Purged(len(rewritten), len(turns), upstream in rewritten, unreached)


def _quoting_turns(
    store: Memories, store_dir: StoreDir, phrases: Phrases, quoting: list[tuple[str, str]]
) -> Iterator[tuple[str, str]]:
    """The record and id of each turn that holds the text, in any version or in the prompt that stays local."""
    records = {blob: path for path, blob in quoting if "/session/" in path}
    for blob, data in read_objects(store_dir.root, records):
        text = data.decode(errors="replace")
        turns = record.turns(text)
        # The front matter's title is the first turn's.
        starts = [0, *(turn.start for turn in turns[1:])]
        for start, turn in zip(starts, turns, strict=False):
            if phrases.occur_in(text[start : turn.end]):
                yield id_of(records[blob]), turn.id
    for name, _, turn_id, prompt in [] if store_dir.is_team else _prompts(store):
        if phrases.occur_in(prompt):
            yield name, turn_id


def _prompts(store: Memories) -> list[tuple[str, str, str, str]]:
    """Each prompt that this machine keeps, after the id of its record, its session and its turn."""
    records = {card.session: card.id for card in store.cards(types=["session"], everywhere=True)}
    rows = store.database.run("SELECT session, turn, text FROM prompts")
    return [(records[session], session, turn, text) for session, turn, text in rows if session in records]


def _drop_prompts(store: Memories, memory: Memory, turns: set[tuple[str, str]]) -> None:
    """An emptied turn loses its prompt, whatever its wording; a purged record takes its session's episodes along."""
    emptied = [(session, turn) for name, session, turn, _ in _prompts(store) if (name, turn) in turns]
    store.database.run_many("DELETE FROM prompts WHERE session = ? AND turn = ?", emptied)
    for table in ("prompts", "episodes") if memory.type == "session" and memory.session else ():
        store.database.run(f"DELETE FROM {table} WHERE session = ?", memory.session)


def _tombstone(store_dir: StoreDir, target: Target, phrases: Phrases, turns: set[tuple[str, str]]) -> Iterator[str]:
    history = list(rewrite.commits(store_dir.root, ["--all"]))
    others = {id_of(file.path) for commit in history for file in commit.files if file.path not in target.paths}
    yield from (line("blob", blob_id(data)) for _, data in target.versions)
    generated = any(b"\nsource: " in data for _, data in target.versions)
    for path in target.paths:
        yield line("file", path)
        # A generated id is followed to wherever a stale clone has moved it; a name that a person chose is not.
        if generated and log.identity(path) == os.path.basename(path) and id_of(path) not in others:
            yield line("name", id_of(path))
    for name, turn in turns:
        yield from (line("record", name), line("turn", name, turn))
    yield from (line("message", commit.name) for commit in history if phrases.occur_in(commit.message))
    yield from (f"replaces {commit}" for commit in target.holders)


def _set(store: Memories, store_dir: StoreDir, stone: Tombstones) -> None:
    path = f"{tombstones.FOLDER}/{os.urandom(8).hex()}"
    data = "".join(f"{line}\n" for line in sorted(stone.lines)).encode()
    journal.write(store.runtime, store_dir, {path: data}, Message("Purge a memory", source=store.caller.source))
    burial.require_committed(store, store_dir)


def _unreached(
    store: Memories, store_dir: StoreDir, target: Target, phrases: Phrases, quoting: list[tuple[str, str]]
) -> Iterator[str]:
    others = {path: blob for path, blob in quoting if path not in target.paths and blob in store_dir.git.objects}
    for path in sorted(others):
        yield f"{path} quotes it, now or in an earlier version; purge that too if it should go."
    for other in store.versioned_dirs():
        for path in sorted({path for path, _ in phrases.versions_in(other.root)}) if other is not store_dir else ():
            yield f"{other.root / path} has or had the same words; purge that too if it should go."
    if any(commit in store_dir.git.objects for commit in target.holders):
        yield f"A stash, tag or worktree of {store_dir.root} still holds it; drop that and run `git gc --prune=now`."
    if ask(store_dir.root, "remote"):
        yield "Other clones keep it until they sync, and a remote keeps its objects until it collects garbage."
    yield "Backups, exports and the agents' own transcripts are out of reach; if it was a credential, replace it."
