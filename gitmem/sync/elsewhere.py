"""Telling the user's other machines which teams a project uses.

A note in the personal store names the team's address. It is only ever shown: joining is the user's own act.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from gitmem.errors import Unreadable
from gitmem.git.message import Message
from gitmem.memory.names import is_safe, suffix
from gitmem.store import journal
from gitmem.store.memories import Memories
from gitmem.sync import origin
from gitmem.text import one_line


class Missing(NamedTuple):
    name: str
    remote: str
    command: str  # that joins it

    def __str__(self) -> str:
        lack = f"This machine lacks the team {self.name}, where this project keeps its shared memories"
        return f"{lack}; run `{self.command}`."


def note(memories: Memories, name: str, remote: str, folder: str) -> None:
    _write(memories, remote, f"{name}\n{remote}\n{folder}\n".encode(), f"Note the team {name}")


def withdraw(memories: Memories, name: str, remote: str) -> None:
    _write(memories, remote, None, f"Leave the team {name}")


def missing(memories: Memories) -> list[Missing]:
    """The teams that this project uses on another machine and not on this one."""
    if not (noted := list(_notes(memories))):
        return []
    here = [store_dir for store_dir, _ in memories.team_places() if store_dir.root.is_dir()]
    joined = [origin.address(origin.of(store_dir).name) for store_dir in here]
    found = []
    for name, remote, folder in noted:
        if origin.address(remote) not in joined:
            options = ["--folder", folder] if folder != memories.repo else []
            found.append(Missing(name, remote, shlex.join(["gitmem", "team", "join", remote, *options])))
    return found


def _notes(memories: Memories) -> Iterator[tuple[str, str, str]]:
    for path in sorted((memories.personal.root / _folder(memories)).glob("[!.]*")):
        with suppress(Unreadable, ValueError):
            data = memories.personal.read(f"{_folder(memories)}/{path.name}") or b""
            name, remote, folder = data.decode().splitlines()[:3]
            if is_safe(name) and is_safe(folder):
                yield name, one_line(remote, 500), folder


def _write(memories: Memories, remote: str, data: bytes | None, subject: str) -> None:
    """The first note stands, so that two machines that spell the address differently do not take turns."""
    store_dir, path = memories.personal, f"{_folder(memories)}/{suffix(str(origin.address(remote)), 12)}"
    if bool(store_dir.stamp(path)) != bool(data):
        with memories.runtime.lock.held():
            journal.write(memories.runtime, store_dir, {path: data}, Message(subject, source=memories.caller.source))
        journal.commit(memories.runtime, store_dir)


def _folder(memories: Memories) -> str:
    return f"memories/{memories.repo}/.teams"
