"""`gitmem export`."""

from collections.abc import Sequence
from typing import Any

import click

from gitmem.api.exports import SCOPED_HOSTS
from gitmem.cli.console import Console, complete_id, example
from gitmem.cli.filters import filter_options, ids_of
from gitmem.redact import redact
from gitmem.text import clean, count, one_line


@click.command(epilog=example("gitmem export > memories.jsonl", "gitmem export --rules AGENTS.md"))
@click.argument("refs", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@filter_options
@click.option("--repo", metavar="NAME", help="Only this repo.")
@click.option("--teams", is_flag=True, help="Include team stores.")
@click.option("--rules", "file", metavar="FILE", help="Keep the team's rules, and each ID, in a block of this file.")
@click.option(
    "--scoped",
    multiple=True,
    type=click.Choice([*SCOPED_HOSTS, "none"]),
    help="Put rules for some paths in this host's own files. May be repeated.",
)
@click.option("--check", is_flag=True, help="Write nothing, and fail if the rules are out of date.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def export(
    console: Console, /, refs: Sequence[str], file: str | None, scoped: Sequence[str], check: bool, **filters: Any
) -> int:
    """Write a backup as JSON Lines, or rules into AGENTS.md.

    With no option this is a backup of the personal store, which `import` reads back: every repo, from whichever
    folder it is run. Secret memories, full prompts and history are never included.
    """
    if file is None and (refs or scoped or check):
        raise click.UsageError("IDs, --scoped and --check need --rules FILE.")
    if file is None:
        return _lines(console, filters)
    if any(filters.values()):
        raise click.UsageError("--rules takes no filters; name further memories by their ids.")
    hosts = [host for host in scoped if host != "none"] if scoped else None
    done = console.store().exports.rules(console.path(file), refs and ids_of(console, refs), scoped=hosts, check=check)
    for path in done.changed:
        verb = "Wrote" if path.exists() else "Removed"
        console.say(f"Out of date: {path}" if check else f"{verb} {path}")
    if check and done.changed:
        console.remark(f"Run `gitmem sync`, `gitmem review` and `gitmem export --rules {file}`, and commit the result.")
        return 1
    if done.waiting:
        ids = one_line(", ".join(done.waiting), 500)
        console.remark(f"Left as they were until you accept them in `gitmem review`: {ids}.")
        return 1
    console.remark(f"{file} is up to date, with {count(done.rules, 'rule')}.")
    return 0


def _lines(console: Console, filters: dict[str, Any]) -> int:
    console.require_user("export memories")
    del filters["everywhere"]  # A backup covers every repo anyway.
    lines = console.store().exports.lines(lambda file: console.remark(redact(clean(f"Left out: {file}"))), **filters)
    number = 0
    for line in lines:
        console.stdout.write(line)
        number += 1
    console.remark(f"Exported {count(number, 'memory', 'memories')}.")
    return 0
