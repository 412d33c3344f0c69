"""One thing that waits for a person."""

import difflib
import re
from typing import Any, Literal, NamedTuple, get_args

from gitmem.memory.model import Memory
from gitmem.memory.names import suffix
from gitmem.sync.trust import Change

# The most pressing first.
Kind = Literal[
    "disputed", "team", "conflict", "proposal", "repeated", "belief", "habit", "crowded", "stale", "duplicate"
]
KINDS = get_args(Kind)
_SHORT_CHARS = 200  # Two texts this short are compared at a glance.


class Item(NamedTuple):
    kind: Kind
    memory: Memory  # for a habit, the rule as it would be saved
    reason: str
    other: Memory | None = None  # what it conflicts with, duplicates or could be merged with
    gone: tuple[tuple[str, str], ...] = ()  # each lost file of a stale memory, and its likely new name if it has one
    change: Change | None = None  # what a teammate did
    repo: str = ""  # the project in whose review it came up
    teams: tuple[str, ...] = ()  # of that project

    @property
    def key(self) -> str:
        """Changes with the texts, so that a decision applies only to what was shown."""
        shown = [f"{each.store} {each.key} {each.revision}" for each in (self.memory, self.other) if each]
        return suffix(" ".join([self.kind, *shown]), 16)

    @property
    def diff(self) -> str:
        """A teammate's change, or how two long texts differ, sentence by sentence. Otherwise empty."""
        if self.change:
            return self.change.diff
        if not self.other or max(len(self.memory.content), len(self.other.content)) <= _SHORT_CHARS:
            return ""
        old, new = (re.split(r"\n|(?<=[.!?]) ", each.content[:50_000]) for each in (self.other, self.memory))
        return "\n".join(difflib.unified_diff(old, new, self.other.id, self.memory.id, n=1, lineterm=""))

    @property
    def is_for_everywhere(self) -> bool:
        return self.memory.extra.get("proposed") == "global"

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "reason": self.reason,
            "memory": self.memory.as_json(),
            "other": self.other and self.other.as_json(),
            "change": self.change and self.change.as_json(),
        }
