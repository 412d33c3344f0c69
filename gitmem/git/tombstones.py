"""What a purge removed, named by hashes only, so that every clone can remove the same without being told the text.

A tombstone is a file in `purged/`. Each line is a kind and a hash:

    name      a memory with this generated id, wherever it lies
    file      a path that the memory had, and `blob` each of its versions
    record    a session record that lost turns, and `turn` each of those
    title     such a record that also lost its title, and with it the words of its name
    message   a commit whose message quoted the memory
    replaces  a commit that held it, for the git hooks
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem.git.program import ask
from gitmem.memory.key import Key
from gitmem.memory.record import wordless_id

FOLDER = "purged"


class Tombstones(NamedTuple):
    lines: frozenset[str] = frozenset()

    @classmethod
    def at(cls, root: Path, *commits: str) -> "Tombstones":
        options = ("-h", "-I", "-e^", "--no-color", "--no-line-number", "--no-column")
        texts = (ask(root, "grep", *options, commit, "--", FOLDER) for commit in commits if commit)
        return cls(frozenset(line for text in texts for line in text.splitlines()))

    @classmethod
    def on_disk(cls, root: Path) -> "Tombstones":
        lines: set[str] = set()
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(root / FOLDER) as entries:
            for entry in entries:
                if entry.is_file(follow_symlinks=False):
                    lines.update(Path(entry).read_text(errors="replace").splitlines())
        return cls(frozenset(lines))

    def holds(self, kind: str, *names: str) -> bool:
        return line(kind, *names) in self.lines

    def holds_id(self, path: str) -> bool:
        return self.holds("name", lasting_id(path))

    def names_file(self, path: str) -> bool:
        return bool(self.lines) and (self.holds_id(path) or self.holds("file", path))

    def new_path(self, path: str) -> str:
        """Another one only for a session record that lost its title."""
        if not self.holds("title", id := lasting_id(path)):
            return path
        return f"{path.rpartition('/')[0]}/{id}.md"

    def replaced(self) -> list[str]:
        """Commits that no clean history contains."""
        return re.findall(r"^replaces ([0-9a-f]{40})$", "\n".join(self.lines), re.MULTILINE)


def lasting_id(path: str) -> str:
    """A memory's id; for a session record, without the words that a purge may take out of it."""
    key = Key.of(path)
    return wordless_id(key.id) if key.type == "session" else key.id


def line(kind: str, *names: str) -> str:
    return f"{kind} {hashlib.sha256(os.fsencode(' '.join(names))).hexdigest()[:24]}"
