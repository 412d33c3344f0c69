"""`gitmem review` and `gitmem consolidate`."""

import textwrap
from collections.abc import Collection

import click

from gitmem.api import Store
from gitmem.api.review import Choice, Item
from gitmem.cli import display
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.cli.sync import show_patch
from gitmem.errors import GitmemError
from gitmem.memory.model import Memory
from gitmem.text import clean, count, one_line, shorten

MAX_SHOWN_CHARS = 1500
_KEYS = {
    "keep": "k",
    "adopt": "k",
    "edit": "e",
    "forget": "f",
    "replace": "r",
    "merge": "j",
    "share": "s",
    "enforce": "n",
    "scope": "c",
    "accept": "a",
    "mute": "m",
}
_ACCEPT_ALL, _SKIP, _QUIT = "A", "space", "q"


@click.command(epilog=example("gitmem review", "gitmem review --json"))
@click.option("--all", "everywhere", is_flag=True, help="Review every project.")
@click.option("--team", default="", metavar="NAME", help="Share with this team, if the project has several.")
@repo_option
@json_option
@click.pass_obj
def review(console: Console, everywhere: bool, team: str, repo: str | None, as_json: bool) -> None:
    """Settle team changes, conflicts, beliefs and rules that need work.

    Each takes one key. Without a terminal they are only listed.
    """
    may_ask = console.terminal[0] and not as_json
    if may_ask:
        console.leave_worker()  # Only the caller's own process can read keys.
    store = console.store(repo)
    items = store.review.items(everywhere=everywhere)
    if as_json:
        console.json([item.as_json() for item in items])
    elif not items:
        console.remark("Nothing needs review.")
    elif may_ask and console.interactive:
        _walk(console, store, items, team)
    else:
        for item in items:
            console.say(_headline(console, store, item.memory))
            console.say(f"    {item.kind}: {one_line(item.reason, 300)}")
            if item.change:
                show_patch(console, clean(item.diff))


@click.command(epilog=example("gitmem consolidate", "gitmem consolidate --apply"))
@click.option("--apply", is_flag=True, help="Merge and expire, as one commit that `gitmem undo` reverses.")
@repo_option
@json_option
@click.pass_obj
def consolidate(console: Console, apply: bool, repo: str | None, as_json: bool) -> None:
    """List repeats and expired memories to remove, as Markdown."""
    store = console.store(repo)
    proposals = store.review.proposals()
    if apply:
        store.review.consolidate(proposals)
    if as_json:
        console.json([proposal.as_json() for proposal in proposals])
    else:
        console.say(store.review.report(proposals, applied=apply).rstrip())
    display.report_waiting(console, store)


def _walk(console: Console, store: Store, items: list[Item], team: str) -> None:
    settled, accepted_all = 0, False
    for number, listed in enumerate(items, 1):
        if (listed.change and accepted_all) or not (item := store.review.current(listed)):
            continue
        _show(console, store, item, f"{number}/{len(items)}")
        from_team = [later for later in items[number - 1 :] if later.change] if item.change else []
        key = _decide(console, store, item, team, len(from_team))
        if key == _QUIT:
            break
        if key == _ACCEPT_ALL:
            for later in from_team[1:]:
                _show(console, store, later, "also")
            console.say(f"Accepted {count(store.review.accept_all(from_team), 'change')}.")
            settled, accepted_all = settled + len(from_team), True
        elif key == _SKIP:
            console.say("Skipped.")
        else:
            settled += 1
    console.say(f"\nSettled {settled} of {count(len(items), 'memory', 'memories')}.")
    display.report_waiting(console, store)


def _show(console: Console, store: Store, item: Item, place: str) -> None:
    console.say(f"\n{console.style(f'[{place}] {item.kind}', bold=True)}: {one_line(item.reason, 300)}")
    for lead, memory in (("", item.memory), ("The other: ", item.other)):
        if memory and item.kind != "habit":
            console.say(lead + _headline(console, store, memory))
        if memory and not item.diff:
            console.say(textwrap.indent(shorten(clean(memory.content), MAX_SHOWN_CHARS), "    "))
    if item.diff:
        show_patch(console, clean(item.diff))


def _headline(console: Console, store: Store, memory: Memory) -> str:
    marks = [mark for mark in store.review.marks(memory) if mark not in ("pinned", "enforced")]  # It has those already.
    return display.headline(console, memory, store.repo, notes=" · ".join(marks))


def _decide(console: Console, store: Store, item: Item, team: str, changes: int) -> str:
    """Ask until a choice has been carried out, or the item is left. Returns the key."""
    choices = {_KEYS[choice.action]: choice for choice in store.review.choices(item)}
    labels = {key: choice.label for key, choice in choices.items()}
    if changes > 1:
        labels[_ACCEPT_ALL] = f"accept all {changes}"
    labels |= {_SKIP: "skip", _QUIT: "quit"}
    for choice in choices.values():
        if choice.cost:
            console.say(f"  {choice.label}: {one_line(choice.cost, 600)}")
    while True:
        console.say(console.style("  ".join(f"[{key}] {label}" for key, label in labels.items()), dim=True))
        console.stdout.flush()
        if (key := _next_key(labels)) not in choices:
            return key
        try:
            if (text := _text_for(choices[key])) is not None:
                console.say(store.review.decide(item, choices[key].action, text, team=team))
                return key
        except GitmemError as error:
            console.remark(one_line(str(error), 600))


def _next_key(offered: Collection[str]) -> str:
    while True:
        try:
            key = click.getchar()[:1]
        except EOFError:
            return _QUIT
        key = {" ": _SKIP, "\r": _SKIP, "\n": _SKIP, "": _QUIT}.get(key, key)
        if key in offered or (key := key.lower()) in offered:
            return key


def _text_for(choice: Choice) -> str | None:
    """None if the editor was left without saving, or the question without an answer."""
    if choice.draft:
        return click.edit(choice.draft + "\n", extension=".md")
    if choice.question:
        return str(click.prompt(choice.question, default="", show_default=False)) or None
    return ""
