"""What an agent is told before it has been asked anything: every standing rule, then what else there is room for."""

import heapq
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from gitmem.memory import mentions
from gitmem.memory.model import Card
from gitmem.project import Project, holds_repositories
from gitmem.recall.notes import Teller
from gitmem.recall.quoting import Note, Page, Section, render
from gitmem.templating import template
from gitmem.text import count

MAX_FACT_CHARS = 600  # A longer one waits for a prompt or a file that calls for it.
_FOOTER_CHARS = 80
_MOST_FACTS = 150


class Start(NamedTuple):
    text: str
    notes: list[Note]
    summary: str  # for the user


class Choice(NamedTuple):
    notes: list[Note]
    rules_left_out: list[Card]
    others_left_out: int


class _Candidates(NamedTuple):
    rules: list[Card]  # or, in a team's folder, what may have been accepted as one
    facts: list[Card]
    total: int


def build(teller: Teller, room: int, *, ask: bool, work: Sequence[Note] = ()) -> Start:
    """An agent that has had a start before gets only what a new one would add to it."""
    chosen = choose(teller, room, work)
    notes, rules_left_out = teller.through_gates("", teller.untold(chosen.notes)), len(chosen.rules_left_out)
    footer = _footer(rules_left_out, chosen.others_left_out) if notes or not teller.given else ""
    is_behind = any(folder.is_behind for folder in teller.folders)
    summary = _summary(notes, rules_left_out, teller.memories.project, is_behind)
    return Start(render(notes, request() if ask else "", footer), notes, summary)


def choose(teller: Teller, room: int, work: Sequence[Note] = ()) -> Choice:
    """Rules may take all of the host's `room`; the rest stops at the `startMaxChars` setting."""
    candidates = [folder.derived("start", _candidates) for folder in teller.folders]
    rules = [card for each in candidates for card in each.rules if teller.section(card).is_rules]
    rules.sort(key=lambda card: (_precedence(teller.section(card), card), card.id))
    pinned = [card for card in teller.folders[0].cards_with("role", "pinned") if card.type == "session"]
    facts = [card for each in candidates for card in each.facts if card.id not in teller.noise]
    facts = [card for card in sorted(facts, key=_worth) if not teller.section(card).is_rules]

    # The request has its room even where it is not made, so that every agent of a session gets the same.
    page = Page(room, room - _FOOTER_CHARS, request=request() if teller.memories.settings.learning else "")
    page.add(work, may_cut=True)
    left_out = _fill(page, teller, rules, "a standing rule")
    for memory in teller.load(card for card in [*left_out[:1], *pinned] if card.pinned):
        if page.add(teller.group(memory, "pinned"), may_cut=True):
            left_out = [card for card in left_out if card.id != memory.id]
    page.chars = teller.memories.settings.start_max_chars - _FOOTER_CHARS
    facts_left_out = _fill(page, teller, facts, "there was room for it at the start")

    others = len(facts_left_out) + sum(each.total for each in candidates) - len(rules) - len(facts)
    return Choice(page.notes, left_out, others)


@cache
def request() -> str:
    """Asks the agent to close its answer with what it learned."""
    return template("closing.md").strip()


def is_scoped(card: Card) -> bool:
    """Whether it is for certain commands or places, and so comes when the agent gets to them."""
    return "commands" in card.marks or any(map(mentions.is_pattern, card.files))


def _fill(page: Page, teller: Teller, cards: Iterable[Card], why: str) -> list[Card]:
    """Returns those that did not fit."""
    left_out = []
    for card in filter(teller.may_tell, cards):
        if card.size > page.chars_left or not page.add(teller.whole(card, why)):
            left_out.append(card)
    return left_out


def _candidates(cards: list[Card]) -> _Candidates:
    known = [card for card in cards if card.pinned or (card.type != "belief" and "unfixed" not in card.marks)]
    rules = [
        card for card in known if card.pinned or card.type in ("preference", "decision") or "enforce" in card.marks
    ]
    facts = heapq.nsmallest(_MOST_FACTS, (card for card in known if card.size <= MAX_FACT_CHARS), key=_worth)
    return _Candidates(rules, facts, len(known))


def _precedence(section: Section, card: Card) -> tuple[float, ...]:
    """It decides only when not all fit. What the user had to say again stays, and a scoped rule gives way."""
    repeats = len(mentions.listed(card.marks.get("repeated")))
    by_whom = list(Section).index(section)
    return by_whom, not card.pinned, is_scoped(card), -repeats, -card.importance, -card.created


def _worth(card: Card) -> tuple[float, int, float, str]:
    """The newest findings, then the shortest facts. One that names a path or a command will come with that anyway."""
    if card.type == "insight":
        return -card.importance, 0, -card.created, card.id
    return -card.importance, 1 + bool(card.mentions), card.size, card.id


def _footer(rules: int, others: int) -> str:
    parts = [count(rules, "more rule")] if rules else []
    parts += [count(others, "other note")] if others > 0 else []
    return f"({' and '.join(parts)} did not fit; search for them.)" if parts else ""


def _summary(notes: Sequence[Note], rules_left_out: int, here: Project, is_behind: bool) -> str:
    rules = sum(note.section.is_rules for note in notes)
    facts = sum(note.section is Section.KNOWLEDGE for note in notes)
    parts = [count(rules, "rule")] if rules else []
    parts += [count(facts, "note")] if facts else []
    parts += ["where work stood"] if any(note.section is Section.HANDOVER for note in notes) else []
    listed = " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
    sentences = [f"Loaded {listed}."] if parts else []
    if rules_left_out:
        sentences.append(f"{count(rules_left_out, 'rule')} did not fit; see `gitmem review`.")
    if is_behind:
        sentences.append("Many memories are still being read; their rules come as the session goes on.")
    if holds_repositories(here):
        sentences.append("This folder holds several projects; each one's memories come once the agent works in it.")
    return " ".join(sentences) or "Nothing is remembered here yet."
