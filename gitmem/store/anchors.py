"""Tying a memory to code, and telling later whether the code still bears it out.

A memory is anchored by those of its own identifiers and values that its files held when it was written. It has gone
stale only when they leave, so an unrelated edit, a reformat or a squash merge raises no alarm.
"""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Literal

from gitmem.memory.mentions import covers, is_pattern
from gitmem.memory.model import Memory

MAX_FILES = 12
MAX_WORDS = 12  # for each file
MAX_CANDIDATES = 200  # paths tried, and words looked for, in one memory
MAX_CONTENT_CHARS = 20_000
MAX_FILE_BYTES = 2 * 1024 * 1024  # a larger file is only checked for existence

State = Literal["fresh", "changed", "gone"]

_PATH = re.compile(r"(?<![\w@.+~/\\:-])(?:[A-Za-z]:)?[\w@.+/\\\[\]-]{3,300}+")
_FILE_NAME = re.compile(r"[/\\]|\.\w|file$")
_QUOTED = re.compile(r"`([^`\n]{2,120})`|\"([^\"\s]{2,60})\"")
_WORD = re.compile(r"\d+(?:\.\d+)+|\w+(?:-\w+)*", re.ASCII)
_CODE_LIKE = re.compile(r"[A-Za-z0-9]_|_[A-Za-z]|[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]\d|^\d[\d.]+$|^[A-Z]{4,}$")
_LINE_NUMBER = re.compile(r"(?:\blines? |\.[a-z]{1,5}(?::|#L))\d+(?:[-:]\d+)?")


def anchor(content: str, files: Sequence[str], root: Path) -> tuple[tuple[str, ...], dict[str, list[str]]]:
    """The files a memory concerns, relative to `root`, and which of its words each one holds now.

    A file that is given but does not exist is kept without anchors: it was never seen, so it cannot go.
    """
    content = content[:MAX_CONTENT_CHARS]
    given = [name for file in files if (name := relative(file, root))]
    named = {path: name for path in _paths(content) if (name := relative(path, root)) and os.path.isfile(root / name)}
    names = tuple(dict.fromkeys(given + list(named.values())[:MAX_FILES]))
    unnumbered = _LINE_NUMBER.sub(_extension, content)
    prose = _PATH.sub(lambda path: " " if _trimmed(path[0]) in named else path[0], unnumbered)
    words = tuple(dict.fromkeys(_words(prose)))[:MAX_CANDIDATES]
    seen = [name for name in names[:MAX_FILES] if exists(name, root)]
    return names, {name: _held(read_text(root / name) or "", words)[:MAX_WORDS] for name in seen}


def relative(path: str, root: Path) -> str:
    """The path from `root` with forward slashes, or "" if it leads outside, by a symbolic link or otherwise.

    A folder keeps the slash at its end.
    """
    try:
        inside = Path(os.path.realpath(root / path.replace("\\", "/"))).relative_to(os.path.realpath(root))
    except (ValueError, OSError):
        return ""
    if not inside.parts or inside.parts[0] == ".git":
        return ""
    return f"{inside.as_posix()}/" if path.endswith(("/", "\\")) else inside.as_posix()


def exists(name: str, root: Path) -> bool:
    """Whether a file or folder is there, or something that a glob takes in.

    A glob that reaches into subfolders counts as there while the folder that it starts from is,
    since a hook has no time to walk a project.
    """
    parts = name.rstrip("/").split("/")
    folder = "/".join(takewhile(lambda part: not is_pattern(part), parts))
    if not is_pattern(name.rstrip("/")) or not folder or "/".join(parts[:-1]) != folder:
        return os.path.exists(root / folder)
    return os.path.isdir(root / folder) and any(covers(name, f"{folder}/{each}") for each in os.listdir(root / folder))


def anchors_of(memory: Memory) -> dict[str, tuple[str, ...]]:
    """The anchors of the memory's files, whatever a hand edit or a pull left under that key."""
    stored = memory.extra.get("anchors")
    found = {name: stored.get(name) for name in memory.files[:MAX_FILES]} if isinstance(stored, dict) else {}
    # A word that was edited out of the memory is no longer its claim.
    return {
        name: tuple(word for word in words[:MAX_WORDS] if isinstance(word, str) and word in memory.content)
        for name, words in found.items()
        if isinstance(words, list)
    }


def freshness(memory: Memory, root: Path) -> State | None:
    """None for a memory that is not tied to code; "gone" once all its files are."""
    lost = losses(memory, root)
    if not lost:
        return None
    if all(words is None for words in lost.values()):
        return "gone"
    return "changed" if any(words != () for words in lost.values()) else "fresh"


def losses(memory: Memory, root: Path) -> dict[str, tuple[str, ...] | None]:
    """For each file, the anchored words that have left it, or None if the file itself has."""
    if memory.type == "session":  # A record tells what happened, which stays true.
        return {}
    # A memory written by hand lists files but has no anchors.
    anchors = anchors_of(memory) if "anchors" in memory.extra else dict.fromkeys(memory.files[:MAX_FILES], ())
    return {name: _lost(root, name, words) for name, words in anchors.items() if _stays_inside(name)}


def _lost(root: Path, name: str, words: tuple[str, ...]) -> tuple[str, ...] | None:
    if is_pattern(name):
        return () if exists(name, root) else None
    try:
        status = os.stat(os.path.join(root, name))
    except (OSError, ValueError):
        return None
    return _missing(root, name, words, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)  # So a file is read again only when its status changes.
def _missing(root: Path, name: str, words: tuple[str, ...], _status: tuple[int, ...]) -> tuple[str, ...] | None:
    if not relative(name, root):
        return None
    text = read_text(root / name) if words else None
    return () if text is None else tuple(word for word in words if not _held(text, [word]))


def _stays_inside(name: str) -> bool:
    return not re.search(r"^[/\\~]|^[A-Za-z]:|(?:^|[/\\])\.\.(?:$|[/\\])", name)


def read_text(path: Path) -> str | None:
    """None for anything but a regular file of a sane size: opening a FIFO would block."""
    try:
        status = path.stat()
        readable = stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES
        return path.read_bytes().decode(errors="replace") if readable else None
    except OSError:
        return None


def _held(text: str, words: Sequence[str]) -> list[str]:
    return [word for word in words if word in text and re.search(_whole(word), text)]


def _whole(word: str) -> str:
    # The word leads, so that the search skips ahead by its letters. "3.11" is still there in "3.11.7".
    return rf"{re.escape(word)}(?!\w)(?<!\w.{{{len(word)}}})"


def _paths(content: str) -> list[str]:
    paths = (_trimmed(path) for path in _PATH.findall(content))
    return list(dict.fromkeys(path for path in paths if _FILE_NAME.search(path)))[:MAX_CANDIDATES]


def _trimmed(path: str) -> str:
    return path.rstrip(".]").lstrip("[")


def _extension(place: re.Match[str]) -> str:
    """`app.py:120` without the line number, which any edit above it would change."""
    return re.split("[:#]", place[0])[0] if place[0].startswith(".") else ""


def _words(prose: str) -> Iterator[str]:
    """Identifiers and values: what is quoted, called, or spelled as no English word is."""
    for code, string in _QUOTED.findall(prose):
        yield from (word for word in _WORD.findall(code or string) if len(word) > 2 or word.isdigit())
    for word in _WORD.finditer(prose):
        if len(word[0]) <= 80 and (_CODE_LIKE.search(word[0]) or prose.startswith("()", word.end())):
            yield word[0]
