"""What teammates have added, changed or removed, and which of their texts the user has accepted or muted."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from gitmem.errors import GitmemError, Unreadable
from gitmem.git import log, tombstones
from gitmem.git.program import ask
from gitmem.history import diffs
from gitmem.memory.key import Key
from gitmem.memory.markdown import MAX_FILE_BYTES
from gitmem.memory.model import PERSONAL, SECRET, Card, Memory, blob_id
from gitmem.redact import redact
from gitmem.state.notices import Notices
from gitmem.state.team_mutes import TeamMutes
from gitmem.state.team_texts import TeamText, TeamTexts
from gitmem.store import hand_edits
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import elsewhere
from gitmem.text import count, one_line, timestamp

_FEW_PATHS = 50  # For more, reading the whole folder's log is quicker than naming each.


class Change(NamedTuple):
    """One team memory as it is now, against the version that the user last accepted."""

    team: str
    verb: str  # added, changed or removed
    memory: Memory  # for a removal, as it last was
    author: str  # of the commit
    time: float
    diff: str
    paths: tuple[str, ...]  # where it is, and where it was if it moved

    def as_json(self) -> dict[str, Any]:
        about = {"id": self.memory.id, "team": self.team, "change": self.verb, "title": self.memory.title}
        return about | {"author": self.author, "time": timestamp(self.time), "diff": self.diff}


def accepted(memories: Memories, card: Card | Memory) -> bool:
    """Whether these very bytes count as the user's own word. Their own memories always do."""
    if card.store in (PERSONAL, SECRET):
        return True
    store_dir = memories.store_dir(card.store)
    known = _texts(memories, store_dir).get(card.key) or _known(memories, store_dir, card.repo).get(card.key)
    if not known or not known.accepted:
        return False
    if isinstance(card, Memory):
        return card.revision == known.accepted
    try:
        return blob_id(store_dir.read(card.key) or b"") == known.accepted
    except Unreadable:
        return False


def muted(memories: Memories, card: Card | Memory) -> bool:
    if card.store in (PERSONAL, SECRET):
        return False
    return _mutes(memories, memories.store_dir(card.store)).holds(card.repo, card.id)


def author(memories: Memories, card: Card | Memory) -> str:
    """Who committed a team memory's present text. The `author` in its front matter may say anything."""
    if card.store in (PERSONAL, SECRET):
        return ""
    store_dir = memories.store_dir(card.store)
    known = _texts(memories, store_dir).get(card.key)
    if not known or known.latest != store_dir.git.blob_id(card.key):
        known = _known(memories, store_dir, card.repo).get(card.key)
    return known.author if known else ""


def changes(memories: Memories, *, everywhere: bool = False) -> list[Change]:
    """What waits for the user in this project's teams, or in all, newest first."""
    found = []
    for store_dir, folder in _places(memories, everywhere):
        known = _known(memories, store_dir, folder)
        waiting = _waiting(memories, store_dir, folder, known)
        sizes = log.sizes(store_dir.root, {known[file.path].latest for file in waiting.values()})
        for (origin, file), difference in zip(waiting.items(), diffs.of_moves(store_dir, waiting), strict=True):
            text = known[file.path]
            data = store_dir.git.read(text.latest) if sizes[text.latest] <= MAX_FILE_BYTES else b""
            memory = replace(hand_edits.placeholder(store_dir, file.path, data), revision=text.latest)
            verb = "changed" if file.verb == "moved" else file.verb
            paths = tuple(dict.fromkeys((file.path, origin)))
            found.append(Change(store_dir.name, verb, memory, text.author, text.changed, difference.patch, paths))
    return sorted(found, key=lambda change: -change.time)


def accept(memories: Memories, shown: Sequence[Change]) -> None:
    """Accept the texts that were shown. One that has changed again since comes back as a new change."""
    memories.require_user("accept a team's changes")
    with memories.database.transaction():
        for change in shown:
            texts = _texts(memories, memories.store_dir(change.team))
            for path in change.paths:
                texts.delete(path)
            if change.verb != "removed":
                memory = change.memory
                text = TeamText(memory.id, memory.revision, memory.revision, False, change.author, change.time)
                texts.put(memory.key, text)


def mute(memories: Memories, card: str | Card | Memory, muted: bool = True) -> Card | Memory:
    """Keep a team memory from the user's agents, and its changes out of `review`. The team notices nothing."""
    memories.require_user("mute a team's memories")
    if isinstance(card, str):
        card = memories.get(card)
        if card.store == PERSONAL:  # Where the user has kept a copy of a shared memory, its id leads to that one.
            card = next((each for each in memories.cards_with("id", card.id) if each.store != PERSONAL), card)
    if card.store in (PERSONAL, SECRET):
        raise GitmemError(f"{card.id} is your own memory and not a team's; `gitmem forget` removes it.")
    _mutes(memories, memories.store_dir(card.store)).set(card.repo, card.id, muted)
    return card


def notices(memories: Memories) -> list[str]:
    """Sentences for the user at the start of a session. They hold no text that a teammate wrote."""
    told = [str(team) for team in elsewhere.missing(memories)]
    for store_dir, folder in _places(memories, everywhere=False):
        if waiting := _waiting(memories, store_dir, folder, _known(memories, store_dir, folder)):
            verbs = ["changed" if file.verb == "moved" else file.verb for file in waiting.values()]
            kinds = ", ".join(f"{verbs.count(verb):,} {verb}" for verb in sorted(set(verbs)))
            what = count(len(waiting), "change")
            told.append(f"The team {store_dir.name} has {what} for you to read ({kinds}); run `gitmem review`.")
    return told


def tell_of_purge(memories: Memories, store_dir: StoreDir, fetched: str, versions: Sequence[tuple[str, bytes]]) -> None:
    """A teammate's purge leaves no diff to read, and yet takes a rule away."""
    who = one_line(ask(store_dir.root, "log", "-1", "--format=%an", fetched, "--", tombstones.FOLDER), 60)
    what = count(len({Key.of(path).id for path, _ in versions}), "memory", "memories")
    text = f"{who} purged {what} of the team {store_dir.name}, so no text is left to show; ask them what went."
    Notices(memories.database).add(f"purge {fetched}", redact(text))


def note_versions(memories: Memories, store_dir: StoreDir) -> None:
    for folder in set(memories.teams().get(store_dir.name, {}).values()):
        _known(memories, store_dir, folder)


def _known(memories: Memories, store_dir: StoreDir, folder: str) -> dict[str, TeamText]:
    """Note each version that has arrived, and its author. Returns all that is known of the folder, by path."""
    texts = _texts(memories, store_dir)
    known, present = texts.under(folder), _files(store_dir, store_dir.git.head(), folder)
    noted = {path: text.latest for path, text in known.items() if text.latest and not text.removed}
    arrived = [path for path in noted | present if noted.get(path) != present.get(path)]
    commits = dict(_last_commits(store_dir, folder, arrived)) if arrived else {}
    # Version 1 kept no note of what the user wrote. The reflog knows, and no teammate can write to that.
    own = _made_here(store_dir) if arrived and not known else []
    for path in arrived:
        text, commit = known.get(path, TeamText(Key.of(path).id)), commits.get(path)
        text = text._replace(author=commit.author, changed=commit.time) if commit else text._replace(author="")
        if commit and commit.commit in own and log.File(path, None, present[path]) in commit.files:
            text = text._replace(accepted=present[path])
        known[path] = text._replace(latest=present.get(path, text.latest), removed=path not in present)
    if arrived:
        with memories.database.transaction():
            for path in arrived:
                texts.put(path, known[path])
    return known


def _made_here(store_dir: StoreDir) -> list[str]:
    return ask(store_dir.root, "rev-list", "--walk-reflogs", "--grep-reflog=^commit: gitmem$", "HEAD").split()


def _waiting(
    memories: Memories, store_dir: StoreDir, folder: str, known: Mapping[str, TeamText]
) -> dict[str, log.File]:
    files, mutes = [], _mutes(memories, store_dir)
    for path, text in known.items():
        old = text.accepted or (text.latest if text.removed else None)
        new = None if text.removed else text.latest
        if text.latest and old != new and not mutes.holds(folder, text.id):
            # A purge or a rewritten history may have taken the earlier version away.
            old = old if old and old in store_dir.git.objects else None
            files += [log.File(path, old, new)] if old or new else []
    # Only an accepted text may stand for what the user has read, so nothing else counts as the origin of a move.
    unread = {file.path: file for file in files if not file.new and not known[file.path].accepted}
    return unread | log.by_origin([file for file in files if file.path not in unread])


def _last_commits(store_dir: StoreDir, folder: str, paths: Sequence[str]) -> Iterator[tuple[str, log.Change]]:
    """Oldest first. A merge made here, and the user's own half of it, must not hide who wrote the other half."""
    history = log.changes(store_dir.git, paths=paths if len(paths) <= _FEW_PATHS else [f"memories/{folder}"])
    me, by_others = store_dir.git.identity().partition(" <")[0], {}
    ends = store_dir.git.shallow_ends()
    for commit in (each for each in reversed(history) if each.commit not in ends):
        merged_here = commit.author == me and commit.message.subject.startswith("Merge ")
        for file in commit.files:
            if commit.author != me:
                by_others[file.path] = commit
            yield file.path, by_others.get(file.path, commit) if merged_here else commit


@lru_cache(maxsize=16)
def _files(store_dir: StoreDir, head: str, folder: str) -> dict[str, str]:
    files = log.memories_between(store_dir.git, "", head, [f"memories/{folder}"])
    return {path: file.new for path, file in files.items() if file.new}


def _places(memories: Memories, everywhere: bool) -> list[tuple[StoreDir, str]]:
    joined = memories.teams()
    return [
        (store_dir, folder)
        for store_dir in memories.versioned_dirs()
        for folder in {f for repo, f in joined.get(store_dir.name, {}).items() if everywhere or repo == memories.repo}
    ]


def _texts(memories: Memories, store_dir: StoreDir) -> TeamTexts:
    return TeamTexts(memories.database, store_dir.identity)


def _mutes(memories: Memories, store_dir: StoreDir) -> TeamMutes:
    return TeamMutes(memories.database, store_dir.identity)
