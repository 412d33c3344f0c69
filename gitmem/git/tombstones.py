"""What a purge removed, named by hashes only, so that every clone can remove the same without being told the text.

A tombstone is a file in `purged/`. Each line is a kind and a hash:

    name      a memory with this generated id, wherever it lies
    file      a path that the memory had, and `blob` each of its versions
    record    a session record that lost turns, and `turn` each of those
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
from gitmem.memory.model import id_of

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

    def buries(self, path: str) -> bool:
        return bool(self.lines) and (self.holds("name", id_of(path)) or self.holds("file", path))

    def replaced(self) -> list[str]:
        """Commits that no clean history contains."""
        return re.findall(r"^replaces ([0-9a-f]{40})$", "\n".join(self.lines), re.MULTILINE)

    def cuts(self, path: str) -> bool:
        """Whether it is a session record that has turns to lose."""
        return self.holds("record", id_of(path))


def line(kind: str, *names: str) -> str:
    return f"{kind} {hashlib.sha256(os.fsencode(' '.join(names))).hexdigest()[:24]}"
