"""How memories look in a terminal."""

import time
from collections.abc import Collection

from gitmem.cli.console import Console
from gitmem.memory.cautions import cautions
from gitmem.memory.model import PERSONAL, SECRET, Card, Memory
from gitmem.search.excerpt import marks
from gitmem.store import journal
from gitmem.store.memories import Memories
from gitmem.store.searching import Hit
from gitmem.text import age, count, one_line


def headline(console: Console, card: Card | Memory, here: str, terms: Collection[str] = (), notes: str = "") -> str:
    created = card.created if isinstance(card, Card) else card.created.timestamp()
    expires = card.expires if isinstance(card, Card) else card.expires.timestamp() if card.expires else 0
    facts = [
        card.type,
        age(created),
        "pinned" * (card.pinned and card.store == PERSONAL),
        "expired" * (0 < expires <= time.time()),
        card.repo * (card.repo != here),
        notes,
    ]
    id, about = one_line(card.id, 200), one_line(" · ".join(filter(None, facts)), 200)
    title = one_line(card.title, max(console.width - len(id) - len(about) - 4, 40))
    return f"{console.style(id, fg='cyan')}  {console.style(about, dim=True)}  {marked(console, title, terms)}"


def hit_lines(console: Console, hit: Hit, here: str, explain: bool) -> list[str]:
    notes = " · ".join(cautions(hit.memory, hit.freshness))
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


def report_saved(console: Console, store: Memories, memory: Memory, verb: str, as_json: bool) -> None:
    if as_json:
        console.json(memory.as_json() | ({"content": ""} if memory.store == SECRET else {}))
    else:
        console.say(memory.id)
        console.remark(f"{verb} {memory.path}")
    if proposal := memory.extra.get("proposed"):
        console.remark(f"It is kept for this project; the user can make it {proposal} in `gitmem review`.")
    report_waiting(console, store)


def report_waiting(console: Console, store: Memories) -> None:
    if journal.waiting(store.runtime)[0] and (reason := store.personal.git.busy()):
        console.remark(f"It is saved, and the commit waits: {reason.rstrip('.')}.")


def mention_problems(console: Console, store: Memories) -> None:
    folders = [folder for folder in store.runtime.open_folders() if folder.repo in (store.repo, "_global")]
    if problems := [problem for folder in folders for problem in folder.problems().values()]:
        more = f" ({count(len(problems) - 1, 'more file')} in `gitmem status`)" if problems[1:] else ""
        console.remark(one_line(f"Left out: {problems[0]}{more}", 1000))
