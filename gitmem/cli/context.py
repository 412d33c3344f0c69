"""What agents are told."""

import click

from gitmem.cli.console import Console, example, json_option, repo_option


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
