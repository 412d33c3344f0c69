"""Tidying many memories at once: what is certain is done as one commit, and a guess is only listed."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gitmem.files import write_atomically
from gitmem.learn.wording import wording
from gitmem.memory import mentions
from gitmem.memory.model import GLOBAL, PERSONAL, Memory
from gitmem.review.pairs import Pair, pairs
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories
from gitmem.text import count, one_line

IDLE_DAYS = 90
_HEADINGS = {"merge": "Merges", "expire": "Expiries"}


class Proposal(NamedTuple):
    kind: Literal["merge", "supersede", "expire"]
    memory: Memory  # the one that goes
    reason: str
    into: Memory | None = None  # the one that stays in its place
    certain: bool = True  # otherwise it is only for the user to carry out

    def as_json(self) -> dict[str, Any]:
        memories = {"memory": self.memory.as_json(), "into": self.into and self.into.as_json()}
        return {"kind": self.kind, "reason": self.reason, "certain": self.certain} | memories


def propose(memories: Memories) -> list[Proposal]:
    """For this project's personal memories and `_global`. Pinned, enforced and disputed ones never go."""
    with memories.one_look():
        own = [
            folder
            for folder in memories.folders()
            if folder.store_dir.name == PERSONAL and folder.repo in (memories.repo, GLOBAL)
        ]
        twins = (pair for folder in own for pair in pairs(memories, folder))
        found = [*_expiries(memories), *filter(None, map(_resolution, twins))]
    going: dict[str, Proposal] = {}
    staying: set[str] = set()
    for proposal in sorted(found, key=lambda proposal: not proposal.certain):
        key, into = proposal.memory.key, proposal.into.key if proposal.into else ""
        disputed = any(memory.extra.get("disputed") for memory in (proposal.memory, proposal.into) if memory)
        guarded = proposal.memory.pinned or proposal.memory.enforced
        if not (guarded or disputed or key in going or key in staying or into in going):
            going[key] = proposal
            staying.add(into)
    return list(going.values())


def report(proposals: Sequence[Proposal], repo: str, *, applied: bool = False) -> str:
    certain, lines = [proposal for proposal in proposals if proposal.certain], [f"# Consolidating {repo}"]
    for kind, heading in _HEADINGS.items():
        if entries := [_entry(proposal) for proposal in certain if proposal.kind == kind]:
            lines += [f"## {heading}", "\n".join(entries)]
    going = count(len(certain), "memory", "memories")
    verb = "This removed" if applied else "`gitmem consolidate --apply` removes"
    lines.append(
        f"{verb} {going} in one commit, which `gitmem undo` reverses." if certain else "There is nothing to remove."
    )
    if guesses := [_entry(proposal) for proposal in proposals if not proposal.certain]:
        lines += [
            "## For you to decide",
            "These stay until you use `gitmem review` or `gitmem forget`.",
            "\n".join(guesses),
        ]
    return "\n\n".join(lines) + "\n"


def apply(memories: Memories, proposals: Sequence[Proposal]) -> None:
    """All the certain ones, or none if a gate refuses one or a file has changed since."""
    memories.require_user("consolidate memories")
    proposals = [proposal for proposal in proposals if proposal.certain]
    absorbed: defaultdict[str, list[Proposal]] = defaultdict(list)
    for proposal in proposals:
        absorbed[proposal.into.key if proposal.into else ""].append(proposal)
    with memories.one_look():
        heirs = [_heir(memories, into, group) for group in absorbed.values() if (into := group[0].into)]
        subject = f"Consolidate {count(len(proposals), 'memory', 'memories')}"
        reason = "\n".join(f"{proposal.memory.id} ({proposal.reason})" for proposal in proposals)
        writing.change(memories, heirs, [proposal.memory for proposal in proposals], subject=subject, reason=reason)


def write_report(memories: Memories) -> Path:
    path = memories.home.local / "reports" / f"{memories.repo}.md"
    write_atomically(path, report(propose(memories), memories.repo).encode())
    return path


def _resolution(pair: Pair) -> Proposal | None:
    if pair.contradicts:
        return Proposal("supersede", pair.older, f"the newer {pair.newer.id} may contradict it", pair.newer, False)
    for goes, stays in ((pair.newer, pair.older), (pair.older, pair.newer)):
        if _holds_all_words(stays.content, goes.content) and _reaches_as_far(stays, goes):
            return Proposal("merge", goes, f"says nothing that {stays.id} does not", stays)
    return None


def _holds_all_words(fuller: str, text: str) -> bool:
    """The same statement, or the same text with more sentences after it."""
    start = text.rstrip(".")
    return wording(fuller) == wording(text) or fuller.startswith((f"{start}. ", f"{start}.\n", f"{start}\n"))


def _reaches_as_far(stays: Memory, goes: Memory) -> bool:
    """Agents would be told the one that stays whenever they would have been told the other."""
    same_standing = goes.type in (stays.type, "belief") and (_is_users(stays) or not _is_users(goes))
    lasts = not stays.expires or (goes.expires and goes.expires <= stays.expires)
    return bool(same_standing and lasts and _scope(stays) == _scope(goes))


def _scope(memory: Memory) -> tuple[object, ...]:
    return memory.extra.get("branch"), memory.extra.get("commands"), set(filter(mentions.is_pattern, memory.files))


def _is_users(memory: Memory) -> bool:
    return memory.type != "belief" and not memory.extra.get("by")


def _expiries(memories: Memories) -> Iterator[Proposal]:
    now = time.time()
    for card in memories.cards():
        idle = now - max(card.created, memories.runtime.last_used.get(card.id, 0)) > IDLE_DAYS * 86400
        may_lapse = card.expires or (idle and (card.type == "belief" or card.files or "signature" in card.marks))
        is_own = card.store == PERSONAL and card.repo in (memories.repo, GLOBAL)
        if not is_own or card.type == "session" or not may_lapse or not (memory := memories.load(card)):
            continue
        if memory.expires and memory.expires.timestamp() < now:
            yield Proposal("expire", memory, f"expired on {memory.expires:%Y-%m-%d}")
        elif idle and (memory.type == "belief" or memory.extra.get("unfixed")):
            yield Proposal("expire", memory, f"never confirmed, and not recalled for {IDLE_DAYS} days", certain=False)
        elif idle and memories.freshness(memory) == "gone":
            yield Proposal(
                "expire", memory, f"its files are gone, and it was not recalled for {IDLE_DAYS} days", certain=False
            )


def _heir(memories: Memories, memory: Memory, proposals: Sequence[Proposal]) -> drafts.Draft:
    merged = [memory, *(proposal.memory for proposal in proposals)]
    fields: dict[str, Any] = {"supersedes": [*memory.supersedes, *(proposal.memory.id for proposal in proposals)]}
    if (importance := max(twin.importance for twin in merged)) > memory.importance:
        fields["importance"] = importance
    for key in ("tags", "files"):
        union = tuple(dict.fromkeys(item for twin in merged for item in getattr(twin, key)))
        if union != getattr(memory, key):
            fields[key] = union
    return drafts.revised(memories, memory, **fields)


def _entry(proposal: Proposal) -> str:
    fate = "Goes" if proposal.certain else "Could go"
    lines = [f"- `{proposal.memory.id}`: {proposal.reason}", f"  - {fate}: {one_line(proposal.memory.content, 200)}"]
    if proposal.into:
        lines.append(f"  - Stays: {one_line(proposal.into.content, 200)}")
    return "\n".join(lines)
