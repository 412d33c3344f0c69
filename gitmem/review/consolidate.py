"""Tidying many memories at once: proposed as a report, and made as one commit."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gitmem.files import write_atomically
from gitmem.memory.model import PERSONAL, Memory
from gitmem.review.pairs import Pair, pairs
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories
from gitmem.text import count, one_line

IDLE_DAYS = 90
_HEADINGS = {"merge": "Merges", "supersede": "Supersessions", "expire": "Expiries"}


class Proposal(NamedTuple):
    kind: Literal["merge", "supersede", "expire"]
    memory: Memory  # the one that goes
    reason: str
    into: Memory | None = None  # the one that stays in its place

    def as_json(self) -> dict[str, Any]:
        into = self.into and self.into.as_json()
        return {"kind": self.kind, "reason": self.reason, "memory": self.memory.as_json(), "into": into}


def propose(store: Memories) -> list[Proposal]:
    """For this project's personal memories and `_global`. Pinned and disputed ones never go."""
    with store.one_look():
        twins = (
            pair for folder in store.folders() if folder.store_dir.name == PERSONAL for pair in pairs(store, folder)
        )
        found = [*_expiries(store), *filter(None, map(_resolution, twins))]
    going: dict[str, Proposal] = {}
    staying: set[str] = set()
    for proposal in found:
        key, into = proposal.memory.key, proposal.into.key if proposal.into else ""
        disputed = any(memory.extra.get("disputed") for memory in (proposal.memory, proposal.into) if memory)
        if not (proposal.memory.pinned or disputed or key in going or key in staying or into in going):
            going[key] = proposal
            staying.add(into)
    return list(going.values())


def report(proposals: Sequence[Proposal], repo: str, *, applied: bool = False) -> str:
    lines = [f"# Consolidating {repo}"]
    for kind, heading in _HEADINGS.items():
        if entries := [_entry(proposal) for proposal in proposals if proposal.kind == kind]:
            lines += [f"## {heading}", "\n".join(entries)]
    going = count(len(proposals), "memory", "memories")
    verb = "This removed" if applied else "`gitmem consolidate --apply` removes"
    ending = f"{verb} {going} in one commit, which `gitmem undo` reverses."
    return "\n\n".join([*lines, ending if proposals else "There is nothing to consolidate."]) + "\n"


def apply(store: Memories, proposals: Sequence[Proposal]) -> None:
    """All of them, or none if a gate refuses one or a file has changed since."""
    store.require_user("consolidate memories")
    absorbed: defaultdict[str, list[Proposal]] = defaultdict(list)
    for proposal in proposals:
        absorbed[proposal.into.key if proposal.into else ""].append(proposal)
    with store.one_look():
        heirs = [_heir(store, into, group) for group in absorbed.values() if (into := group[0].into)]
        subject = f"Consolidate {count(len(proposals), 'memory', 'memories')}"
        reason = "\n".join(f"{proposal.memory.id} ({proposal.reason})" for proposal in proposals)
        writing.change(store, heirs, [proposal.memory for proposal in proposals], subject=subject, reason=reason)


def write_report(store: Memories) -> Path:
    path = store.home.local / "reports" / f"{store.repo}.md"
    write_atomically(path, report(propose(store), store.repo).encode())
    return path


def _resolution(pair: Pair) -> Proposal | None:
    stays = pair.newer if pair.contradicts else pair.fuller
    if not stays or (pair.contradicts and pair.newer.created == pair.older.created):
        return None
    goes = pair.older if stays is pair.newer else pair.newer
    if (_is_users(goes) and not _is_users(stays)) or (stays.expires and not goes.expires):
        return None  # That is for the user to settle in `review`.
    if pair.contradicts:
        return Proposal("supersede", goes, f"contradicted by the newer {stays.id}", stays)
    return Proposal("merge", goes, f"says nothing that {stays.id} does not", stays)


def _is_users(memory: Memory) -> bool:
    return memory.type != "belief" and not memory.extra.get("by")


def _expiries(store: Memories) -> Iterator[Proposal]:
    now = time.time()
    for card in store.cards():
        idle = now - max(card.created, store.runtime.last_used.get(card.id, 0)) > IDLE_DAYS * 86400
        may_lapse = card.expires or (idle and (card.type == "belief" or card.files or "signature" in card.marks))
        if card.store != PERSONAL or card.type == "session" or not may_lapse or not (memory := store.load(card)):
            continue
        if memory.expires and memory.expires.timestamp() < now:
            yield Proposal("expire", memory, f"expired on {memory.expires:%Y-%m-%d}")
        elif idle and (memory.type == "belief" or memory.extra.get("unfixed")):
            yield Proposal("expire", memory, f"never confirmed, and not recalled for {IDLE_DAYS} days")
        elif idle and store.freshness(memory) == "gone":
            yield Proposal("expire", memory, f"its files are gone, and it was not recalled for {IDLE_DAYS} days")


def _heir(store: Memories, memory: Memory, proposals: Sequence[Proposal]) -> drafts.Draft:
    merged = [memory, *(proposal.memory for proposal in proposals if proposal.kind == "merge")]
    fields: dict[str, Any] = {"supersedes": [*memory.supersedes, *(proposal.memory.id for proposal in proposals)]}
    if (importance := max(twin.importance for twin in merged)) > memory.importance:
        fields["importance"] = importance
    for key in ("tags", "files"):
        union = tuple(dict.fromkeys(item for twin in merged for item in getattr(twin, key)))
        if union != getattr(memory, key):
            fields[key] = union
    return drafts.revised(store, memory, **fields)


def _entry(proposal: Proposal) -> str:
    lines = [f"- `{proposal.memory.id}`: {proposal.reason}", f"  - Goes: {one_line(proposal.memory.content, 200)}"]
    return "\n".join(lines + ([f"  - Stays: {one_line(proposal.into.content, 200)}"] if proposal.into else []))
