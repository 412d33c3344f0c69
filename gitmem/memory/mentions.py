"""The commands and paths that a memory is about: by its keys, or because its text names them."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, NamedTuple

COMMAND = "$"  # marks a command among the paths
MAX_READ_CHARS = 3000
MAX_MENTIONS = 16

# Outside backticks, a word is taken for a program if it is one of these, or stands where a program would.
_TOOLS = """npm npx pnpm yarn bun deno pip pip3 pipx uv poetry conda cargo rustc mvn gradle dotnet composer bundler
    docker podman kubectl helm terraform ansible aws gcloud gh git psql mysql sqlite3 redis-cli alembic prisma pytest
    tox nox jest vitest playwright eslint prettier ruff mypy tsc python python3 brew apt apt-get curl wget sudo rm"""
_BEFORE_PROGRAM = r"[Rr]un|[Rr]unning|[Uu]se|[Uu]sing|instead of(?= \w+(?<!ing)(?:[.,;]|$))"
_PROSE = frozenset(
    """a after all an and any are as at be before but by can directly do does for from has have here if in instead
    is it its must not of on only or should so that the them then this to unless use when which will with without
    you again anymore anywhere because ever except since until while""".split()
)
_NAME = r"[a-z][\w+-]{0,30}(?![\w/]|\.\w)"
_PLAIN_COMMAND = re.compile(
    rf"(?<![\w./-])(?:(?:{_BEFORE_PROGRAM}) (?=(?P<led>{_NAME}))"
    rf"|(?P<known>(?:{'|'.join(_TOOLS.split())})(?![\w/-]|\.\w)"
    rf"|(?<=never ){_NAME}(?<!ed)(?=[.,;]|$)|{_NAME}(?= --?[a-z])))"
)
_ARGUMENTS = re.compile(r"(?: [a-z][\w:-]{0,30}(?![\w/]|\.\w))?(?: --?[A-Za-z][\w-]{0,30}){0,3}")
_CODE = re.compile(r"`([^`\n]{1,200})`")
_CODE_COMMAND = re.compile(r"(?:\$ )?(?:[A-Z_]+=\S* )*(?:[\w.-]*/)*([a-z][\w.+-]*(?: .*)?)")
_PATH = re.compile(r"(?<![^\s`\"'(\[])(?:\./)?([\w*-]*+[/.](?:[\w./*-]|\{[\w,]++\})*+)(?![@(]|:/)")
_FILE_NAME = re.compile(r"(?:[\w*-]{2,}|\*)(?:\.[\w-]+)*\.(?:[a-z]{1,6}\d?|\{.+\})|\.[a-z][\w.-]{2,}|[A-Z][a-z]+file")
_WILDCARD = re.compile(r"\*\*/|\*\*|\*|\?|\{[^{}]*\}")
_SHORT_OPTIONS = re.compile(r"-[A-Za-z]+")
# Other spellings of the words that rules most often name.
_SYNONYMS = {
    "git": {"-f": "--force", "-A": "--all"},
    "git commit": {"-n": "--no-verify"},
    "rm": {"-f": "--force", "-r": "--recursive", "-R": "--recursive"},
    "docker": {"-v": "--volumes"},
    "npm": {"i": "install", "add": "install"},
    "pnpm": {"i": "install"},
}


class Mention(NamedTuple):
    text: str  # a path, or `COMMAND` and a command's words
    start: int
    end: int


def of(content: str) -> tuple[str, ...]:
    """What the index keeps on a card."""
    return tuple(dict.fromkeys(mention.text for mention in found_in(content)))[:MAX_MENTIONS]


def listed(value: Any) -> list[str]:
    """The `commands` key, however it was written."""
    items = value if isinstance(value, list | tuple) else str(value or "").split(",")
    return [" ".join(item.split()) for item in items if isinstance(item, str) and item.strip()]


def is_pattern(name: str) -> bool:
    return name.endswith("/") or bool(_WILDCARD.search(name))


def covers(pattern: str, path: str) -> bool:
    """Whether a file, folder or glob takes in this path. A glob without a folder holds at any depth, as in git."""
    pattern = pattern.removeprefix("./").strip("/")
    if not _WILDCARD.search(pattern):
        return path == pattern or path.startswith(f"{pattern}/")
    return any(_matches(parts, path.split("/")) for parts in _alternatives(pattern))


def runs(pattern: str, words: Sequence[str]) -> bool:
    """Whether a command, given as its words, is one that `git push --force` or the like describes."""
    program, *wanted = pattern.split()
    if not words or not fnmatchcase(words[0], program.rpartition("/")[2]):
        return False
    verbs = [words[0], *(f"{words[0]} {subcommand}" for subcommand in _subcommands(words[1:]))]
    wanted, arguments = _spelled_out(verbs, wanted), _spelled_out(verbs, words[1:])
    if wanted and not wanted[0].startswith("-") and not any(fnmatchcase(w, wanted[0]) for w in _subcommands(arguments)):
        return False
    return all(any(_is_same_argument(argument, word) for argument in arguments) for word in wanted)


def _spelled_out(verbs: Sequence[str], arguments: Sequence[str]) -> list[str]:
    """For `rm`, `-rf` is `--recursive --force`. For `git push`, `+main` is `--force main`."""
    synonyms = {short: long for verb in verbs for short, long in _SYNONYMS.get(verb, {}).items()}
    words = []
    for word in arguments:
        if _SHORT_OPTIONS.fullmatch(word):
            words += [f"-{letter}" for letter in word[1:]]
        elif word.startswith("+") and "git push" in verbs:
            words += ["--force", word[1:]]
        else:
            words.append(word)
    return [synonyms.get(word, word) for word in words]


def _subcommands(arguments: Sequence[str]) -> list[str]:
    """The first word that is no option, and the next ones while an option may have taken it as its value."""
    found = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if not word.startswith("-"):
            found.append(word)
            if not before.startswith("-"):
                break
    return found


def _is_same_argument(argument: str, wanted: str) -> bool:
    return fnmatchcase(argument, wanted) or argument.startswith(f"{wanted}=") or argument.endswith(f":{wanted}")


def found_in(content: str) -> Iterator[Mention]:
    content = content[:MAX_READ_CHARS]
    for code in _CODE.finditer(content):
        if (command := _CODE_COMMAND.fullmatch(code[1])) and (" " in command[1] or not re.search("[/.]", code[1])):
            yield Mention(COMMAND + command[1][:80], *code.span())
    prose = _CODE.sub(lambda code: "`" * len(code[0]), content)
    end = 0
    for found in _PLAIN_COMMAND.finditer(prose):
        kind = "led" if found["led"] else "known"
        arguments = _ARGUMENTS.match(prose, found.end(kind))
        words = arguments[0].split() if arguments else []
        if arguments and found[kind] not in _PROSE and found.start(kind) >= end:
            words = [] if words and words[0] in _PROSE else words
            end = arguments.end() if words else arguments.start()
            yield Mention(COMMAND + " ".join([found[kind], *words]), found.start(kind), end)
    for found in _PATH.finditer(content):
        path, ticks = found[1].rstrip("."), content.count("`", 0, found.start()) % 2
        if _is_path(path, quoted=bool(ticks)):
            yield Mention(path, found.start() - ticks, found.end() + ticks)


def _is_path(text: str, *, quoted: bool) -> bool:
    """Bare words with a slash between them are prose, as in "and/or"."""
    if text.startswith(("/", "..")) or not re.search("[A-Za-z]", text):
        return False
    is_file = bool(_FILE_NAME.fullmatch(text.rpartition("/")[2]))
    return is_file or ("/" in text and (quoted or is_pattern(text) or text.count("/") > 1 or text.startswith("src/")))


def without_braces(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as two patterns."""
    patterns = [pattern]
    while len(patterns) < 64 and (braces := re.search(r"\{([^{}]*)\}", patterns[0])):
        patterns = [each.replace(braces[0], choice, 1) for each in patterns for choice in braces[1].split(",")]
    return patterns


@lru_cache(maxsize=1024)
def _alternatives(pattern: str) -> list[list[str]]:
    """Each in its parts. Whatever lies below a match matches too."""
    return [each.split("/") for each in without_braces(pattern if "/" in pattern else f"**/{pattern}")]


def _matches(pattern: Sequence[str], path: Sequence[str]) -> bool:
    reached = {0}  # how many parts of the path the pattern so far may have taken
    for part in pattern:
        if part == "**":
            reached = set(range(min(reached, default=len(path) + 1), len(path) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(path) and (path[at] == part or fnmatchcase(path[at], part))}
    return bool(reached)
