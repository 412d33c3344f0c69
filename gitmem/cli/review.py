"""`gitmem review` and `gitmem consolidate`."""

import textwrap
from collections.abc import Iterator

import click

from gitmem.cli import display
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.errors import GitmemError
from gitmem.memory.model import PERSONAL, Memory
from gitmem.review import consolidate as consolidation
from gitmem.review import queue as reviewing
from gitmem.review.queue import Item
from gitmem.store.memories import Memories
from gitmem.text import count, one_line, shorten

MAX_SHOWN_CHARS = 1500
_DONE = {"e": "Edited", "f": "Forgot", "s": "Shared"}


@click.command(epilog=example("gitmem review", "gitmem review --json"))
@click.option("--team", default="", metavar="NAME", help="Share with this team, if the project has several.")
@repo_option
@json_option
@click.pass_obj
def review(console: Console, team: str, repo: str | None, as_json: bool) -> None:
    """Settle beliefs, disputes, stale memories and near-duplicates.

    Each takes one key: keep, edit, forget, replace, share or skip. Without a terminal they are only listed.
    """
    console.require_user("review memories")
    store = console.memories(repo)
    items = reviewing.queue(store)
    if as_json:
        console.json([item.as_json() for item in items])
    elif not items:
        console.remark("Nothing needs review.")
    elif console.interactive and console.terminal[0]:
        _walk(console, store, items, team)
    else:
        for item in items:
            console.say(display.headline(console, item.memory, store.repo))
            console.say(f"    {item.kind}: {one_line(item.reason, 300)}")


@click.command(epilog=example("gitmem consolidate", "gitmem consolidate --apply"))
@click.option("--apply", is_flag=True, help="Make the changes, as one commit that `gitmem undo` reverses.")
@repo_option
@json_option
@click.pass_obj
def consolidate(console: Console, apply: bool, repo: str | None, as_json: bool) -> None:
    """Propose merges, supersessions and expiries, as Markdown."""
    console.require_user("consolidate memories")
    store = console.memories(repo)
    proposals = consolidation.propose(store)
    if apply:
        consolidation.apply(store, proposals)
    if as_json:
        console.json([proposal.as_json() for proposal in proposals])
    else:
        console.say(consolidation.report(proposals, store.repo, applied=apply).rstrip())
    display.report_waiting(console, store)


def _walk(console: Console, store: Memories, items: list[Item], team: str) -> None:
    settled = 0
    for number, item in _as_they_stand(store, items):
        _show(console, store, item, f"{number}/{len(items)}")
        if (outcome := _decide(console, store, item, team)) is None:
            break
        settled += bool(outcome)
        console.say(outcome or "Skipped.")
    console.say(f"\nSettled {settled} of {count(len(items), 'memory', 'memories')}.")
    display.report_waiting(console, store)


def _as_they_stand(store: Memories, items: list[Item]) -> Iterator[tuple[int, Item]]:
    """One choice can change, or remove, a memory that a later item is about."""
    for number, item in enumerate(items, 1):
        memory, other = store.load(item.memory.card()), item.other and store.load(item.other.card())
        if memory and (other or not item.other):
            yield number, item._replace(memory=memory, other=other)


def _show(console: Console, store: Memories, item: Item, place: str) -> None:
    console.say(f"\n{console.style(f'[{place}] {item.kind}', bold=True)}: {one_line(item.reason, 300)}")
    for lead, memory in (("", item.memory), ("The other: ", item.other)):
        if memory:
            console.say(lead + display.headline(console, memory, store.repo))
            console.say(textwrap.indent(shorten(memory.content, MAX_SHOWN_CHARS), "    "))


def _decide(console: Console, store: Memories, item: Item, team: str) -> str | None:
    """What was done; empty for a skip, None to quit."""
    keys = _keys(store, item)
    while True:
        console.say(console.style("  ".join(f"[{key}] {name}" for key, name in keys.items()), dim=True))
        console.stdout.flush()
        while (key := _next_key()) not in keys:
            pass
        if key in ("q", "space"):
            return None if key == "q" else ""
        try:
            if memory := _act(store, item, key, team):
                return f"{_DONE.get(key, 'Kept')} {memory.id}."
        except GitmemError as error:
            console.remark(one_line(str(error), 600))


def _keys(store: Memories, item: Item) -> dict[str, str]:
    keys = {"k": "keep both" if item.other else "keep", "e": "edit", "f": "forget"}
    if item.other and item.other.store == item.memory.store:
        keys["r"] = "replace the other"
    if reviewing.is_for_everywhere(item):
        keys["s"] = "share with all projects"
    elif store.team_places() and (item.memory.store, item.memory.repo) == (PERSONAL, store.repo):
        keys["s"] = "share with the team"
    return keys | {"space": "skip", "q": "quit"}


def _next_key() -> str:
    try:
        key = click.getchar()[:1].lower()
    except EOFError:
        return "q"
    return {" ": "space", "\r": "space", "\n": "space", "": "q"}.get(key, key)


def _act(store: Memories, item: Item, key: str, team: str) -> Memory | None:
    """None if the editor was left without saving."""
    if key == "e":
        text = click.edit(item.memory.content + "\n", extension=".md")
        return None if text is None else reviewing.keep(store, item, text)
    if key == "s":
        return reviewing.share(store, item, team)
    if key == "k":
        return reviewing.keep(store, item)
    return reviewing.forget(store, item) if key == "f" else reviewing.replace(store, item)
