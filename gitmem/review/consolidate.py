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
from gitmem.review.actions import taken_over
from gitmem.review.items import Item
from gitmem.review.pairs import pairs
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
        own = [memories.runtime.folder(memories.personal, repo) for repo in dict.fromkeys((memories.repo, GLOBAL))]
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


def report(memories: Memories, proposals: Sequence[Proposal], *, applied: bool = False) -> str:
    certain, lines = [proposal for proposal in proposals if proposal.certain], [f"# Consolidating {memories.repo}"]
    for kind, heading in _HEADINGS.items():
        if entries := [_entry(proposal) for proposal in certain if proposal.kind == kind]:
            lines += [f"## {heading}", "\n".join(entries)]
    going = count(len(certain), "memory", "memories")
    verb = "This removed" if applied else "`gitmem consolidate --apply` removes"
    lines.append(
        f"{verb} {going} in one commit, which `gitmem undo` reverses." if certain else "There is nothing to remove."
    )
    if guesses := [_entry(proposal) for proposal in proposals if not proposal.certain]:
        advice = "These stay until you use `gitmem review` or `gitmem forget`."
        lines += ["## For you to decide", advice, "\n".join(guesses)]
    return "\n\n".join(lines) + "\n"


def apply(memories: Memories, proposals: Sequence[Proposal]) -> None:
    """All the certain ones, or none if a gate refuses one or a file has changed since."""
    memories.require_user("consolidate memories")
    proposals = [proposal for proposal in proposals if proposal.certain]
    heirs = {proposal.into.key: proposal.into for proposal in proposals if proposal.into}
    twins = defaultdict(list)
    for proposal in proposals:
        twins[proposal.into and proposal.into.key].append(proposal.memory)
    with memories.one_look():
        merged = [_heir(memories, heir, twins[key]) for key, heir in heirs.items()]
        subject = f"Consolidate {count(len(proposals), 'memory', 'memories')}"
        reason = "\n".join(f"{proposal.memory.id} ({proposal.reason})" for proposal in proposals)
        writing.change(memories, merged, [proposal.memory for proposal in proposals], subject=subject, reason=reason)


def write_report(memories: Memories) -> Path:
    path = memories.home.local / "reports" / f"{memories.repo}.md"
    write_atomically(path, report(memories, propose(memories)).encode())
    return path


def _resolution(pair: Item) -> Proposal | None:
    newer, older = pair.memory, pair.other
    assert older
    if pair.kind == "conflict":
        return Proposal("supersede", older, f"the newer {newer.id} may contradict it", newer, certain=False)
    for goes, stays in ((newer, older), (older, newer)):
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
            reason = f"its files are gone, and it was not recalled for {IDLE_DAYS} days"
            yield Proposal("expire", memory, reason, certain=False)


def _heir(memories: Memories, memory: Memory, twins: Sequence[Memory]) -> drafts.Draft:
    fields = taken_over(memory, twins)
    files = tuple(dict.fromkeys(name for each in (memory, *twins) for name in each.files))
    if files != memory.files:  # Setting them ties the memory to today's code, which would hide that it is stale.
        fields["files"] = files
    return drafts.revised(memories, memory, **fields)


def _entry(proposal: Proposal) -> str:
    fate = "Goes" if proposal.certain else "Could go"
    lines = [f"- `{proposal.memory.id}`: {proposal.reason}", f"  - {fate}: {one_line(proposal.memory.content, 200)}"]
    if proposal.into:
        lines.append(f"  - Stays: {one_line(proposal.into.content, 200)}")
    return "\n".join(lines)
