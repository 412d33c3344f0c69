"""Commands that only read."""

from typing import Any

import click

from gitmem.cli import display
from gitmem.cli.console import Console, example, id_argument, json_option, optional_id_argument, repo_option
from gitmem.cli.filters import filter_options
from gitmem.memory.cautions import cautions
from gitmem.memory.model import PERSONAL
from gitmem.store import lookup
from gitmem.text import clean


@click.command("list", epilog=example("gitmem list --type decision"))
@click.option("--limit", type=click.IntRange(1), help="At most this many.")
@filter_options
@repo_option
@json_option
@click.pass_obj
def list_(console: Console, /, limit: int | None, repo: str | None, as_json: bool, **filters: Any) -> None:
    """List memories, newest first."""
    store = console.memories(repo)
    if as_json:
        console.json([memory.as_json() for memory in store.memories(limit=limit, **filters)])
    elif cards := list(store.memories(limit=limit, **filters)) if console.agent else store.cards(**filters)[:limit]:
        for card in cards:
            team = f"team {card.store}" if card.store != PERSONAL else ""
            disputed = card.marks.get("disputed") if isinstance(card, tuple) else card.extra.get("disputed")
            notes = " · ".join(filter(None, (team, disputed and "disputed")))
            console.say(display.headline(console, card, store.repo, notes=notes))
    else:
        console.remark(f'No memories here ({store.repo}); add one with `gitmem remember "…"`, or try --all.')
    display.mention_problems(console, store)


@click.command(epilog=example("gitmem show k3f9x2"))
@id_argument
@repo_option
@json_option
@click.pass_obj
def show(console: Console, ref: str, repo: str | None, as_json: bool) -> None:
    """Print one memory, and those related to it."""
    store = console.memories(repo)
    with store.one_look():
        memory = store.get(ref)
        freshness, related = store.freshness(memory), store.related(memory)
    if as_json:
        return console.json(memory.as_json() | {"freshness": freshness, "related": [hit.memory.id for hit in related]})
    fields = memory.as_json() | {"notes": cautions(memory, freshness)}
    console.say(console.style(memory.title, bold=True))
    for name in "id type repo tags importance pinned created expires source session author files notes path".split():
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
    store = console.memories(repo)
    store_dir, key = lookup.locate(store, ref) if ref else (store.personal, "")
    console.say(str(store_dir.root / key))
