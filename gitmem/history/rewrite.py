"""History as it would be had the purged memories never been written.

The result depends on nothing but the commits and the tombstones. So every clone arrives at the same commit ids, and a
stale one can rewrite its own history and then merge as usual.
"""

import os
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.git import log
from gitmem.git.message import Message
from gitmem.git.program import git, read_objects
from gitmem.git.repository import Repository
from gitmem.git.tombstones import Tombstones, lasting_id
from gitmem.history.quotes import Versions
from gitmem.memory import record

PURGED = "[purged]"
_SCRATCH = b"refs/gitmem/rewrite"


class Commit(NamedTuple):
    id: str
    parents: list[str]
    people: bytes  # the author and committer lines
    message: bytes
    files: list[log.Entry]  # those that differ from the first parent

    @property
    def name(self) -> str:
        """What stays the same when an ancestor is rewritten."""
        return os.fsdecode(self.people + self.message)


class Rewrite(NamedTuple):
    commits: dict[str, str]  # old id to new, for those that changed
    dropped: Versions  # of the purged memories
    emptied: Versions  # of the records that lost turns


def commits(root: Path, revisions: Sequence[str]) -> Iterator[Commit]:
    """Parents first."""
    options = ("--reverse", "--topo-order", "--root", "--diff-merges=first-parent", "--format=%H", "--ignore-missing")
    files = {id.decode(): changed for id, changed in log.entries(root, "log", *options, *revisions, "--").items()}
    for id, data in read_objects(root, files):
        head, _, message = data.partition(b"\n\n")
        parents = [parent.decode() for parent in re.findall(rb"^parent (\w+)$", head, re.MULTILINE)]
        people = b"".join(re.findall(rb"^(?:author|committer) .*\n", head + b"\n", re.MULTILINE))
        yield Commit(id, parents, people, message, files[id])


def rewrite(repository: Repository, tombstones: Tombstones, revisions: Sequence[str]) -> Rewrite:
    """Write the new commits. No ref moves."""
    root = repository.root
    history = list(commits(root, revisions))
    files = (file for commit in history for file in commit.files if file.is_file)
    records = {file.new: file.path for file in files if tombstones.holds("record", lasting_id(file.path))}
    shortened: dict[str, bytes] = {}  # by the id of the old blob
    emptied = []
    for id, data in read_objects(root, records):
        if (rest := without_turns(tombstones, records[id], data)) != data:
            shortened[id] = rest
            emptied.append((records[id], data))
    dropped: dict[str, str] = {}  # blob to path
    marks: dict[str, str] = {}  # what git fast-import calls each new commit
    stream = []
    for commit in history:
        purged = [file for file in commit.files if _is_purged(file, tombstones, dropped)]
        dropped |= {file.new: file.path for file in purged if file.is_file}
        quoted = tombstones.holds("message", commit.name) or (bool(purged) and len(commit.parents) < 2)
        kept = [file._replace(path=tombstones.new_path(file.path)) for file in commit.files if file not in purged]
        changed = kept != commit.files or any(file.new in shortened for file in kept)
        if changed or quoted or marks.keys() & commit.parents:
            marks[commit.id] = f":{len(marks) + 1}"
            new = commit._replace(files=kept, message=_without_text(commit.message) if quoted else commit.message)
            stream.append(b"".join(_import_commands(new, marks, shortened)))
    if not stream:
        return Rewrite({}, [], [])
    repository.require_whole_history("take out what was purged")
    stream.append(b"reset %b\nfrom %b\n" % (_SCRATCH, b"0" * 40))
    options = ("--quiet", "--force", "--date-format=raw-permissive")
    ids = git(root, "fast-import", *options, stdin=b"".join(stream), timeout=3600).decode().split()
    versions = [(dropped[blob], data) for blob, data in read_objects(root, dropped)]
    return Rewrite(dict(zip(marks, ids, strict=True)), versions, emptied)


def without_turns(tombstones: Tombstones, path: str, data: bytes) -> bytes:
    """A session record with its purged turns emptied, and its title too if that came from one of them."""
    text, id = data.decode(errors="surrogateescape"), lasting_id(path)
    turns = record.turns(text)
    purged = [turn for turn in turns if tombstones.holds("turn", id, turn.id)]
    for turn in reversed(purged):
        gap = "\n" if turn is turns[-1] else "\n\n"
        emptied = f"<!-- turn {turn.id} {turn.time} purged@0 -->\n## {PURGED}"
        text = text[: turn.start] + emptied + gap + text[turn.end :]
    if turns and (turns[0] in purged or tombstones.holds("title", id)):
        start = turns[0].start
        text = re.sub(r"(?m)^title:.*$", f'title: "{PURGED}"', text[:start], count=1) + text[start:]
    return text.encode(errors="surrogateescape")


def _is_purged(file: log.Entry, tombstones: Tombstones, dropped: Container[str]) -> bool:
    """A generated id is never used again. A path such as `notes.md` may be, so there only the purged versions go,
    and edits of them."""
    if tombstones.holds_id(file.path):
        return True
    return tombstones.holds("file", file.path) and (tombstones.holds("blob", file.new) or file.old in dropped)


def _without_text(message: bytes) -> bytes:
    return Message.parse(message.decode(errors="replace"))._replace(subject=PURGED, body="").text().encode()


def _import_commands(commit: Commit, marks: dict[str, str], shortened: dict[str, bytes]) -> Iterator[bytes]:
    """See git-fast-import(1)."""
    mark = marks[commit.id].encode()
    yield b"" if commit.parents else b"reset %b\n" % _SCRATCH
    yield b"commit %b\nmark %b\n%bdata %d\n%b\n" % (_SCRATCH, mark, commit.people, len(commit.message), commit.message)
    for number, parent in enumerate(commit.parents):
        yield f"{'merge' if number else 'from'} {marks.get(parent, parent)}\n".encode()
    for path, _, mode, _, id in sorted(commit.files, key=lambda file: file.mode):  # Deletions first.
        quoted = b'"%b"' % re.sub(rb'["\\\n]', lambda char: b"\\%03o" % ord(char[0]), os.fsencode(path))
        if mode == "000000":
            yield b"D %b\n" % quoted
        elif id in shortened:
            yield b"M %b inline %b\ndata %d\n%b\n" % (mode.encode(), quoted, len(shortened[id]), shortened[id])
        else:
            yield b"M %b %b %b\n" % (mode.encode(), id.encode(), quoted)
    yield b"\nget-mark %b\n" % mark
