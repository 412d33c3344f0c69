"""`gitmem export`."""

from typing import Any

import click

from gitmem.cli.console import Console, example
from gitmem.cli.filters import filter_options
from gitmem.memory.model import PERSONAL
from gitmem.memory.names import folder_name
from gitmem.store import drafts, exchange
from gitmem.text import count


@click.command(epilog=example("gitmem export > memories.jsonl", "gitmem export --repo acme--shop --type decision"))
@filter_options
@click.option("--repo", metavar="NAME", help="Only this repo.")
@click.option("--teams", is_flag=True, help="Include team stores.")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)
@click.pass_obj
def export(console: Console, /, repo: str | None, teams: bool, **filters: Any) -> None:
    """Write memories as JSON Lines, which `import` reads back.

    With no filter this is a backup of the personal store: every repo, from whichever folder it is run. Secret
    memories, full prompts and history are never included.
    """
    console.require_user("export memories")
    store, wanted = console.memories(), repo and folder_name(repo, "repo")
    memories = store.memories(**filters | {"everywhere": True})
    chosen = (m for m in memories if (teams or m.store == PERSONAL) and wanted in (None, m.repo.lower()))
    number = sum(bool(console.stdout.write(line)) for line in exchange.export_lines(chosen))
    for problem in store.problems():
        console.remark(drafts.scrub(f"Left out: {problem}"))
    console.remark(f"Exported {count(number, 'memory', 'memories')}.")
