"""Bringing memories in, and taking them out."""

import sys
from typing import Any

import click

from gitmem.cli.console import Console, example, json_option, repo_option
from gitmem.cli.reading import filter_options
from gitmem.store import exchange
from gitmem.text import count


@click.command("import", epilog=example("gitmem import memories.jsonl"))
@click.argument("path")
@repo_option
@json_option
@click.pass_obj
def import_(console: Console, path: str, repo: str | None, as_json: bool) -> int:
    """Import JSON Lines."""
    with (
        console.stdin if path == "-" else open(console.path(path), "rb") as file,
        click.progressbar(exchange.read_lines(file), file=sys.stderr, hidden=not console.terminal[1]) as lines,
    ):
        intake = exchange.import_lines(console.store(repo), lines, console.path(path).name)
    for error in intake.errors:
        console.remark(f"{path}: {error}")
    console.say(f"Imported {count(intake.added, 'memory', 'memories')}; {intake.known:,} were here already.")
    return 1 if intake.errors else 0


@click.command(epilog=example("gitmem export --all > memories.jsonl"))
@filter_options
@repo_option
@click.pass_obj
def export(console: Console, /, repo: str | None, **filters: Any) -> None:
    """Write memories as JSON Lines. Secret ones are never included."""
    console.stdout.writelines(console.store(repo).export_lines(**filters))
