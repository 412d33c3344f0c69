"""What there is to import, and what came of it."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.errors import Busy, GitmemError, Unreadable
from gitmem.store import drafts
from gitmem.store.exchange import Intake

RULES_NAMES = (
    """AGENTS.md AGENTS.override.md AGENT.md CLAUDE.md CLAUDE.local.md GEMINI.md QWEN.md WARP.md
    .cursorrules .windsurfrules .clinerules .roorules .rules .goosehints .augment-guidelines"""
).split()
# Around the rules that `gitmem export --rules` wrote. The first is followed by options, and then closed.
EXPORT_BEGIN, EXPORT_END = "<!-- gitmem:rules:begin", "<!-- gitmem:rules:end -->"


class Form(StrEnum):
    TRANSCRIPT = "transcript"
    NATIVE = "memory file"  # of a host's own memory feature
    RULES = "rules file"
    NOTE = "note"
    LINES = "JSON Lines file"


class Source(NamedTuple):
    form: Form
    path: Path
    size: int
    host: str = ""
    project: Path | None = None  # None: the user's own. A transcript's rows may name another.

    def as_json(self) -> Any:
        return drafts.scrub(self._asdict() | {"path": str(self.path), "project": self.project and str(self.project)})


@dataclass
class Tally:
    added: int = 0  # memories other than session records
    updated: int = 0
    removed: int = 0  # sections that have left their file
    sessions: int = 0
    turns: int = 0
    known: int = 0  # memories and transcripts that were here already
    edited: int = 0  # changed at the source and in gitmem too, so left alone
    forgotten: int = 0
    excluded: int = 0
    damaged: int = 0  # transcript rows
    repos: Counter[str] = field(default_factory=Counter)  # sessions and memories that went into each
    passed_over: dict[str, list[str]] = field(default_factory=dict)  # paths, by the reason
    warnings: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    @contextmanager
    def reporting(self, what: object) -> Iterator[None]:
        """What cannot be imported is named, and the rest goes on."""
        try:
            yield
        except Busy:
            raise
        except Unreadable as error:
            self.errors.append(f"{what}:{error.line}: {error}.")
        except (GitmemError, PermissionError, FileNotFoundError) as error:
            self.errors.append(f"{what}: {error}")

    def as_json(self) -> Any:
        return drafts.scrub(vars(self) | {"repos": dict(+self.repos)})

    def take(self, intake: Intake) -> None:
        self.added += intake.added
        self.known += intake.known
        self.forgotten += intake.forgotten
