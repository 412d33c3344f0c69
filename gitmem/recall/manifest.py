"""What an agent is told before it has been asked anything."""

import heapq
import time
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter

from gitmem.memory import record
from gitmem.memory.model import PERSONAL, Card, Memory, digest_of
from gitmem.recall import choose, fence
from gitmem.recall.fence import Block, Entry
from gitmem.search.query import Query
from gitmem.search.ranking import standing
from gitmem.store import searching
from gitmem.store.access import Access
from gitmem.store.searching import Hit
from gitmem.text import one_line, shorten

CHARS = 2000
MOST_CHARS = 4000  # when pinned memories, or a compacted session's own story, need the room
_MOST_PINNED, _MOST_PREFERENCES, _MOST_TITLES, _MOST_BELIEFS = 20, 6, 8, 3


def build(access: Access, room: int, given: choose.Given = (), *, compacted: bool = False) -> Block:
    """After a compaction the caller's own session is summarised, in place of the one before it."""
    folders = access.folders()
    pinned = _mine(access, "pinned")
    # Only the user's own words pass for their preferences.
    preferences = [card for card in _mine(access, "preference") if "by" not in card.marks]
    leading = [card for folder in folders for card in folder.leading() if not (card.pinned and card.store == PERSONAL)]
    parts = {
        "Pinned": _best(access, pinned, _MOST_PINNED),
        "The user's preferences": _best(access, preferences, _MOST_PREFERENCES),
        "This session so far" if compacted else "Where the last session left off": _session(access, compacted),
        "Also known (titles only)": _best(access, leading, _MOST_TITLES + _MOST_PREFERENCES),
        "Beliefs awaiting the user's confirmation": _best(access, _mine(access, "belief"), _MOST_BELIEFS),
    }
    headings: dict[str, str] = {}
    hits = [Hit(m, 1, "") for heading, part in parts.items() for m in part if _first(headings, m.id, heading)]
    if not hits:
        return Block("", [])
    hits = searching.gated(access, Query("", limit=len(hits)), lambda query: searching.within(query, hits))
    entries = [entry for hit in hits if (entry := _entry(access, hit.memory, headings[hit.memory.id], compacted))]
    entries = [entry for entry in entries if (entry.id, entry.digest) not in given]
    return _fit(entries, room, compacted, left_out=max(len(pinned) - _MOST_PINNED, 0))


def _first(headings: dict[str, str], id: str, heading: str) -> bool:
    return id not in headings and bool(headings.setdefault(id, heading))


def _mine(access: Access, role: str) -> list[Card]:
    """A team cannot pin itself into my context, nor speak as me."""
    return [card for f in access.folders() if f.store_dir.name == PERSONAL for card in f.cards_with("role", role)]


def _best(access: Access, cards: Iterable[Card], limit: int) -> list[Memory]:
    now, used = time.time(), access.runtime.last_used
    ranked = sorted(cards, key=lambda card: (-standing(card, now, used.get(card.id, 0)), -card.created, card.id))
    return list(islice(choose.usable(access, ranked), limit))


def _session(access: Access, own: bool) -> list[Memory]:
    folder = access.folders()[0]
    records = [card for card in folder.cards_with("role", "session") if (card.session == access.caller.session) == own]
    # A session that began earlier may have ended later.
    latest = list(choose.usable(access, heapq.nlargest(3, records, key=attrgetter("created"))))
    return sorted(latest, key=lambda memory: [turn.time for turn in record.turns(memory.content)][-1:])[-1:]


def _entry(access: Access, memory: Memory, heading: str, compacted: bool) -> Entry | None:
    why, freshness = f"session start: {heading.lower()}", searching.freshness(access, memory)
    if memory.type == "session" and not memory.pinned:
        story = "\n".join(_story(access, memory, 6 if compacted else 1))
        return fence.entry(memory, why, story)._replace(heading=heading) if story else None
    entry = fence.entry(memory, why, freshness=freshness)._replace(heading=heading)
    if heading.endswith("(titles only)"):
        return entry._replace(text=memory.title, digest=digest_of(f"title {memory.title}"))
    return entry


def _story(access: Access, memory: Memory, most: int) -> Iterator[str]:
    turns = record.turns(memory.content)
    if not turns:
        yield shorten(memory.content, 300)
    if most == 1:
        turns = [turn for turn in turns if turn.text] or turns
    turns = [turn for turn in turns[-most:] if choose.still_holds(access, turn)]
    for turn in turns:
        answer, files = record.answer_and_files(turn.text)
        yield f"Asked: {turn.title}"
        if answer:
            yield f"Answer: {one_line(answer, 280 if turn is turns[-1] else 100)}"
        if files:
            yield f"Edited: {one_line(', '.join(files), 120)}"


def _fit(entries: list[Entry], room: int, compacted: bool, left_out: int) -> Block:
    """Titles give way first, so that what is pinned is shown as fully as can be."""
    pinned = sum(len(entry.text) + 80 for entry in entries if entry.heading == "Pinned")
    chars = MOST_CHARS if compacted else min(max(CHARS, pinned + 1000), MOST_CHARS)
    titles = [entry for entry in entries if entry.heading.endswith("(titles only)")]
    while titles and (len(titles) > _MOST_TITLES or (len(titles) > 3 and _size(entries) > chars)):
        entries.remove(titles.pop())
    return fence.block(entries, chars, room, left_out)


def _size(entries: list[Entry]) -> int:
    return len(fence.fenced("")) + 150 + sum(len(e.id) + len(e.label) + len(e.text) + 9 for e in entries)
