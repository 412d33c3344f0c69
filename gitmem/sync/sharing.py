"""Moving memories between the personal store and a team's, on purpose."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitmem.errors import Conflict, GitmemError, Refused, Unreadable
from gitmem.git import log
from gitmem.git.message import MOVE_TO_TEAM, SHARE
from gitmem.history import revisions
from gitmem.memory import markdown
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.state.team_texts import TeamTexts
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import elsewhere, trust
from gitmem.sync.origin import Origin
from gitmem.text import count

# These say something about one person's sessions and store, and nothing to a teammate.
_PRIVATE_KEYS = (
    *("session", "turn", "branch", "origin", "pinned", "enforce", "proposed"),
    *("supersedes", "replaces", "conflicts", "repeated", "distinct"),
)


class Shared(NamedTuple):
    team: str
    memories: list[Memory]  # as the team has them
    kept: list[str]  # the ids of those whose personal copy stays


def share(store: Memories, refs: Sequence[str], team: str = "", *, keep: bool = False) -> Shared:
    """Move memories to the team, as one step that one `undo` reverses. A pinned or enforced one also stays."""
    store.require_user("share memories")
    refs = [refs] if isinstance(refs, str) else refs
    memories = list({memory.path: memory for memory in map(store.get, refs)}.values())
    store_dir, folder = store.team_place(team)
    new = [_draft(store, memory, store_dir, folder) for memory in memories]
    shared = writing.change(store.acting(session=""), new, subject=SHARE + _named(memories))
    elsewhere.note(store, store_dir.name, Origin(store_dir).name, folder)
    leaving = [memory for memory in memories if not (keep or memory.pinned or memory.enforced)]
    with suppress(Refused):  # A gate keeps them.
        subject, reason = MOVE_TO_TEAM + _named(leaving), f"Shared with {store_dir.name}."
        writing.change(store, remove=leaving, subject=subject, reason=reason)
    return Shared(store_dir.name, shared, [memory.id for memory in memories if store.personal.stamp(memory.key)])


def keep(store: Memories, change: trust.Change) -> Memory:
    """Make a memory that the team removed the user's own."""
    store.require_user("keep a team's memory")
    if change.verb != "removed":
        raise GitmemError(f"The team still has {change.memory.id}; accept or mute it instead.")
    folders = store.teams()[change.team]
    repos = [repo for repo, folder in folders.items() if folder == change.memory.repo]
    key = Key(store.repo if store.repo in repos else repos[0], change.memory.type, change.memory.id).path
    data = _impersonal(store.store_dir(change.team).git.read(change.memory.revision))
    subject, reason = f"Keep: {change.memory.title}", f"The team {change.team} removed it."
    [kept] = writing.change(store, [drafts.exact(store, PERSONAL, key, data)], subject=subject, reason=reason)
    trust.accept(store, [change])
    return kept


def accept_own(store: Memories) -> None:
    """What the user shared from another machine is their own word here too, for as long as nobody has changed it."""
    git = store.personal.git
    for store_dir in store.versioned_dirs():
        texts = TeamTexts(store.database, store_dir.identity)
        for repo, folder in store.teams().get(store_dir.name, {}).items():
            new = {path: text for path, text in texts.under(folder).items() if not (text.accepted or text.removed)}
            moved = {Key.of(gone.path).id: gone for gone in log.removed(git) if gone.was_shared} if new else {}
            for path, text in new.items():
                key, gone = Key.of(path), moved.get(text.id)
                was_mine = gone.blob if gone and Key.of(gone.path).type == key.type else None
                mine = git.blob_id(key._replace(repo=repo).path) or was_mine
                if mine and text.latest and _same(git.read(mine), store_dir.git.read(text.latest)):
                    texts.put(path, text._replace(accepted=text.latest))


def _draft(store: Memories, memory: Memory, team: StoreDir, folder: str) -> drafts.Draft:
    if memory.store not in (PERSONAL, SECRET):
        raise GitmemError(f"{memory.id} is in the {memory.store} team store already.")
    if memory.store == SECRET or memory.type == "session" or memory.repo != store.repo:
        cure = "write what they should know with `gitmem remember --team`"
        raise Refused(f"{memory.id} is secret, a session record, global or another project's, so it stays; {cure}.")
    data, folders = memory.path.read_bytes(), store.runtime.folder(team, folder)
    there = next(filter(None, map(store.load, folders.cards_with("id", memory.id))), None)
    if there and not _came_from(store, there, memory):
        writer = trust.author(store, there) or "someone else"
        cure = f"change the team's with `gitmem edit {there.path}`, or rename yours"
        raise Conflict(
            f"The team's {memory.id} has a text by {writer} that is not yours, so nothing was shared; {cure}."
        )
    data = markdown.amend(_impersonal(data), {"author": store.personal.git.author() or memory.author})
    return drafts.exact(store, team.name, Key(folder, memory.type, memory.id).path, data, there)


def _came_from(store: Memories, theirs: Memory, mine: Memory) -> bool:
    """Whether the team's copy is a version that the personal one has had, so that replacing it loses nothing."""
    files = (file for revision in revisions.entries(store, str(mine.path)) for file in revision.change.files)
    versions = (file for file in files if file.new and Key.of(file.path).type == theirs.type)
    return any(_same(store.personal.git.read(file.new or ""), theirs.path.read_bytes()) for file in versions)


def _same(one: bytes, other: bytes) -> bool:
    try:
        return _impersonal(one) == _impersonal(other)
    except Unreadable:
        return False


def _impersonal(data: bytes) -> bytes:
    return markdown.amend(data, dict.fromkeys((*_PRIVATE_KEYS, "author")))


def _named(memories: Sequence[Memory]) -> str:
    return memories[0].title if len(memories) == 1 else count(len(memories), "memory", "memories")
