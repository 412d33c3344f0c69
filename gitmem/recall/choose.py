"""Choosing what an agent is told: for a prompt, for a file it touches, for an error it meets."""

import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from gitmem.home import expand
from gitmem.memory import record
from gitmem.memory.model import Card, Memory
from gitmem.recall import fence
from gitmem.recall.fence import Entry
from gitmem.search.excerpt import excerpt, marks
from gitmem.search.query import Query
from gitmem.store import lookup, searching
from gitmem.store.access import Access
from gitmem.store.searching import Hit

Given = Collection[tuple[str, str]]  # (id, digest) of what the agent's context already holds
MAX_ENTRY_CHARS = 900


def for_prompt(access: Access, prompt: str, given: Given = (), own_session: str = "") -> list[Entry]:
    """`own_session` is left out: the agent was there."""

    def is_known(card: Card) -> bool:
        own = bool(own_session) and card.type == "session" and card.session == own_session
        return own or _host_loads(access, card)

    entries: dict[Path, Entry] = {}

    def find(query: Query) -> list[Hit]:
        # What was given still takes up its place, or a repeated prompt would dig up ever weaker matches.
        hits = searching.in_folders(access, access.folders(), query)
        shown = {hit.memory.id for hit in hits}
        hits = [hit for hit in hits if _adds_something(access, hit, shown)]
        entries.update((hit.memory.path, _entry(hit)) for hit in hits)
        return [hit for hit in hits if _is_new(entries[hit.memory.path], given)]

    query = Query(prompt, limit=access.settings.recall_limit, strict=True, skip=is_known)
    return [entries[hit.memory.path] for hit in searching.gated(access, query, find)] if query.limit else []


def for_cards(access: Access, cards: Sequence[Card], topic: str, why: str, given: Given) -> list[Entry]:
    """Memories that an event names outright. `topic` is the query that gates see."""
    ranked = sorted(cards, key=lambda card: (-card.importance, -card.created))[: access.settings.recall_limit]
    hits = [Hit(m, 1, m.content, freshness=searching.freshness(access, m)) for m in usable(access, ranked)]
    hits = [hit for hit in hits if _is_new(_entry(hit), given)]
    if hits:
        hits = searching.gated(access, Query(topic, limit=len(hits)), lambda query: searching.within(query, hits))
    return [_entry(hit)._replace(why=why) for hit in hits]


def usable(access: Access, cards: Iterable[Card]) -> Iterable[Memory]:
    for card in cards:
        if not (searching.is_hidden(card) or 0 < card.expires < time.time() or _host_loads(access, card)):
            if (memory := lookup.load(access, card)) and searching.may_show(access, memory):
                yield memory


def still_holds(access: Access, turn: record.Turn) -> bool:
    """False once a memory that came from the turn is forgotten, superseded or corrected."""
    taught = (item.rpartition("@") for item in turn.taught)
    return all(any(digest == c.digest[:6] for c in lookup.cards_with(access, "id", id)) for id, _, digest in taught)


def _host_loads(access: Access, card: Card) -> bool:
    """Whether it was imported from a file that the asking host puts in its agent's context anyway."""
    if "origin" not in card.marks or not access.caller.deadline:
        return False
    origin = (access.project.root or Path("/")) / expand(str(card.marks["origin"]), access.caller.env)
    return origin.resolve() in access.host_files


def _adds_something(access: Access, hit: Hit, shown: set[str]) -> bool:
    turn = _turn(hit)
    if not turn:
        return True
    only_talk = not record.answer_and_files(turn.text)[1]
    return still_holds(access, turn) and not (only_talk and any(t.rpartition("@")[0] in shown for t in turn.taught))


def _turn(hit: Hit) -> record.Turn | None:
    return next((turn for turn in record.turns(hit.memory.content) if turn.id == hit.turn), None) if hit.turn else None


def _is_new(entry: Entry, given: Given) -> bool:
    return (entry.id, entry.digest) not in given


def _entry(hit: Hit) -> Entry:
    why = ", ".join(f"{reason} {weight:.2f}" for reason, weight in hit.reasons.items())
    if hit.terms:
        text = f"{hit.memory.title} {hit.passage[:300]}"
        words = list(dict.fromkeys(text[start:end].lower() for start, end in marks(text, hit.terms)))
        why = f"matched {', '.join(words[:8]) or 'further on'} ({why})"
    if turn := _turn(hit):
        whole = fence.entry(hit.memory, why, f"{turn.title}\n{turn.text}", date=turn.time[:10])
        return whole._replace(text=f"{turn.title}\n{excerpt(turn.text, hit.terms, MAX_ENTRY_CHARS // 2)}")
    if len(hit.memory.content) > MAX_ENTRY_CHARS:
        hit = replace(hit, passage=excerpt(hit.passage, hit.terms, MAX_ENTRY_CHARS))
        return fence.entry(hit.memory, why, hit.passage, freshness=hit.freshness)
    return fence.entry(hit.memory, why, freshness=hit.freshness)
