"""Commands that only read."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

import click

from gitmem.cli import display
from gitmem.cli.console import Console, example, id_argument, json_option, optional_id_argument, repo_option
from gitmem.memory import markdown
from gitmem.memory.model import PERSONAL
from gitmem.store import Store, fence, lookup
from gitmem.text import clean, count, one_line

_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "mo": 30, "y": 365}


def _since(context: click.Context, parameter: click.Parameter, value: str | None) -> datetime | None:
    if span := re.fullmatch(r"(\d{1,3}) ?(h|d|w|mo|y)[a-z]*", value or ""):
        return datetime.now(UTC) - timedelta(days=int(span[1]) * _DAYS[span[2]])
    try:
        return markdown.parse_time(value, "since") if value else None
    except markdown.BadValue:
        raise click.BadParameter("give a date such as 2027-01-02, or a span such as 12h, 7d, 2w or 3mo.") from None


def _types(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    """As typed, for a folder made by hand, and as `remember` spells it."""
    return tuple(dict.fromkeys([*values, *map(str.lower, values)]))


def filter_options(command: Any) -> Any:
    for option in (
        click.option("--session", default="", metavar="ID", help="Only from this agent session."),
        click.option("--all", "everywhere", is_flag=True, help="In every repo."),
        click.option("--since", callback=_since, metavar="WHEN", help="A date, or a span such as 7d."),
        click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only with this tag. May be repeated."),
        click.option(
            "--type", "types", multiple=True, callback=_types, metavar="TYPE", help="Only this type. May be repeated."
        ),
    ):
        command = option(command)
    return command


# An unknown option is part of the query, so that `gitmem search --no-verify` works.
@click.command(
    context_settings={"ignore_unknown_options": True}, epilog=example("gitmem search staging port --since 30d")
)
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", type=click.IntRange(1), default=10, help="At most this many hits.  [default: 10]")
@filter_options
@click.option("--episodes", is_flag=True, help="Search recent tool calls instead.")
@click.option("--secret", is_flag=True, help="Search secret memories instead.")
@click.option("--forgotten", is_flag=True, help="Search forgotten memories instead.")
@click.option("--explain", is_flag=True, help="Show why each hit ranks where it does.")
@repo_option
@json_option
@click.pass_obj
def search(
    console: Console, /, query: tuple[str, ...], explain: bool, repo: str, as_json: bool, **options: Any
) -> None:
    """Find memories by any of the words, or by meaning."""
    store = console.store(repo)
    hits = store.search(" ".join(query), **options)
    if as_json:
        console.json([hit.as_json() for hit in hits])
    elif hits:
        console.say("\n".join(line for hit in hits for line in display.hit_lines(console, hit, store.repo, explain)))
    else:
        wider = "" if options["everywhere"] else f" in {store.repo}; try other words, or --all"
        console.remark(f"Nothing found{wider}.")
    _mention_problems(console, store)


@click.command("list", epilog=example("gitmem list --type decision"))
@click.option("--limit", type=click.IntRange(1), help="At most this many.")
@filter_options
@repo_option
@json_option
@click.pass_obj
def list_(console: Console, /, limit: int | None, repo: str | None, as_json: bool, **filters: Any) -> None:
    """List memories, newest first."""
    store = console.store(repo)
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
    _mention_problems(console, store)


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
    fields = memory.as_json() | {"notes": fence.cautions(memory, freshness)}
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
    store = console.store(repo)
    tree, key = lookup.locate(store, ref) if ref else (store.personal, "")
    console.say(str(tree.root / key))


@click.command(epilog=example("gitmem context", 'gitmem context "add lodash as a dependency"'))
@click.argument("prompt", nargs=-1)
@repo_option
@json_option
@click.pass_obj
def context(console: Console, prompt: tuple[str, ...], repo: str | None, as_json: bool) -> None:
    """Show what an agent is told at its start, or for a prompt."""
    text = console.store(repo).context(" ".join(prompt))
    if as_json:
        console.json({"context": text})
    elif text:
        console.say(text)
    else:
        console.remark("An agent would be told nothing.")


def _mention_problems(console: Console, store: Store) -> None:
    folders = [folder for folder in store.runtime.open_folders() if folder.repo in (store.repo, "_global")]
    if problems := [problem for folder in folders for problem in folder.problems().values()]:
        more = f" ({count(len(problems) - 1, 'more file')} in `gitmem status`)" if problems[1:] else ""
        console.remark(one_line(f"Left out: {problems[0]}{more}", 1000))
