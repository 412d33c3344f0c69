"""Commands that set up and look after this machine's home."""

import click
from click.shell_completion import get_completion_class

from gitmem.cli.console import Console, example
from gitmem.worker import control


@click.group(epilog=example("gitmem worker stop"))
def worker() -> None:
    """Control the background process."""


@worker.command(epilog=example("gitmem worker stop"))
@click.pass_obj
def stop(console: Console) -> None:
    """Stop it. The next command or hook starts another."""
    console.remark("The worker has stopped." if control.stop(console.home) else "No worker was running.")


@click.command(epilog=example("gitmem hook claude-code SessionStart < payload.json"))
@click.argument("host")
@click.argument("event", required=False)
def hook(host: str, event: str | None) -> None:
    """Take one event from an agent host on stdin.

    `gitmem install` writes these commands into the host's config. The exit code is always 0.
    """
    # Only the help is here: the entry point runs hooks before click is imported.


@click.command(epilog=example('eval "$(gitmem completion bash)"'))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands and ids."""
    if script := get_completion_class(shell):
        context.obj.say(script(context.find_root().command, {}, "gitmem", "_GITMEM_COMPLETE").source())
