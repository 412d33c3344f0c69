"""A memory, and the card that stands for it in the index."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.memory import mentions
from gitmem.memory.key import Key
from gitmem.text import timestamp

TYPES = ("fact", "decision", "preference", "lesson", "procedure", "observation", "insight", "belief", "session")
GLOBAL = "_global"
PERSONAL = "personal"
SECRET = "secret"
DEFAULT_IMPORTANCE = 0.5
# Front matter keys that the index keeps on a card, so that finding their holders reads no file.
MARKS = tuple(
    """believed branch by commands conflicts disputed enforce origin proposed repeated replaces signature turn
    unfixed""".split()
)


class Card(NamedTuple):
    """A memory without its text. Only plain values, so that thousands load in milliseconds."""

    store: str
    repo: str
    type: str
    id: str
    title: str
    tags: tuple[str, ...]
    importance: float
    created: float
    source: str
    session: str
    files: tuple[str, ...]
    pinned: bool
    expires: float  # 0: never
    supersedes: tuple[str, ...]
    digest: str
    marks: dict[str, Any]
    mentions: tuple[str, ...]  # the paths and commands that its text names
    size: int  # of its text, in characters

    @property
    def key(self) -> str:
        """The file's path inside its git repository."""
        return Key(self.repo, self.type, self.id).path


@dataclass(frozen=True, kw_only=True)
class Memory:
    id: str
    repo: str
    type: str
    title: str
    content: str
    created: datetime
    path: Path = Path()
    store: str = PERSONAL  # or SECRET, or a team's name
    tags: tuple[str, ...] = ()
    importance: float = DEFAULT_IMPORTANCE
    source: str = ""
    session: str = ""
    files: tuple[str, ...] = ()
    author: str = ""
    pinned: bool = False
    expires: datetime | None = None
    supersedes: tuple[str, ...] = ()
    extra: Mapping[str, Any] = field(default_factory=dict)  # every other key; scalars are strings
    revision: str = ""  # git's id for the file's bytes
    was_redacted: bool = field(default=False, compare=False)  # only on what `remember` or `update` returns

    @property
    def key(self) -> str:
        """The file's path inside its git repository."""
        return Key(self.repo, self.type, self.id).path

    @property
    def commands(self) -> tuple[str, ...]:
        """The shell commands that it concerns."""
        return tuple(self.extra.get("commands", ()))

    @property
    def enforced(self) -> bool:
        return "enforce" in self.extra

    def card(self) -> Card:
        return self._card

    @cached_property
    def _card(self) -> Card:
        return Card(
            self.store,
            self.repo,
            self.type,
            self.id,
            self.title,
            self.tags,
            self.importance,
            self.created.timestamp(),
            self.source,
            self.session,
            self.files,
            self.pinned,
            self.expires.timestamp() if self.expires else 0,
            self.supersedes,
            digest_of(self.content),
            {name: self.extra[name] for name in MARKS if self.extra.get(name)},
            () if self.type == "session" else mentions.of(self.content),
            len(self.content),
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "path": str(self.path),
            "store": self.store,
            "repo": self.repo,
            "type": self.type,
            "title": self.title,
            "content": self.content,
            "tags": list(self.tags),
            "importance": self.importance,
            "created": timestamp(self.created.timestamp()),
            "source": self.source or None,
            "session": self.session or None,
            "files": list(self.files),
            "commands": list(self.commands),
            "enforce": self.enforced,
            "author": self.author or None,
            "pinned": self.pinned,
            "expires": timestamp(self.expires.timestamp()) if self.expires else None,
            "supersedes": list(self.supersedes),
            "disputed": bool(self.extra.get("disputed")),
            "extra": dict(self.extra),
            "revision": self.revision,
        }


def digest_of(content: str) -> str:
    """Equal for texts that differ only in letter case, spacing or a final full stop."""
    return hashlib.sha256(" ".join(content.casefold().split()).rstrip(".").encode()).hexdigest()[:16]


def blob_id(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)
