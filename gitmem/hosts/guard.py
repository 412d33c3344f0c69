"""Denies tool calls that would give an agent the user's rights over gitmem.

It reads the call and runs nothing, so a script that the agent wrote earlier gets past it: a guard, not a sandbox.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from pathlib import Path

from gitmem.events import Action, Tool
from gitmem.hosts.markers import ANY_AGENT, MARKERS
from gitmem.hosts.shell import Command, commands

# Past either, a command is refused if it names gitmem, and otherwise let through.
MAX_COMMAND = 300_000  # characters, about the most that a model writes in one answer
MAX_CHECKS = 5000  # about one for each word that could be a path; a here-document or a quoted text is one word

_ASK = "If this is needed, ask the user to do it."
_USER_COMMANDS = set("config purge share team init import install uninstall hook web pin unpin distill noise".split())
_USER_FLAGS = {"--pin", "--secret", "--enforce", "--no-enforce"}
_HARMLESS_FLAGS = {"--help", "--list", "--verify", "--dry-run"}
# Without its host's marker a call passes for the user's; with the last variable, for a gate's, which meets no gates.
_MARKERS = {*(marker for markers in MARKERS.values() for marker in markers), ANY_AGENT, "GITMEM_LIFECYCLE_EVENT"}
_LOOKS_AT_NAMES = re.compile(
    r"(?i)echo|printf|cd|pushd|ls|tree|du|stat|test|\[\[?|realpath|dirname|basename|export|unset"
    r"|dir|get-childitem|set-location|test-path|write-output"
)
_READS = re.compile(
    r"(?i)cat|head|tail|less|more|wc|diff|cmp|file|jq|bat|nl|cut|sort|awk|sed|find|[ef]?grep|rg|ag|gitmem"
    r"|type|findstr|get-content|select-string"
)
_PATTERN_FIRST = re.compile(r"[ef]?grep|rg|ag|sed|awk")
_MAKES_IT_WRITE = re.compile(r"-[a-zA-Z]?i.*|--in-place.*|-delete|-exec(dir)?")
_INTERPRETER = re.compile(r"python[\d.]*|node|perl|ruby")
_PRINTS_PATH = re.compile(r"(?:\$\(|`)gitmem path([\w /.-]{0,200})[)`]")
_VARIABLE = re.compile(r"\$\{?(?:env:)?(\w+)\}?|%(\w+)%")  # for sh, PowerShell and cmd
_SETS_VARIABLES = ("unset", "export", "declare", "set", "remove-item")
_GIT_READS = {"log", "show", "diff", "status", "blame", "grep", "ls-files", "rev-parse", "shortlog"}


def refusal(tool: Tool, *, home: Path, stores: Sequence[Path], cwd: str, user_home: str) -> str:
    """Why this call must not run, or "" if it may."""
    reason = next(filter(None, _reasons(tool, _Places(home, stores, cwd, user_home))), "")
    return reason and f"gitmem denied this call. {reason}"


class _Places:
    """gitmem's folders, and what a word on a command line means as a path."""

    def __init__(self, home: Path, stores: Sequence[Path], cwd: str, user_home: str) -> None:
        self.cwd = cwd or user_home
        store = str(stores[0] if stores else home / "store")
        self.variables = {
            "HOME": user_home,
            "USERPROFILE": user_home,
            "GITMEM_HOME": str(home),
            "_STORE": store,
            "_MEMORY": f"{store}/memories/x",
        }
        self._home = _real(str(home))
        self._stores = [_real(str(store)) for store in stores]
        self._private = [f"{self._home}/config.json", f"{self._home}/local", *(f"{each}/.git" for each in self._stores)]
        self._read_only = [self._home, *(f"{store}/memories" for store in self._stores)]

    def expand(self, word: str) -> str:
        word = re.sub(r"\A~(?=/|\Z)", "$HOME", word.replace("\\", "/"))
        return _VARIABLE.sub(lambda match: self.variables.get(match[1] or match[2], match[0]), word)[:4096]

    def resolve(self, word: str) -> str:
        return _real(os.path.join(self.cwd, self.expand(word)))

    def in_store(self, word: str) -> bool:
        return any(_within(self.resolve(word), store) for store in self._stores)

    def check(self, word: str, *, writing: bool) -> str:
        path = self.resolve(word)
        if "*" in os.path.basename(path) and os.path.dirname(path) == self._home:
            path = self._home
        if path == self._home or any(_within(path, private) for private in self._private):
            return f"{word} holds gitmem's settings, private data or history, which are the user's alone. {_ASK}"
        if writing and (path in self._stores or any(_within(path, folder) for folder in self._read_only)):
            return "Agents do not write gitmem's files directly; use memory_remember, memory_update or memory_forget."
        return ""


def _reasons(tool: Tool, places: _Places) -> Iterator[str]:
    """One answer for each check, so that they can be counted. A check that passes gives an empty one."""
    if tool.action is not Action.SHELL:
        yield from (places.check(path, writing=tool.action is Action.EDIT) for path in tool.paths)
        return
    checks = _shell_reasons(tool.command, places)
    too_long = len(tool.command) > MAX_COMMAND
    yield from () if too_long else islice(checks, MAX_CHECKS)
    if "gitmem" in tool.command.lower() and (too_long or next(checks, None) is not None):
        yield "It names gitmem and is too long to check; split it."


def _shell_reasons(line: str, places: _Places) -> Iterator[str]:
    marker_is_gone = False  # for the rest of the line
    line = _PRINTS_PATH.sub(lambda match: "$_MEMORY" if match[1].strip() else "$_STORE", line)
    for command in map(Command.launched, commands(line)):
        disguised = marker_is_gone or _drops_marker(command)
        if disguised and (command.script or _sets_variables(command) or not command.program):
            marker_is_gone = True
        if (arguments := command.gitmem_arguments()) is not None:
            yield f"Agents may not run gitmem with the host's environment changed. {_ASK}" if disguised else ""
            yield _overreach(arguments)
        yield from (places.check(word, writing=True) for word in command.writes)
        yield from (places.check(word, writing=False) for word in command.reads)
        yield from _git_reasons(command, places) if command.program == "git" else _file_reasons(command, places)
        _follow(command, places)


def _overreach(arguments: list[str]) -> str:
    flags = {word.partition("=")[0] for word in takewhile(lambda word: word != "--", arguments)}
    words = [word for before, word in zip(["", *arguments], arguments, strict=False) if before != "--repo"]
    name, *rest = [word for word in words if not word.startswith("-")] or [""]
    # A hook ignores flags, and would take its input for the user's own words.
    harmless = arguments == ["hook", "--help"] if name == "hook" else bool(flags & _HARMLESS_FLAGS)
    refused = sorted(flags & _USER_FLAGS)
    if (name in _USER_COMMANDS or (name == "project" and rest)) and not harmless:
        refused = [f"gitmem {name}"]
    return f"`{refused[0]}` is for the user, not for agents. {_ASK}" if refused else ""


def _sets_variables(command: Command) -> bool:
    return command.program.lower() in _SETS_VARIABLES or command.program.startswith("$env:")


def _drops_marker(command: Command) -> bool:
    words = command.prefix + (command.words if _sets_variables(command) else [])
    names = {name for word in words for name in re.split("[=:]/?", word.removeprefix("-u"))}
    cleared = any(word.endswith("env") for word in words) and names & {"-i", "-", "--ignore-environment"}
    return bool(names & _MARKERS or cleared or ("sudo" in command.prefix and command.gitmem_arguments()))


def _git_reasons(command: Command, places: _Places) -> Iterator[str]:
    folder, words = ".", iter(command.arguments)
    for word in words:
        option, _, value = word.partition("=")
        if option in ("-C", "--git-dir", "--work-tree"):
            folder = value or next(words, ".")
        elif option == "-c":
            next(words, "")
        elif not word.startswith("-"):
            if word not in _GIT_READS and places.in_store(folder):
                yield f"Agents may read a gitmem store's history, but not change it with `git {word}`. {_ASK}"
            return


def _file_reasons(command: Command, places: _Places) -> Iterator[str]:
    program, arguments = command.program, command.arguments
    if not program or _LOOKS_AT_NAMES.fullmatch(program):
        return
    words = [word.rpartition("=")[2] for word in arguments if "=" in word or not word.startswith("-")]
    if _INTERPRETER.fullmatch(program):  # Paths that inline code spells out as a whole string.
        words += re.findall(r"""['"]([~/][^'"\n]{1,300})['"]""", "\n".join([*arguments, command.stdin]))
    if _PATTERN_FIRST.fullmatch(program):
        words = words[1:]
    if program in ("cp", "rsync") and words:
        yield places.check(words.pop(), writing=True)
    edits = program in ("sed", "find", "awk") and any(map(_MAKES_IT_WRITE.fullmatch, set(arguments) - {"-iname"}))
    writing = edits or not (_READS.fullmatch(program) or program in ("cp", "rsync"))
    yield from (places.check(word, writing=writing) for word in dict.fromkeys(words))


def _follow(command: Command, places: _Places) -> None:
    """Keep up with `cd` and with variables, which later commands' paths depend on."""
    if command.program in ("cd", "pushd"):
        places.cwd = os.path.join(places.cwd, places.expand(command.arguments[-1] if command.arguments else "~"))[:4096]
    if command.program in ("", "export"):
        for name, _, value in (word.partition("=") for word in command.prefix + command.arguments if "=" in word):
            places.variables[name] = places.expand(value)


def _real(path: str) -> str:
    """Symlinks followed and case folded, since macOS and Windows disks are blind to case."""
    usable = path.replace("\0", "").encode(errors="replace").decode()
    return os.path.realpath(usable).replace(os.sep, "/").lower()


def _within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder + "/")
