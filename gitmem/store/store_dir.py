"""One folder of memory files: the personal store, a team's, or one of those in `local/` that git never sees."""

import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.errors import Unreadable
from gitmem.files import remove, write_atomically
from gitmem.locks import Lock
from gitmem.memory import markdown
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.memory.names import folded, folder_name, suffix
from gitmem.redact import find

if TYPE_CHECKING:
    from gitmem.git.repository import Repository

_SMALL = 4096
_DEEPEST = 16  # a folder further down is reported as a whole

Stamp = tuple[int, ...]
# Every session start reads much the same small files.
_parse_again = lru_cache(maxsize=256)(markdown.parse)


class StoreDir:
    def __init__(self, name: str, root: Path) -> None:
        self.name = name
        self.root = root
        self.commit_failure = ""  # why the last write is not committed yet
        self.opened_as = ""  # the identity that it had when this process last looked

    @property
    def is_team(self) -> bool:
        return self.name not in (PERSONAL, SECRET)

    @property
    def identity(self) -> str:
        """What local state about this store is kept under.

        It is a random name inside `.git`, so a fresh clone, or another store in the same place, has another.
        """
        file = self.root / ".git/gitmem-id"
        try:
            if not file.exists() and file.parent.is_dir():
                with Lock(file.with_name("gitmem-id-lock")).held():
                    if not file.exists():
                        write_atomically(file, suffix(length=16).encode(), durable=True)
            return file.read_text("ascii", "replace")
        except OSError:  # It has no `.git`, or may only be read.
            return suffix(str(self.root), 16)

    @property
    def is_merging(self) -> bool:
        return (self.root / ".git/MERGE_HEAD").exists()

    @cached_property
    def git(self) -> "Repository":
        """Created if need be."""
        from gitmem.git.repository import Repository  # Late: a hook that only reads is spared dulwich's 10 ms.

        return Repository.create(self.root, "team" if self.is_team else "personal")

    def close_git(self) -> None:
        """For when `.git` has been removed or replaced. The next use opens it anew."""
        vars(self).pop("git", None)

    def repos(self) -> list[str]:
        return sorted(entry.name for entry in _entries(f"{self.root}/memories") if entry.is_dir())

    def repo_named(self, name: str) -> str:
        """The folder for a repo as a person typed it. One that was made by hand may have capitals."""
        named = folder_name(name, "repo")
        return next((repo for repo in self.repos() if folded(repo) == folded(named)), named)

    def scan(self, repo: str) -> Iterator[tuple[str, Stamp]]:
        """Every file of a repo that is, or seems meant to be, a memory."""
        top = f"memories/{repo}"
        return iter([(top, ())]) if self.link_in(top) else self._walk(top)

    def stamp(self, key: str) -> Stamp | None:
        try:
            return _stamp(os.lstat(f"{self.root}/{key}"))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def spelled(self, key: Key) -> Key:
        """A disk that ignores case may hold these folders under another spelling, which is then the one for git."""
        repo = _spelled(f"{self.root}/memories", key.repo)
        return Key(repo, _spelled(f"{self.root}/memories/{repo}", key.type), key.id)

    def link_in(self, key: str) -> str:
        """The symbolic link on the way to a file, if any. A pull can bring one to anywhere, so none is followed."""
        path = str(self.root)
        for part in key.split("/"):
            try:
                if stat.S_ISLNK(os.lstat(path := f"{path}/{part}").st_mode):
                    return path
            except (FileNotFoundError, NotADirectoryError):
                break
        return ""

    def read(self, key: str) -> bytes | None:
        if self.link_in(key):
            if "/." in key:  # One of gitmem's own notes. The link is reported for the memories behind it.
                return None
            raise Unreadable("it is, or lies behind, a symbolic link; put the file itself there")
        try:
            facts = os.stat(path := f"{self.root}/{key}")
            if not stat.S_ISREG(facts.st_mode):
                raise Unreadable("it is not a regular file; remove it")
            markdown.check_size(facts.st_size)
            with open(path, "rb", buffering=0) as file:
                return file.read()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except PermissionError:
            raise Unreadable("it may not be read; correct its permissions") from None

    def load(self, key: str, was_checked: Callable[[str, Stamp], bool] | None = None) -> Memory | None:
        """`was_checked` says if the file is known to hold no secret while it has a stamp, which saves the search."""
        if (data := self.read(key)) is None:
            return None
        stamp = self.stamp(key)
        return self._parse(key, data, stamp, is_checked=bool(stamp and was_checked and was_checked(key, stamp)))

    def parse(self, key: str, data: bytes, *, is_checked: bool = False) -> Memory:
        """Raises `Unreadable` for whatever must stay out of git, the index and agents' context."""
        return self._parse(key, data, self.stamp(key), is_checked)

    def _parse(self, key: str, data: bytes, stamp: Stamp | None, is_checked: bool) -> Memory:
        if key.count("/") != 3:
            raise Unreadable("it is not directly inside a type folder; move it to memories/<repo>/<type>/")
        if not key.endswith(".md"):
            raise Unreadable("its name must end in `.md`, in lower case; rename it")
        if not key.isprintable():
            raise Unreadable("its name holds control characters or is not UTF-8; rename it")
        if not is_checked and self.name != SECRET and (secret := find(markdown.decode(data))):
            cure = "remove it, or keep it with `gitmem remember --secret`"
            raise Unreadable(f"it holds a secret ({secret.kind}); {cure}", secret.line)
        parse = _parse_again if is_checked and len(data) <= _SMALL and self.name != SECRET else markdown.parse
        return parse(data, key, root=self.root, store=self.name, modified=stamp[0] / 1e9 if stamp else time.time())

    def write(self, key: str, data: bytes | None) -> None:
        self.refuse_links(key)
        if data is None:
            remove(self.root / key)
        else:
            write_atomically(self.root / key, data, durable=self.name == SECRET)

    def refuse_links(self, key: str) -> None:
        if link := self.link_in(key):
            raise Unreadable(f"{link} is a symbolic link, which gitmem never follows; put what it leads to there.")

    def _walk(self, top: str) -> Iterator[tuple[str, Stamp]]:
        folders = [top]
        for folder in folders:
            for entry in _entries(f"{self.root}/{folder}"):
                key, is_folder = f"{folder}/{entry.name}", entry.is_dir(follow_symlinks=False)
                if is_folder and key.count("/") < _DEEPEST:
                    folders.append(key)
                elif is_folder or key[-3:].lower() == ".md" or entry.is_symlink():
                    try:
                        yield key, _stamp(entry.stat(follow_symlinks=False))
                    except FileNotFoundError:
                        continue


def is_memory_path(key: str) -> bool:
    return key.startswith("memories/") and key[-3:].lower() == ".md" and "/." not in key


def _spelled(folder: str, name: str) -> str:
    names = os.listdir(folder) if os.path.isdir(f"{folder}/{name}") else [name]
    return name if name in names else next((other for other in names if folded(other) == folded(name)), name)


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        yield from (entry for entry in entries if entry.name[0] != ".")


def _stamp(facts: os.stat_result) -> Stamp:
    return facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size
