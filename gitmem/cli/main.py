"""The list of commands, and the two places where one may run."""

import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem import __version__, client
from gitmem.cli.console import Console, LeaveWorker, example
from gitmem.worker.link import CallersStderr, CallersStdin, Link, Request

if TYPE_CHECKING:
    from gitmem.worker.chores import Chores

# Heading, module in this package, commands. A module is imported only when one of its commands runs.
COMMANDS = (
    ("Memories", "memories", "remember edit forget restore"),
    ("Memories", "tidying", "pin unpin set"),
    ("Memories", "search", "search"),
    ("Memories", "reading", "list show path"),
    ("Memories", "context", "context noise"),
    ("Memories", "review", "review consolidate"),
    ("Memories", "importing", "import"),
    ("Memories", "distill", "distill"),
    ("Memories", "exporting", "export"),
    ("Memories", "web", "web"),
    ("History and sync", "history", "log diff undo purge"),
    ("History and sync", "sync", "sync merge-driver check-push"),
    ("History and sync", "teams", "team share"),
    ("Agents", "install", "install uninstall"),
    ("Agents", "mcp", "mcp tool"),
    ("Agents", "setup", "hook"),
    ("This machine", "init", "init"),
    ("This machine", "status", "status"),
    ("This machine", "project", "project"),
    ("This machine", "indexing", "index"),
    ("This machine", "setup", "worker completion"),
    ("This machine", "config", "config"),
    ("This machine", "doctor", "doctor"),
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for _, _, names in COMMANDS for name in names.split()]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for _, module, names in COMMANDS:
            if cmd_name in names.split():
                members = vars(import_module(f"gitmem.cli.{module}")).values()
                return next(
                    (each for each in members if isinstance(each, click.Command) and each.name == cmd_name), None
                )
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading in dict.fromkeys(heading for heading, _, _ in COMMANDS):
            names = [name for title, _, names in COMMANDS if title == heading for name in names.split()]
            commands = [command for name in names if (command := self.get_command(ctx, name)) and not command.hidden]
            with formatter.section(heading):
                formatter.write_dl([(f"{command.name:11}", command.get_short_help_str(64)) for command in commands])


@click.group(
    cls=Commands, epilog=example("gitmem install", 'gitmem remember "Use pnpm, not npm"', "gitmem search pnpm")
)
@click.version_option(__version__, message="gitmem %(version)s")
def gitmem() -> None:
    """Long-term memory for AI coding agents, kept as Markdown in git."""


def run_here(call: client.Call) -> int:
    """Run a command that no worker took, in the caller's own process."""
    gc.set_threshold(200_000)  # Bulk work makes many objects and no cycles.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # A worker that died may have had stdin read already.
    stdin = sys.stdin.buffer if call.stdin is None and sys.stdin else io.BytesIO(call.stdin or b"")
    folder = _folder(client.working_folder())
    console = Console(os.environ, folder, stdin, sys.stdout, sys.stderr, client.terminal(), call.id)
    code = console.run(gitmem, call.args)
    with suppress(OSError):
        sys.stdout.flush()
    if console.chores:
        console.chores.finish()
    return code


def run_in_worker(request: Request, link: Link, chores: "Chores") -> client.Result | None:
    """None if the command has to run in the caller's own process."""
    stdin = io.BufferedReader(CallersStdin(link, request.stdin))
    stdout, stderr = io.StringIO(), CallersStderr(link, request.terminal[1])
    console = Console(request.env, _folder(request.cwd), stdin, stdout, stderr, request.terminal, request.id, chores)
    console.in_worker = True
    try:
        code = console.run(gitmem, request.args)
    except LeaveWorker:
        return None
    return code, stdout.getvalue().encode(errors="replace"), stderr.getvalue().encode(errors="replace")


def _folder(cwd: str) -> Path | None:
    return Path(cwd) if cwd else None
