"""What agents are told."""

import click

from gitmem.api.recall import Occasion
from gitmem.cli.console import Console, example, json_option, optional_id_argument, repo_option
from gitmem.errors import GitmemError
from gitmem.text import one_line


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


@click.command(epilog=example("gitmem noise k3f9x2", "gitmem noise"))
@optional_id_argument
@click.option("--undo", is_flag=True, help="Take the marks away again.")
@repo_option
@click.pass_obj
def noise(console: Console, ref: str | None, undo: bool, repo: str | None) -> None:
    """Mark a memory that was beside the point.

    From then on it needs better evidence. With no ID, mark what the latest prompt or tool call drew.
    """
    store = console.store(repo)
    drawn = [row for row in store.recall.injections() if row.occasion in (Occasion.PROMPT, Occasion.TOOL)]
    ids = [store.get(ref).id] if ref else [row.id for row in drawn if row.time == drawn[0].time]
    if not ids:
        raise GitmemError("No agent has been given a memory here lately; name one by its id.")
    for id in ids:
        store.recall.mark_noise(id, noise=not undo)
        console.say(f"{one_line(id, 200)} {'is no longer marked as noise' if undo else 'now needs better evidence'}.")
