"""Reading a shell command well enough to tell what it was for. Nothing here runs one."""

import re
import shlex
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from gitmem.learn.choices import word_set

MAX_COMMAND_CHARS = 400  # a longer command, like one of several lines, is a script and not a recipe

# Programs that look around or shuffle files: neither a goal nor a cure.
_ROUTINE = word_set("""
    [ ag awk bat cat cd cut date df diff dir du echo env exit false fd file find gitmem grep head id jq less ls
    lsof man nl od popd printenv printf ps pushd pwd rg sed sleep sort stat tail tee test tr tree true type
    uname uniq wc where which whoami xargs
""")
_LOOKING = re.compile(
    r"""(?x) \ (?:--version|-V|--help|version)$ | ^(?:python|node|ruby|perl)[\d.]*\ -[ce]\ | ^command\ -v
    | ^git\ (?:-C\ \S+\ )?(?:status|diff|log|show|branch|blame|grep|ls-files|rev-parse|remote|add)\b
    | ^\S+\ (?:-m\ pip\ |pip\ |compose\ )?(?:list|ls|show|ps|logs|info|freeze|get|describe|view|search)\b"""
)
_RUNNER = re.compile(r"^(?:(?:sudo|time|npx|bunx|(?:uv|poetry|pipenv|pdm) run|(?:bundle|pnpm) exec|python[\d.]* -m) )+")
_VARIABLE = re.compile(r"\w+=.*")


class Command(NamedTuple):
    """One program's part of a command line."""

    words: tuple[str, ...]  # without redirections
    variables: tuple[str, ...]  # set for this run only

    @property
    def bare(self) -> list[str]:
        """Without what only launches it, and without the program's folder."""
        return _RUNNER.sub("", " ".join((self.words[0].rpartition("/")[2], *self.words[1:]))).split() or [""]

    @property
    def program(self) -> str:
        return re.sub(r"[\d.]+$|\.exe$", "", self.bare[0])

    @property
    def operands(self) -> tuple[str, ...]:
        """What it works on, whichever folder it was run from."""
        return tuple(word.rstrip("/").rpartition("/")[2] for word in self.bare[1:] if not word.startswith("-"))

    @property
    def options(self) -> frozenset[str]:
        return frozenset(word for word in self.words if word.startswith("-"))


@lru_cache(maxsize=512)
def working_parts(line: str) -> tuple[Command, ...]:
    """The commands in a line that do something, in order. None for a script or a line that cannot be read."""
    if len(line) > MAX_COMMAND_CHARS or "\n" in line.strip():
        return ()
    lexer = shlex.shlex(re.sub(r"\s[\d&]?>>?(?:&\d|\s*[^\s;&|]+)", "", line), posix=True, punctuation_chars="&|;")
    lexer.whitespace_split = True
    try:
        parts = [list(words) for joint, words in groupby(lexer, lambda word: not word.strip("&|;")) if not joint]
    except ValueError:
        return ()
    commands = (_command(words) for words in parts)
    return tuple(command for command in commands if command.words and not _is_routine(command))


def _command(words: list[str]) -> Command:
    words = words[2:] if words[0] == "timeout" else words[1:] if words[0] == "env" else words
    start = next((at for at, word in enumerate(words) if not _VARIABLE.fullmatch(word)), len(words))
    return Command(tuple(words[start:]), tuple(words[:start]))


def _is_routine(command: Command) -> bool:
    return command.program in _ROUTINE or bool(_LOOKING.search(" ".join(command.words)))
