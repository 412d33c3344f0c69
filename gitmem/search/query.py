"""What is asked, and what comes back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from gitmem.memory.model import Card


@dataclass(frozen=True)
class Query:
    text: str
    limit: int = 10
    types: tuple[str, ...] = ()  # any of these
    tags: tuple[str, ...] = ()  # all of these, in any letter case
    since: float = 0  # for a session record, when the turn took place
    session: str = ""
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
        )


class Match(NamedTuple):
    card: Card
    score: float  # always positive
    section: int  # its place in `sections(document)`
    reasons: dict[str, float]
    terms: frozenset[str]  # the index terms that matched, typo corrections included
    evidence: float = 0  # of a strict search
