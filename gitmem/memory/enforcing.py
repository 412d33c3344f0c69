"""What a memory with `enforce: true` refuses, and where such memories are listed for the guard."""

from pathlib import Path
from typing import NamedTuple

from gitmem.home import Home
from gitmem.memory import mentions
from gitmem.memory.model import Memory
from gitmem.memory.names import suffix
from gitmem.project import Project


class Refusals(NamedTuple):
    commands: list[str]
    paths: list[str]
    recommended: set[str]  # programs that its text names without forbidding them

    def __str__(self) -> str:
        """Empty if it would refuse nothing."""
        return ", ".join([*(f"`{name}`" for name in self.commands), *(f"edits of {path}" for path in self.paths)])


def refusals(memory: Memory) -> Refusals:
    """Its `commands` and `files`, or else what its text forbids. Never what the text asks for instead."""
    forbidden, named = mentions.forbidden(memory.content), mentions.of(memory.content)
    commands = mentions.listed(memory.extra.get("commands"))
    # A learned rule lists the files that its turn happened to edit.
    files = [name for name in memory.files if "turn" not in memory.extra or mentions.is_pattern(name)]
    paths = [name for name in files if name in forbidden or not _is_among(name, named)]
    if not commands and not paths:
        paths = [name for name in forbidden if not name.startswith(mentions.COMMAND)]
        commands = [name.removeprefix(mentions.COMMAND) for name in forbidden if name not in paths]
    others = (name[1:].split()[0] for name in named if name.startswith(mentions.COMMAND) and name not in forbidden)
    return Refusals(commands, paths if commands or paths else files, set(others))


def list_of_repo(home: Home, repo: str) -> Path:
    return home.local / "enforced" / f"repo-{repo}"


def list_of_project(home: Home, project: Project) -> Path:
    return home.local / "enforced" / f"project-{suffix(f'{project.main_folder} {project.name}', 12)}"


def _is_among(path: str, named: tuple[str, ...]) -> bool:
    return any(path.rstrip("/") == name.rstrip("/") for name in named)
