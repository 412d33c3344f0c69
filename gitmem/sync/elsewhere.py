"""Telling the user's other machines which teams a project uses.

A note in the personal store names the team's address. It is only ever shown: joining is the user's own act.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.errors import Unreadable
from gitmem.memory.names import is_safe, suffix
from gitmem.store import writing
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir
from gitmem.sync import origin
from gitmem.sync.origin import Origin
from gitmem.text import one_line


class Missing(NamedTuple):
    name: str
    remote: str
    repo: str
    command: str  # that joins it

    def __str__(self) -> str:
        lack = f"This machine lacks the team {self.name}, which has the shared memories of {self.repo}"
        return f"{lack}; run `{self.command}`."


def note(memories: Memories, name: str, remote: str, folder: str) -> None:
    _write(memories, remote, f"{name}\n{remote}\n{folder}\n".encode(), f"Note the team {name}")


def withdraw(memories: Memories, name: str, remote: str) -> None:
    _write(memories, remote, None, f"Leave the team {name}")


def missing(memories: Memories, *, everywhere: bool = False) -> list[Missing]:
    """The teams that this project, or any, uses on another machine and not on this one."""
    found, teams = [], memories.teams()
    for repo in memories.personal.repos() if everywhere and not memories.caller.agent else [memories.repo]:
        for name, remote, folder in _notes(memories.personal, repo):
            joined = [each for each in memories.versioned_dirs() if repo in teams.get(each.name, {})]
            if all(origin.address(Origin(each).name) != origin.address(remote) for each in joined):
                command = ["gitmem", "team", "join", remote, "--name", name]
                command += ["--repo", repo] if repo != memories.repo else []
                command += ["--folder", folder] if folder != repo else []
                found.append(Missing(name, remote, repo, shlex.join(command)))
    return found


def _notes(store_dir: StoreDir, repo: str) -> Iterator[tuple[str, str, str]]:
    for path in sorted((store_dir.root / _folder(repo)).glob("[!.]*")):
        with suppress(Unreadable, ValueError):
            name, remote, folder = (store_dir.read(f"{_folder(repo)}/{path.name}") or b"").decode().splitlines()[:3]
            if is_safe(name) and is_safe(folder):
                yield name, one_line(remote, 500), folder


def _write(memories: Memories, remote: str, data: bytes | None, subject: str) -> None:
    """The first note stands, so that two machines that spell the address differently do not take turns."""
    store_dir, path = memories.personal, f"{_folder(memories.repo)}/{suffix(str(origin.address(remote)), 12)}"
    if bool(store_dir.stamp(path)) != bool(data):
        writing.write_files(memories, store_dir, {path: data}, subject)


def _folder(repo: str) -> str:
    return f"memories/{repo}/.teams"
