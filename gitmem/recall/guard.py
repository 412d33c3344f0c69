"""Refusing a command or an edit that a memory with `enforce: true` forbids. It opens no store, so it is quick."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from gitmem import project
from gitmem.errors import GitmemError
from gitmem.events import Action, Event, Reply, Tool
from gitmem.home import Home
from gitmem.hosts import shell
from gitmem.memory import enforcing, markdown, mentions
from gitmem.memory.model import GLOBAL, Memory
from gitmem.recall.quoting import quote
from gitmem.redact import redact
from gitmem.text import one_line, shorten

MAX_REASON_CHARS = 1500
_CHANGES_ITS_ARGUMENTS = ("rm", "mv", "tee", "truncate", "touch")
_IN_PLACE = re.compile(r"-[Enpr]*i|--in-place")
_INTERPRETERS = ("python", "python3", "node", "ruby")


def refusal(home: Home, event: Event, env: Mapping[str, str]) -> Reply:
    tool = event.tool
    if not tool or tool.action not in (Action.SHELL, Action.EDIT) or not (home.local / "enforced").is_dir():
        return Reply()
    here = project.locate(Path(event.folder) if os.path.isabs(event.folder) else None)
    for memory, refusals in _enforced(home, here):
        if not (memory.expires and memory.expires.timestamp() < time.time()) and _breaks(refusals, tool, event, here):
            rule, lift = redact(memory.content), f"`gitmem set {one_line(memory.id)} --no-enforce`"
            reason = (
                "gitmem refused this, because the user enforces this rule:\n"
                f"  > {quote(shorten(rule, MAX_REASON_CHARS))}\n"
                f"Follow the rule, and do not work around it. Only the user can lift it, with {lift}."
            )
            return Reply(
                refusal=reason, notice=f"gitmem: Refused by your rule “{one_line(rule, 80)}”. To lift it: {lift}"
            )
    return Reply()


def _breaks(refusals: enforcing.Refusals, tool: Tool, event: Event, here: project.Project) -> bool:
    commands = list(shell.commands(tool.command)) if tool.action is Action.SHELL else []
    spellings = [words for command in commands for words in _spellings(command, refusals)]
    if any(mentions.runs(pattern, words) for pattern in refusals.commands for words in spellings):
        return True
    if not refusals.paths or not here.root:
        return False
    changed = tool.paths if tool.action is Action.EDIT else _changed_by_all(commands)
    paths = [
        os.path.relpath(os.path.realpath(os.path.join(event.cwd or event.folder, path)), here.root) for path in changed
    ]
    inside = [Path(path).as_posix() for path in paths if not path.startswith("..")]
    return any(mentions.covers(pattern, path) for pattern in refusals.paths for path in inside)


def _spellings(command: shell.Command, refusals: enforcing.Refusals) -> Iterator[list[str]]:
    """`python -m pip` is pip too. But where a rule asks for `uv run python`, that is not the python it forbids."""
    yield command.words
    yield from ([word, *command.words] for word in command.prefix if "=" not in word)
    launched = command if command.program in refusals.recommended else command.launched()
    yield launched.words
    if launched.program in ("pip3", "docker-compose"):
        yield [*launched.program.removesuffix("3").split("-"), *launched.arguments]
    if command.launched().program in _INTERPRETERS and (script := command.launched().arguments):
        yield [os.path.basename(script[0]), *script[1:]]


def _changed_by_all(commands: list[shell.Command]) -> Iterator[str]:
    folder = ""
    for command in commands:
        if command.program == "cd" and command.arguments:
            folder = os.path.join(folder, os.path.expanduser(command.arguments[-1]))
        yield from (os.path.join(folder, path) for path in _changed_by(command))


def _changed_by(command: shell.Command) -> list[str]:
    program, *arguments = command.arguments if command.words[:2] in (["git", "rm"], ["git", "mv"]) else command.words
    in_place = program in ("sed", "perl") and any(map(_IN_PLACE.match, arguments))
    files = [word for word in arguments if not word.startswith("-")]
    if in_place or program in _CHANGES_ITS_ARGUMENTS:
        return command.writes + files
    return command.writes + (files[-1:] if program == "cp" else [])


def _enforced(home: Home, here: project.Project) -> Iterator[tuple[Memory, enforcing.Refusals]]:
    for repo in _lines(enforcing.list_of_project(home, here)) or [here.name, GLOBAL]:
        for path in _lines(enforcing.list_of_repo(home, repo)):
            with suppress(OSError, GitmemError):  # Forgotten, or not readable any more.
                facts = os.stat(path)
                yield from _read(path, (facts.st_mtime_ns, facts.st_ctime_ns, facts.st_size))


@lru_cache(maxsize=256)
def _read(path: str, stamp: tuple[int, ...]) -> list[tuple[Memory, enforcing.Refusals]]:
    """The file has the last word, so taking `enforce` out of it lifts the rule at once."""
    memory = markdown.parse(Path(path).read_bytes(), "/".join(Path(path).parts[-4:]), modified=0)
    return [(memory, enforcing.refusals(memory))] if "enforce" in memory.card().marks else []


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8").splitlines()
    except FileNotFoundError:
        return []
