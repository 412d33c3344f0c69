"""Questions about history. Real git answers them, since only it uses the commit graph's changed paths."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gitmem.files import write_atomically
from gitmem.git.message import MOVE_TO_TEAM, Message, machine_id
from gitmem.git.program import git, is_ancestor, listed
from gitmem.memory.key import Key
from gitmem.text import one_line

if TYPE_CHECKING:  # A hook that opens no repository should not wait for dulwich to load.
    from gitmem.git.repository import Repository

REMOVED_CACHE = "gitmem-deletions"

_FEW = 100  # removals; for more, listing every file is quicker than looking for each
_EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
_MEMORY = re.compile(r"memories/[^/]+/[^/]+/[^/]+\.md")
_NO_RECORDS = ":(exclude,glob)memories/*/session/**"
# Spelled out, so that the user's settings cannot change what we parse.
_RAW = ("-z", "--raw", "--no-abbrev", "--no-renames", "--no-color", "--no-ext-diff", "--no-show-signature")


class Entry(NamedTuple):
    """A changed path of any kind, as git gives it. A side that is absent has only zeros."""

    path: str
    old_mode: str
    mode: str
    old: str  # object ids
    new: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


class File(NamedTuple):
    path: str
    old: str | None  # blob ids; None where no regular file is
    new: str | None

    @property
    def verb(self) -> str:
        if self.old and self.new:
            return "moved" if self.old == self.new else "changed"
        return "added" if self.new else "removed"

    def as_json(self) -> dict[str, str]:
        return {"id": Key.of(self.path).id, "path": self.path, "change": self.verb}


class Change(NamedTuple):
    commit: str
    time: float
    author: str
    message: Message
    files: tuple[File, ...]


class Removed(NamedTuple):
    path: str
    blob: str
    commit: str
    time: float
    message: Message

    @property
    def was_shared(self) -> bool:
        """It moved to a team, and was not forgotten."""
        return self.message.subject.startswith(MOVE_TO_TEAM)


def is_memory(path: str) -> bool:
    return bool(_MEMORY.fullmatch(path))


def changes(
    repository: Repository,
    *,
    paths: Sequence[str] = (),
    session: str = "",
    machine: str = "",
    records: bool = True,
    limit: int | None = None,
    revisions: Sequence[str] = ("HEAD",),
) -> list[Change]:
    """Commits that changed memories, newest first. `paths` are files or folders; `session` may be a prefix.

    A merge is listed only for files in which it combined both sides.
    """
    machine = machine_id(machine)
    # git searches the whole message, which only narrows the list. The trailers are compared below.
    options = ["--diff-merges=combined", "--full-history", "--no-follow", "--all-match", "--fixed-strings"]
    options += [f"--grep={text}" for text in (session and f"Session: {session}", machine) if text]
    patterns = _literal(paths) + ([] if records else [_NO_RECORDS])
    # Without a commit graph, a strict order means comparing every commit's trees before the first is shown.
    options += [] if patterns and limit else ["--date-order"]
    asked = limit or -1
    while True:
        commits = list(_log(repository, *options, f"--max-count={asked}", *revisions, "--", *patterns))
        found = [
            change
            for change in commits
            if change.files
            and change.message.session.startswith(session)
            and machine in ("", machine_id(change.message.machine))
        ]
        if not limit or len(found) >= limit or len(commits) < asked:
            return found[:limit]
        asked *= 4


def between(repository: Repository, old: str, new: str, paths: Sequence[str] = ()) -> list[File]:
    """Every regular file that differs between two commits. Without an `old` one, every file is new."""
    found = entries(repository.root, "diff-tree", "-r", old or _EMPTY_TREE, new, "--", *_literal(paths))
    return _files(found.get(b"", []))


def memories_between(repository: Repository, old: str, new: str, paths: Sequence[str] = ()) -> dict[str, File]:
    """By the path that each had before."""
    files = between(repository, old, new, paths) if old != new else []
    return by_origin([file for file in files if is_memory(file.path)])


def entries(root: Path, command: str, *arguments: str) -> dict[bytes, list[Entry]]:
    """The changed paths that `git log` or `git diff-tree` lists, by the heading that it prints above them."""
    fields = iter(git(root, "--no-literal-pathspecs", command, *_RAW, *arguments, timeout=1800).split(b"\0"))
    found: dict[bytes, list[Entry]] = {}
    heading = b""
    for field in filter(None, fields):
        if field.lstrip().startswith(b":"):
            # As in `:mode mode id id M`. A merge has a colon, a mode and an id for each parent.
            sides, words = field.count(b":") + 1, field.decode().lstrip("\n:").split()
            modes, ids = words[:sides], words[sides:-1]
            found.setdefault(heading, []).append(Entry(os.fsdecode(next(fields)), modes[0], modes[-1], ids[0], ids[-1]))
        else:
            heading = field
            found[heading] = []
    return found


def sizes(root: Path, ids: Collection[str]) -> dict[str, int]:
    """In bytes, without reading the objects."""
    lines = git(root, "cat-file", "--batch-check=%(objectsize)", stdin="\n".join(ids).encode()) if ids else b""
    return dict(zip(ids, map(int, lines.split()), strict=True))


def ever_held(repository: Repository, path: str, blob_id: str) -> bool:
    """Whether `path` had these bytes in any commit that HEAD descends from."""
    return repository.blob_id(path) == blob_id or any(
        blob_id in (file.old, file.new) for change in changes(repository, paths=[path]) for file in change.files
    )


def removed(repository: Repository) -> Sequence[Removed]:
    """Memories that were deleted and have not come back, newest first. A move is no deletion."""
    return _removed(repository, repository.head())


@lru_cache(maxsize=4)
def _removed(repository: Repository, head: str) -> Sequence[Removed]:
    """Finding them means comparing the trees of every commit, so each commit is looked at once and the result kept."""
    cache = repository.git_dir / REMOVED_CACHE
    seen, known = _cached(cache)
    if seen == head:
        return known
    if not (seen and is_ancestor(repository.root, seen, head)):
        seen, known = "", []
    commits = _log(repository, "--date-order", "--diff-filter=AD", f"{seen}..{head}" if seen else head, "--")
    new = [gone for change in commits for gone in _removals(change)]
    found = sorted(new + known, key=lambda gone: -gone.time)
    names = {os.path.basename(gone.path) for gone in found}
    paths = _paths_to_check(repository, seen, head, new) if found else []
    back = {identity(path) for path in paths if path.rpartition("/")[2] in names and is_memory(path)}
    newest = {identity(gone.path): gone for gone in reversed(found)}
    found = [gone for gone in found if identity(gone.path) not in back and newest[identity(gone.path)] is gone]
    with suppress(OSError):
        write_atomically(cache, json.dumps({"head": head, "removed": found}).encode())
    return found


def _paths_to_check(repository: Repository, seen: str, head: str, new: Sequence[Removed]) -> list[str]:
    """Where a removed memory could be back: among what came since `seen`, or in another folder under its name."""
    if not seen or len(new) > _FEW:
        return listed(repository.root, "ls-tree", "-r", "--name-only", head)
    patterns = (f"memories/*/*/{glob.escape(os.path.basename(gone.path))}" for gone in new)
    namesakes = (path.replace(os.sep, "/") for each in patterns for path in glob.glob(each, root_dir=repository.root))
    came = [file.path for file in between(repository, seen, head) if file.new]
    return came + [path for path in (*namesakes, *(gone.path for gone in new)) if repository.blob_id(path, head)]


def identity(path: str) -> str:
    """What stays the same when a memory moves. Only an id's random suffix makes it unique beyond its repo."""
    name = os.path.basename(path)
    return name if re.search(r"-[a-z\d]{6}\.md\Z", name) else f"{Key.of(path).repo}/{name}"


def by_origin(files: Sequence[File]) -> dict[str, File]:
    """Each change under the path that the file had before, so that a move, edited or not, is one change."""
    gone = [file for file in files if not file.new and is_memory(file.path)]
    arrived = [file for file in files if not file.old and is_memory(file.path)]
    found = {file.path: file for file in files}
    if not gone:
        return found
    likeness: Callable[[File], str | None]
    # First by id; then by the bytes, for a file that was given another name.
    for likeness in (lambda file: identity(file.path), lambda file: file.old or file.new):
        sources = {likeness(file): file for file in gone if not found[file.path].new}
        for file in arrived:
            if file.path in found and (source := sources.pop(likeness(file), None)):
                found[source.path] = File(file.path, source.old, found.pop(file.path).new)
    return found


def _cached(cache: Path) -> tuple[str, list[Removed]]:
    try:
        kept = json.loads(cache.read_bytes())
        return kept["head"], [Removed._make([*facts, Message(*message)]) for *facts, message in kept["removed"]]
    except (OSError, ValueError, TypeError, KeyError):
        return "", []


def _removals(change: Change) -> Iterator[Removed]:
    for path, old, new in by_origin(change.files).values():
        if old and not new:
            yield Removed(path, old, change.commit, change.time, change.message)


def _log(repository: Repository, *arguments: str) -> Iterator[Change]:
    options = ("--format=%H%n%ct%n%an%n%B", "--encoding=UTF-8", "--no-notes")
    for heading, changed in entries(repository.root, "log", *options, *arguments).items():
        commit, time, author, text = heading.decode(errors="replace").split("\n", 3)
        memories = tuple(file for file in _files(changed) if is_memory(file.path))
        yield Change(commit, float(time or 0), one_line(author), Message.parse(text), memories)


def _files(changed: Sequence[Entry]) -> list[File]:
    """To us a link or a submodule is no file."""
    files = (
        File(each.path, each.old if each.old_mode.startswith("100") else None, each.new if each.is_file else None)
        for each in changed
    )
    return [file for file in files if file.old != file.new]


def _literal(paths: Sequence[str]) -> list[str]:
    return [f":(literal){path}" for path in paths]
