"""How memories look in a terminal."""

import time
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from gitmem.api import Hit, Store
from gitmem.api.indexing import marks
from gitmem.cli.console import Console
from gitmem.memory.cautions import cautions
from gitmem.memory.enforcing import refusals
from gitmem.memory.model import PERSONAL, SECRET, Card, Memory
from gitmem.text import age, count, one_line


def headline(console: Console, item: Card | Memory, here: str, terms: Collection[str] = (), notes: str = "") -> str:
    card = item if isinstance(item, Card) else item.card()
    states = {
        "pinned": card.pinned and card.store == PERSONAL,
        "enforced": "enforce" in card.marks,
        "expired": 0 < card.expires <= time.time(),
        card.repo: card.repo != here,
    }
    facts = [card.type, age(card.created), *(state for state, holds in states.items() if holds), notes]
    id, about = one_line(card.id, 200), one_line(" · ".join(filter(None, facts)), 200)
    title = one_line(card.title, max(console.width - len(id) - len(about) - 4, 40))
    return f"{console.style(id, fg='cyan')}  {console.style(about, dim=True)}  {marked(console, title, terms)}"


def team_notes(store: Store, item: Card | Memory) -> list[str]:
    if item.store in (PERSONAL, SECRET):  # Asking would load all that teams need.
        return []
    if store.teams.is_muted(item):
        return ["muted"]
    return [] if store.teams.is_accepted(item) else ["someone else's note"]


def notes_on(store: Store, memory: Memory, freshness: str | None) -> list[str]:
    author = "" if memory.store in (PERSONAL, SECRET) else store.teams.author(memory)
    return [*cautions(memory, freshness, author), *team_notes(store, memory)]


def hit_lines(console: Console, hit: Hit, store: Store, explain: bool) -> list[str]:
    here, notes = store.repo, " · ".join(notes_on(store, hit.memory, hit.freshness))
    lines = [headline(console, hit.memory, here, hit.terms, notes)]
    if (excerpt := hit.excerpt(max(console.width - 4, 60))) not in headline(console, hit.memory, here, (), notes):
        lines.append("    " + marked(console, excerpt, hit.terms))
    if explain:
        reasons = ", ".join(f"{reason} {weight:.2f}" for reason, weight in hit.reasons.items())
        words = f"; words: {' '.join(sorted(hit.terms))}" if hit.terms else ""
        lines.append(console.style(f"    score {hit.score:.2f}: {reasons}{words}", dim=True))
    return lines


def marked(console: Console, text: str, terms: Collection[str]) -> str:
    for start, end in reversed(marks(text, terms) if terms else []):
        word = text[start:end]
        text = (
            text[:start]
            + (console.style(word, fg="yellow", bold=True) if console.has_colour else f"*{word}*")
            + text[end:]
        )
    return text


def say_ids(console: Console, store: Store, items: Iterable[Card | Memory], everywhere: bool) -> None:
    """For another command to read. Where an id alone could name the wrong memory, its path is printed instead."""
    namesakes = Counter(card.id for card in store.cards(everywhere=everywhere))
    for item in items:
        memory = store.load(item) if isinstance(item, Card) and namesakes[item.id] > 1 else item
        console.say(str(memory.path) if isinstance(memory, Memory) and namesakes[item.id] > 1 else item.id)


def as_json(memory: Memory) -> dict[str, Any]:
    """After a write, a secret's text is not printed back."""
    hidden = {"content": ""} if memory.store == SECRET else {}
    return memory.as_json() | hidden | ({"redacted": True} if memory.was_redacted else {})


def report_saved(console: Console, store: Store, memory: Memory, verb: str, in_json: bool) -> None:
    if in_json:
        console.json(as_json(memory))
    else:
        console.say(memory.id)
        console.remark(f"{verb} {memory.path}")
    if memory.was_redacted:
        console.remark("A secret in it was redacted; to keep one, use --secret.")
    if proposal := memory.extra.get("proposed"):
        console.remark(f"It is kept for this project; the user can make it {proposal} in `gitmem review`.")
    report_enforcing(console, memory)
    report_waiting(console, store)


def report_enforcing(console: Console, memory: Memory) -> None:
    if memory.enforced:
        console.remark(f"It refuses: {refusals(memory) or 'nothing'}. To stop: gitmem set {memory.id} --no-enforce")


def report_conflicts(console: Console, store: Store, memory: Memory) -> None:
    cards = (card for id in memory.extra.get("conflicts", ()) for card in store.cards_with("id", str(id))[:1])
    for other in store.load_many(cards):
        console.remark(f"It may conflict with {other.id}: {other.title}")
        console.remark(f"Both are kept. If that one is out of date: gitmem forget {other.id}")


def report_waiting(console: Console, store: Store) -> None:
    if cause := store.waiting().cause:
        console.remark(f"It is saved, and the commit waits: {cause.rstrip('.')}.")


def mention_problems(console: Console, store: Store) -> None:
    if problems := store.problems(everywhere=False):
        more = f" ({count(len(problems) - 1, 'more file')} in `gitmem status`)" if problems[1:] else ""
        console.remark(one_line(f"Left out: {problems[0]}{more}", 1000))
