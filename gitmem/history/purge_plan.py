"""Working out all that a purge will erase, so that the user can see it before anything goes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import NotFound, Unreadable
from gitmem.git import log
from gitmem.git.message import Message
from gitmem.git.program import read_objects
from gitmem.git.tombstones import Tombstones, lasting_id, line
from gitmem.history import cleaning, local_copies, revisions, rewrite
from gitmem.history.quotes import SHORTEST, Phrases, Versions, words_of
from gitmem.memory import record
from gitmem.memory.key import Key
from gitmem.memory.model import GLOBAL, SECRET, TYPES, Memory, blob_id
from gitmem.state.prompts import Prompts
from gitmem.state.table import Purged, would_erase
from gitmem.store import hand_edits
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir


class Plan(NamedTuple):
    memory: Memory
    store: str  # whose history is rewritten: for a secret memory, the personal store
    head: str
    versions: list[tuple[str, bytes]]  # newest first
    turns: dict[tuple[str, str], str]  # the title of each that is emptied, by its record's lasting id and its own id
    titles: list[str]  # of the records that lose theirs
    messages: list[str]  # the subjects of other commits that lose theirs
    local_rows: int
    local_files: list[Path]
    tombstones: Tombstones
    local: Purged


class _Record(NamedTuple):
    """One version of a session record."""

    path: str
    data: bytes
    memory: Memory
    turns: list[record.Turn]  # those to be emptied


def find(store: Memories, ref: str) -> list[tuple[StoreDir, str]]:
    """The memory, present or forgotten, and the personal copy that stayed in history when it was shared."""
    store.require_user("purge memories")
    store_dir, key = revisions.trace(store, ref)
    if Path(key).stem != Path(ref).stem and purged_stores(store, ref):
        raise NotFound(f"{ref} has been purged already.")  # It must not pass for the start of another's id.
    shared = [gone.path for gone in log.removed(store.personal.git) if gone.was_shared] if store_dir.is_team else []
    return [(store_dir, key), *((store.personal, path) for path in shared if Key.of(path).id == Key.of(key).id)]


def purged_stores(store: Memories, ref: str = "") -> list[str]:
    """The stores from which this memory, or any, has been purged."""
    found, id = [], Key.of(f"/{ref}").id
    for store_dir in store.versioned_dirs():
        tombstones = Tombstones.on_disk(store_dir.root)
        paths = (Key(repo, type, id).path for repo in {store.repo, GLOBAL, *store_dir.repos()} for type in TYPES)
        if tombstones.lines and (not ref or any(map(tombstones.names_file, paths))):
            found.append(store_dir.name)
    return found


def make(store: Memories, holder: StoreDir, key: str) -> Plan:
    store_dir = store.personal if holder.name == SECRET else holder
    cleaning.require_committed(store, store_dir)
    head, history = store_dir.git.head(), list(rewrite.commits(store_dir.root, ["--all"]))
    paths = [key] if holder.name == SECRET else revisions.former_paths(holder, key)
    changes = [] if holder.name == SECRET else log.changes(holder.git, paths=paths, revisions=["--all"])
    versions = list(_versions(store, holder, key, changes)) or [(key, b"")]
    memories = [hand_edits.placeholder(holder, path, data) for path, data in versions]
    reach = _Reach(store, store_dir, versions, memories, {change.message.session for change in changes})
    records = list(reach.records(history))
    untitled = {lasting_id(each.path): each.memory.title for each in records if reach.gave_title(each)}
    turns = {(lasting_id(each.path), turn.id): turn.title for each in records for turn in each.turns}
    commits = list(reach.commits(history, paths, records))
    if holder.name != SECRET or records or commits:  # A secret that nothing quotes leaves history as it is.
        store_dir.git.require_whole_history("purge a memory")
    lines = {*_file_lines(history, paths, versions), *(line("message", commit.name) for commit in commits)}
    lines |= {line("record", lasting_id(each.path)) for each in records} | {line("turn", *turn) for turn in turns}
    lines |= {line("title", name) for name in untitled}
    lines |= {f"replaces {change.commit}" for change in changes if any(not file.old for file in change.files)}
    tombstones = Tombstones(frozenset(lines))
    local = local_copies.describe(store, store_dir, versions, tombstones, [(each.path, each.data) for each in records])
    return Plan(
        memory=memories[0],
        store=store_dir.name,
        head=head,
        versions=versions,
        turns=turns,
        titles=list(untitled.values()),
        messages=[_message(commit).subject for commit in commits],
        local_rows=would_erase(store.database, store.database.tables(), local),
        local_files=list(local_copies.files(store, holder, local, tombstones)),
        tombstones=tombstones,
        local=local,
    )


class _Reach:
    """What a memory touched: the turn that made it, and quotations of it in its own projects.

    A short sentence is a quotation only in a session that wrote the memory; elsewhere it is chance.
    """

    def __init__(
        self,
        store: Memories,
        store_dir: StoreDir,
        versions: Versions,
        memories: Sequence[Memory],
        writers: set[str],
    ) -> None:
        self._store_dir = store_dir
        self._repos = local_copies.repos_reached(store, store_dir, memories)
        self._sessions = (writers | {memory.session for memory in memories}) - {""}
        self._distinctive, self._any = Phrases(versions), Phrases(versions, SHORTEST)
        self._words = {word for memory in memories for word in words_of(memory.content).split()}
        prompts = Prompts(store.database).all()
        asked = {(each.session, each.turn) for each in prompts if self._quotes(each.text, each.session)}
        self._made_or_asked = asked | {(memory.session, str(memory.extra.get("turn"))) for memory in memories}

    def records(self, history: Sequence[rewrite.Commit]) -> Iterator[_Record]:
        """Each version that has a turn or its title to lose."""
        sessions = self._sessions | {session for session, _ in self._made_or_asked if session}
        paths = {blob: path for path, blob in self._distinctive.versions_in(self._store_dir.root)}
        for commit in history:
            if _message(commit).session in sessions:
                paths |= {file.new: file.path for file in commit.files if file.is_file}
        paths = {blob: path for blob, path in paths.items() if Key.of(path).type == "session" and self._has(path)}
        for blob, data in read_objects(self._store_dir.root, paths):
            memory, text = hand_edits.placeholder(self._store_dir, paths[blob], data), data.decode(errors="replace")
            turns = [
                turn
                for turn in record.turns(text)
                if (memory.session, turn.id) in self._made_or_asked
                or self._quotes(text[turn.start : turn.end], memory.session)
            ]
            if turns or self._quotes(memory.title, memory.session):
                yield _Record(paths[blob], data, memory, turns)

    def gave_title(self, version: _Record) -> bool:
        """Whether the record's title, and so its file name, may have come from the memory or an emptied turn."""
        turns = record.turns(version.data.decode(errors="replace"))
        if not version.turns or turns[0] in version.turns:
            return True
        title = set(words_of(version.memory.title).split())
        elsewhere = {word for turn in turns if turn not in version.turns for word in _words_of_turn(turn)}
        going = self._words.union(*map(_words_of_turn, version.turns))
        return any(len(word) > 3 for word in (title & going) - elsewhere)

    def commits(
        self, history: Sequence[rewrite.Commit], own: Sequence[str], records: Sequence[_Record]
    ) -> Iterator[rewrite.Commit]:
        """Those of other files whose message quotes the memory, or names a turn or title that goes."""
        titles: dict[str, set[str]] = {}
        for each in records:
            lost = [turn.title for turn in each.turns] + ([each.memory.title] if self.gave_title(each) else [])
            titles.setdefault(lasting_id(each.path), set()).update(words_of(title)[:40] for title in lost)
        for commit in history:
            paths, message = [file.path for file in commit.files], _message(commit)
            if set(paths).isdisjoint(own) or len(commit.parents) > 1:
                named = (title for path in paths for title in titles.get(lasting_id(path), ()))
                near = not paths or any(map(self._has, paths))
                if any(title and title in words_of(message.subject) for title in named) or (
                    near and self._quotes(commit.message, message.session)
                ):
                    yield commit

    def _has(self, path: str) -> bool:
        return Key.of(path).repo in self._repos

    def _quotes(self, text: str | bytes, session: str) -> bool:
        return (self._any if session in self._sessions else self._distinctive).occur_in(text)


def _versions(
    store: Memories, holder: StoreDir, key: str, changes: Sequence[log.Change]
) -> Iterator[tuple[str, bytes]]:
    for place in (holder, StoreDir(SECRET, store.home.archive / holder.name)):
        with suppress(Unreadable):  # What cannot be read, such as a huge file, may be just the one to purge.
            if (data := place.read(key)) is not None:
                yield key, data
    yield from ((file.path, holder.git.read(file.new)) for change in changes for file in change.files if file.new)


def _file_lines(history: Sequence[rewrite.Commit], paths: Sequence[str], versions: Versions) -> Iterator[str]:
    others = {Key.of(file.path).id for commit in history for file in commit.files if file.path not in paths}
    yield from (line("blob", blob_id(data)) for _, data in versions)
    generated = any(b"\nsource: " in data for _, data in versions)
    for path in paths:
        yield line("file", path)
        # A generated id is followed to wherever a stale clone has moved it; a name that a person chose is not.
        if generated and log.identity(path) == os.path.basename(path) and Key.of(path).id not in others:
            yield line("name", lasting_id(path))


def _words_of_turn(turn: record.Turn) -> list[str]:
    return words_of(f"{turn.title} {turn.text}").split()


def _message(commit: rewrite.Commit) -> Message:
    return Message.parse(commit.message.decode(errors="replace"))
