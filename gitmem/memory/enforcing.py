"""What a memory with `enforce: true` refuses, and where such memories are listed for the guard."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.home import Home
from gitmem.memory import mentions
from gitmem.memory.model import Memory
from gitmem.memory.names import suffix
from gitmem.project import Project

# Only what follows these words at once is forbidden: "never skip `pytest`" asks for it.
_FORBIDDING = re.compile(
    r"""(?ix) \b(?:never|not|no|don['’]t|avoid|instead\ of|rather\ than|stop),?\ (?:ever\ |manually\ |directly\ )?
    (?: (?P<running>(?:run|running|call|execute|invoke)\ ) | (?:use|using|do)[ ]
      | (?P<editing>(?:(?:hand-)?edit(?:ing)?|touch(?:ing)?|change|modify|delete|remove|write\ to)\ (?:or\ \w+\ )?) )?
    (?:(?:the|any|a|plain|bare|generated)\ ){0,2} (?:(?:files?|anything|code)\ (?:in|under|inside)\ (?:the\ )?)?"""
)
_JOINT = re.compile(r"(?P<last>,? (?:n?or|and(?= `)) )|, ")
_OPTION = re.compile(r"`?(--[a-z][\w-]+)")
_FORCING = re.compile(r"(?i)force[ -]push")
_NARROWING = re.compile(r" with `?(-[\w-]+)|(?:(?<=push)|(?<=push`)|(?<=force)|(?<=force`)) to `?(main|master)\b")
_WITHOUT_OPTION = re.compile(r" without `?-")
_PLACEHOLDER = re.compile(r" (?:<[^>]*>|\.\.\.|…)")


class Refusals(NamedTuple):
    commands: list[str]
    paths: list[str]
    recommended: set[str]  # programs that its text names without forbidding them

    def __str__(self) -> str:
        """Empty if it would refuse nothing."""
        return ", ".join([*(f"`{name}`" for name in self.commands), *(f"edits of {path}" for path in self.paths)])


def refusals(memory: Memory) -> Refusals:
    """Its `commands` and `files`, or else what its text forbids. Never what the text asks for instead."""
    forbidden, named = forbidden_by(memory.content), mentions.of(memory.content)
    commands = mentions.listed(memory.extra.get("commands"))
    # A learned rule lists the files that its turn happened to edit.
    files = [name for name in memory.files if "turn" not in memory.extra or mentions.is_pattern(name)]
    paths = [name for name in files if name in forbidden or not _is_among(name, named)]
    if not commands and not paths:
        paths = [name for name in forbidden if not name.startswith(mentions.COMMAND)]
        commands = [name.removeprefix(mentions.COMMAND) for name in forbidden if name not in paths]
        paths = [name if "/" in name or mentions.is_pattern(name) else f"**/{name}" for name in paths]
    others = (name[1:].split()[0] for name in named if name.startswith(mentions.COMMAND) and name not in forbidden)
    return Refusals(commands, paths if commands or paths else files, set(others))


def forbidden_by(content: str) -> list[str]:
    """In "use pnpm, never npm", only npm. In doubt nothing, and the user is asked to name it."""
    content = content[: mentions.MAX_READ_CHARS]
    at = {mention.start: mention for mention in reversed(list(mentions.found_in(content)))}
    found = []
    for words in _FORBIDDING.finditer(content):
        if option := _OPTION.match(content, words.end()):
            found.append(f"{mentions.COMMAND}* {option[1]}")
        elif _FORCING.match(content, words.end()):
            found.append(f"{mentions.COMMAND}git push --force")
        for mention in _listed_from(words.end(), content, at):
            is_path, name = not mention.text.startswith(mentions.COMMAND), _PLACEHOLDER.sub("", mention.text)
            if is_path and words["running"]:
                name = mentions.COMMAND + name
            elif is_path and not words["editing"]:
                continue
            if narrowing := _NARROWING.match(content, mention.end):
                found.append(f"{name} {narrowing[1] or narrowing[2]}")
            elif not _WITHOUT_OPTION.match(content, mention.end):
                found.append(name)
    return list(dict.fromkeys(found))


def list_of_repo(home: Home, repo: str) -> Path:
    return home.local / "enforced" / f"repo-{repo}"


def list_of_project(home: Home, project: Project) -> Path:
    return home.local / "enforced" / f"project-{suffix(f'{project.main_folder} {project.name}', 12)}"


def _listed_from(start: int, content: str, at: dict[int, mentions.Mention]) -> Iterator[mentions.Mention]:
    """Commas make a list only if "or" ends it: "never npm, pnpm is faster" is none."""
    waiting, is_certain = [], True
    while mention := at.get(start):
        waiting.append(mention)
        if is_certain:
            yield from waiting
            waiting = []
        if not (joint := _JOINT.match(content, mention.end)):
            return
        start, is_certain = joint.end(), bool(joint["last"])


def _is_among(path: str, named: tuple[str, ...]) -> bool:
    return any(path.rstrip("/") == name.rstrip("/") for name in named)
