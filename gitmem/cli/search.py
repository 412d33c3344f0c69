"""`gitmem search`."""

from typing import Any

import click

from gitmem.cli import display
from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.cli.filters import filter_options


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
    store = console.memories(repo)
    hits = store.search(" ".join(query), **options)
    if as_json:
        console.json([hit.as_json() for hit in hits])
    elif hits:
        console.say("\n".join(line for hit in hits for line in display.hit_lines(console, hit, store.repo, explain)))
    else:
        wider = "" if options["everywhere"] else f" in {store.repo}; try other words, or --all"
        console.remark(f"Nothing found{wider}.")
    display.mention_problems(console, store)
