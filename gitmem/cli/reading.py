"""Commands that only read."""

from collections import Counter
from typing import Any

import click

from gitmem.api import Store
from gitmem.cli import display
from gitmem.cli.console import Console, example, id_argument, json_option, optional_id_argument, repo_option
from gitmem.cli.filters import filter_options
from gitmem.memory.model import PERSONAL, Card
from gitmem.text import clean, count

_SHOWN = """id type repo tags importance pinned enforce created expires source session author files commands
    notes path""".split()


@click.command("list", epilog=example("gitmem list --type decision", "gitmem list --tag v1 --ids | gitmem forget -"))
@click.option("--limit", type=click.IntRange(1), help="At most this many.")
@filter_options
@click.option("--sessions", is_flag=True, help="Session records too.")
@click.option("--unused", is_flag=True, help="Only those that no agent has been given lately.")
@click.option("--ids", is_flag=True, help="Print only ids, for another command to read.")
@repo_option
@json_option
@click.pass_obj
def list_(console: Console, /, ids: bool, repo: str | None, as_json: bool, **choice: Any) -> None:
    """List memories, newest first."""
    store = console.store(repo)
    with store.one_look():
        cards = _chosen(store, **choice)
        usage = {} if ids else store.recall.usage()
        given = Counter({id: each.given for id, each in usage.items()})
        if as_json:
            console.json([memory.as_json() | {"given": given[memory.id]} for memory in store.load_many(cards)])
        elif cards:
            if console.agent:  # What an agent is shown passes the recall gates.
                cards = [memory.card() for memory in store.load_many(cards)]
            if ids:
                display.say_ids(console, store, cards, choice["everywhere"])
            else:
                for card in cards:
                    console.say(display.headline(console, card, store.repo, notes=_notes(store, card, given[card.id])))
        elif store.cards():
            console.remark(f"None in {store.repo}; session records need --sessions, and other repos --all.")
        else:
            console.remark(f'No memories here ({store.repo}); add one with `gitmem remember "…"`, or try --all.')
        display.mention_problems(console, store)


def _chosen(store: Store, limit: int | None, sessions: bool, unused: bool, **filters: Any) -> list[Card]:
    cards = store.cards(**filters)
    if not (sessions or filters["types"] or filters["session"]):
        cards = [card for card in cards if card.type != "session"]
    if unused:
        keys = {(card.store, card.key) for card in store.recall.unused(everywhere=filters["everywhere"])}
        cards = [card for card in cards if (card.store, card.key) in keys]
    return cards[:limit]


def _notes(store: Store, card: Card, given: int) -> str:
    notes = {
        f"team {card.store}": card.store != PERSONAL,
        "disputed": "disputed" in card.marks,
        f"given {count(given, 'time')}": given > 0,
    }
    return " · ".join([*(note for note, holds in notes.items() if holds), *display.team_notes(store, card)])


@click.command(epilog=example("gitmem show k3f9x2"))
@id_argument
@repo_option
@json_option
@click.pass_obj
def show(console: Console, ref: str, repo: str | None, as_json: bool) -> None:
    """Print one memory, and those related to it."""
    store = console.store(repo)
    with store.one_look():
        memory = store.get(ref)
        freshness, related = store.freshness(memory), store.related(memory)
    if as_json:
        return console.json(memory.as_json() | {"freshness": freshness, "related": [hit.memory.id for hit in related]})
    fields = memory.as_json() | {"notes": display.notes_on(store, memory, freshness)}
    console.say(console.style(memory.title, bold=True))
    for name in _SHOWN:
        if value := fields[name]:
            shown = ", ".join(value) if isinstance(value, list) else str(value)
            console.say(f"{console.style(f'{name:10}', dim=True)}  {clean(shown)}")
    console.say(f"\n{memory.content}")
    if related:
        console.say(console.style("\nRelated", bold=True))
        console.say("\n".join(display.headline(console, hit.memory, store.repo) for hit in related))


@click.command(epilog=example('cd "$(gitmem path)" && git log', "gitmem path k3f9x2"))
@optional_id_argument
@repo_option
@click.pass_obj
def path(console: Console, ref: str | None, repo: str | None) -> None:
    """Print a memory's file, or the personal store's folder."""
    console.say(str(console.store(repo).files.path(ref or "")))
