"""What a shell command was for, and how one way of running it differs from another."""

import re
from functools import lru_cache
from typing import NamedTuple

from gitmem.hosts import shell

MAX_COMMAND_CHARS = 400  # a longer command, like one of several lines, is a script and not a recipe

# Programs that only look around or wait: neither a goal nor a cure.
_ROUTINE = frozenset(
    """[ ag awk bat cat cd cut date df diff dir du echo env exit false fd file find gitmem grep head id jq less ls
    lsof man nl od popd printenv printf ps pushd pwd rg sed sleep sort stat tail tee test tr tree true type
    uname uniq wc where which whoami""".split()
)
_LOOKING = re.compile(
    r"""(?x) \ (?:--version|-V|--help|version)$ | ^(?:python|node|ruby|perl)[\d.]*\ -[ce]\ | ^command\ -v
    | ^git\ (?:-C\ \S+\ )?(?:status|diff|log|show|branch|blame|grep|ls-files|rev-parse|remote|add)\b
    | ^\S+\ (?:-m\ pip\ |pip\ |compose\ )?(?:list|ls|show|ps|logs|info|freeze|get|describe|view|search)\b"""
)
_VERBOSITY = re.compile(r"-[vqxs]+\d?|--(?:verbos|quiet|tb|color|no-header).*")


class Part(NamedTuple):
    """One program's part of a command line, as in `DEBUG=1` `uv run pytest` `-x tests`."""

    variables: tuple[str, ...]
    launcher: tuple[str, ...]  # up to and including the program
    arguments: tuple[str, ...]

    @property
    def program(self) -> str:
        """Without its folder or version."""
        return re.sub(r"[\d.]+$|\.exe$", "", self.launcher[-1].rpartition("/")[2])

    @property
    def operands(self) -> tuple[str, ...]:
        """What it works on, whichever folder it was run from."""
        return tuple(word.rstrip("/").rpartition("/")[2] for word in self.arguments if not word.startswith("-"))

    @property
    def options(self) -> list[str]:
        """Those that change what it does."""
        return [word for word in self.arguments if word.startswith("-") and not _VERBOSITY.fullmatch(word)]


@lru_cache(maxsize=512)
def working_parts(line: str) -> tuple[Part, ...]:
    """The commands in a line that do something, in order. None for a script."""
    if len(line) > MAX_COMMAND_CHARS or "\n" in line.strip():
        return ()
    commands = (command for command in shell.commands(line) if command.program and not command.script)
    parts = (_part(command) for command in commands if not _LOOKING.search(" ".join(command.words)))
    return tuple(part for part in parts if part.program not in _ROUTINE)


def swapped_launchers(failed: Part, worked: Part) -> tuple[str, str]:
    """What gave way to what: `python` and `python3`, for `python -m pytest` and `python3 -m pytest`."""
    old, new = failed.launcher, worked.launcher
    if old == new:
        return "", ""
    if old[1:] == new[1:]:
        return old[0], new[0]
    return " ".join(old), " ".join(new)


def _part(command: shell.Command) -> Part:
    launched = command.launched()
    runner = launched.prefix[len(command.prefix) :]
    root = [word for word in command.prefix if word == "sudo"]
    return Part(tuple(command.variables), (*root, *runner, launched.path), tuple(launched.arguments))
