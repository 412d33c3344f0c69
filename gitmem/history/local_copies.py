"""Removing a purged memory from what this machine keeps outside git."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gitmem.files import write_atomically
from gitmem.git.tombstones import Tombstones, lasting_id
from gitmem.history.quotes import Phrases, Versions
from gitmem.memory import record
from gitmem.memory.key import Key
from gitmem.memory.model import GLOBAL, Memory
from gitmem.state import recovery
from gitmem.state.journal import Journal
from gitmem.state.prompts import Prompts
from gitmem.state.table import Purged
from gitmem.store import hand_edits
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir


def describe(
    store: Memories, store_dir: StoreDir, versions: Versions, tombstones: Tombstones, records: Versions
) -> Purged:
    """What local tables must lose, given the versions that go and those of the session records that lose turns."""
    memories = [hand_edits.placeholder(store_dir, path, data) for path, data in versions]
    turns = {(memory.session, str(memory.extra["turn"])) for memory in memories if "turn" in memory.extra}
    for path, data in records:
        session = hand_edits.placeholder(store_dir, path, data).session
        held = record.turns(data.decode(errors="replace"))
        turns |= {(session, turn.id) for turn in held if tombstones.holds("turn", lasting_id(path), turn.id)}
    repos = repos_reached(store, store_dir, memories)
    homes = {card.session: card.repo for card in store.cards(types=["session"], everywhere=True)}
    prompts = Prompts(store.database).all()
    homes |= {prompt.session: prompt.repo for prompt in prompts if prompt.repo}
    sessions = frozenset(memory.session for memory in memories if memory.type == "session" and memory.session)
    # A turn that no record held yet was told to other sessions under an id of its own.
    early = turns | {(prompt.session, prompt.turn) for prompt in prompts if prompt.session in sessions}
    ids = {Key.of(path).id for path, _ in [*versions, *records]} | {f"session-{turn}" for _, turn in early}
    return Purged(
        store=store_dir.identity,
        repos=repos,
        ids=frozenset(ids),
        turns=frozenset(turn for turn in turns if turn[0]),
        sessions=sessions,
        is_quoted_in=Phrases(versions).occur_in,
        spared=frozenset(session for session, repo in homes.items() if repo not in repos),
    )


def repos_reached(store: Memories, store_dir: StoreDir, memories: Sequence[Memory]) -> frozenset[str]:
    """The projects whose sessions may have been told these memories. A session record has only its own session."""
    repos = {memory.repo for memory in memories if memory.type != "session"}
    if store_dir.is_team:
        repos |= {repo for repo, folder in store.teams().get(store_dir.name, {}).items() if folder in repos}
    elif GLOBAL in repos:
        repos |= {store.repo, *store_dir.repos()}
    else:
        repos = {reader for repo in repos for reader in store.identity.readers(repo)}
    return frozenset(repos)


def files(store: Memories, store_dir: StoreDir, purged: Purged, tombstones: Tombstones) -> Iterator[Path]:
    """Those in `local/` that go whole."""
    home, archive = store.home, store.home.archive / store_dir.name
    yield from (path for path in _files(archive) if tombstones.names_file(path.relative_to(archive).as_posix()))
    yield from recovery.kept_files(store.database.path)
    for path in _files(home.spool, home.local / "drafts", home.local / "reports"):
        with suppress(FileNotFoundError):
            text = path.read_text("utf-8", "replace")
            is_spared = path.is_relative_to(home.spool) and any(session in text for session in purged.spared)
            if any(session in text for session in purged.sessions) or (purged.is_quoted_in(text) and not is_spared):
                yield path


def erase(store: Memories, store_dir: StoreDir, purged: Purged, tombstones: Tombstones) -> None:
    """The caller holds the lock. Were the branches moved first, the journal would put back what left history."""
    Journal(store.database, purged.store).clear()  # All of it is committed, and any row may hold an old version.
    store.database.erase(purged)
    for path in files(store, store_dir, purged, tombstones):
        path.unlink(missing_ok=True)
    for path in store.home.local.glob(f"{store.home.log_file.name}*"):
        lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
        write_atomically(path, "".join(line for line in lines if not purged.is_quoted_in(line)).encode())


def _files(*folders: Path) -> list[Path]:
    return [path for folder in folders for path in folder.rglob("*") if path.is_file()]
