"""What is asked, and what comes back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.memory.mentions import covers
from gitmem.memory.model import Card


def _concerns(card: Card, path: str) -> bool:
    """Either may be a folder or a glob, and the end of a path is enough."""
    return any(covers(path, file) or covers(file, path) or file.endswith(f"/{path}") for file in card.files)


FIELDS: dict[str, Callable[[Card, str], bool]] = {
    "tag": lambda card, tag: tag.removeprefix("#").casefold() in map(str.casefold, card.tags),
    "type": lambda card, type: card.type.casefold() == type.casefold(),
    "file": _concerns,
    "branch": lambda card, branch: card.marks.get("branch") == branch,
}
_SINGLE_VALUED = ("type", "branch")  # A memory has only one, so naming several means any of them.


class Condition(NamedTuple):
    kind: str  # `phrase`, `prefix` or one of `FIELDS`
    value: str
    negated: bool = False


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 10
    types: tuple[str, ...] = ()  # any of these
    tags: tuple[str, ...] = ()  # all of these, in any letter case
    since: float = 0  # for a session record, when the turn took place
    session: str = ""
    sessions: bool = True  # False leaves out session records
    conditions: tuple[Condition, ...] = ()  # the operators that `syntax.parsed` took out of the text
    skip: Callable[[Card], bool] | None = None  # asked only about the best candidates
    strict: bool = False  # only what deserves to be injected unasked
    least_evidence: float = 1.0  # for a strict search; see `silence.evidence`
    by_meaning: bool = True  # False spares the model's time
    last_used: Mapping[str, float] = field(default_factory=dict)  # memory id -> when it was last recalled

    def admits(self, card: Card, now: float) -> bool:
        return (
            not 0 < card.expires <= now
            and (not self.types or card.type in self.types)
            and (not self.session or card.session == self.session)
            and all(tag.casefold() in map(str.casefold, card.tags) for tag in self.tags)
            and all(self._meets(card, condition) for condition in self.conditions if condition.kind in FIELDS)
        )

    def _meets(self, card: Card, condition: Condition) -> bool:
        has = FIELDS[condition.kind]
        if condition.negated:
            return not has(card, condition.value)
        if condition.kind in _SINGLE_VALUED:
            alike = (other for other in self.conditions if other.kind == condition.kind and not other.negated)
            return any(has(card, other.value) for other in alike)
        return has(card, condition.value)


class Match(NamedTuple):
    card: Card
    score: float  # always positive
    section: int  # its place in `sections(document)`
    reasons: dict[str, float]
    terms: frozenset[str]  # the index terms that matched, typo corrections included
    evidence: float = 0  # of a strict search
