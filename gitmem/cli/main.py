"""The list of commands, and the one place where an error becomes a sentence and an exit code."""

import gc
import io
import os
import sqlite3
import sys
import time
import traceback
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gitmem import __version__, entry
from gitmem.cli.console import Console, example
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.text import clean
from gitmem.worker import control

if TYPE_CHECKING:
    from gitmem.store.runtime import Runtime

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
    ("History and sync", "sync", "sync team share merge-driver"),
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


def main(args: list[str], call: entry.Call | None) -> None:
    """`call` is the request that no worker answered, if the command is one that a worker may run."""
    if call and (result := _through_new_worker(call)):
        sys.exit(entry.show(result))
    gc.set_threshold(20_000)  # Bulk work makes many objects and no cycles.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    given = sys.stdin.buffer if not call and sys.stdin else io.BytesIO(call.stdin if call else b"")
    console = Console(os.environ, _folder(entry.working_folder()), given, sys.stdout, sys.stderr, entry.terminal())
    console.request = call.id if call else ""
    code = run(args, console)
    with suppress(OSError, GitmemError):
        sys.stdout.flush()
    if console.runtime:
        from gitmem.worker import chores

        chores.before_exit(console.runtime)
    sys.exit(code)


def run_captured(
    args: list[str],
    stdin: bytes,
    env: Mapping[str, str],
    cwd: str,
    terminal: tuple[bool, bool, int],
    runtime: "Runtime",
    request: str = "",
) -> tuple[int, bytes, bytes]:
    stdout, stderr = io.StringIO(), io.StringIO()
    code = run(args, Console(env, _folder(cwd), io.BytesIO(stdin), stdout, stderr, terminal, runtime, request))
    return code, stdout.getvalue().encode(errors="replace"), stderr.getvalue().encode(errors="replace")


def run(args: list[str], console: Console) -> int:
    try:
        return gitmem.main(args, "gitmem", obj=console, standalone_mode=False) or 0
    except click.ClickException as error:
        error.show(console.stderr)
        return error.exit_code
    except click.Abort:
        return 130
    except GitmemError as error:
        console.remark(f"gitmem: {clean(str(error))}")
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        console.remark(f"gitmem: {error.strerror or error}{where}; check the path, its permissions and the free space.")
    except sqlite3.Error as error:
        console.remark(f"gitmem: {console.home.local / 'state.db'}: {error}; run `gitmem doctor`.")
    except Exception as error:
        console.home.log(traceback.format_exc())
        console.remark(f"gitmem: unexpected {type(error).__name__}; please report it with {console.home.log_file}.")
        return 3
    return 1


def _through_new_worker(call: entry.Call) -> tuple[int, bytes, bytes] | None:
    home, call.started = Home.of(os.environ), time.monotonic()
    # One that holds its lock and its socket, and still did not answer, is frozen.
    is_frozen = not call.found_nobody and control.pid(home) and (home.local / entry.SOCKET).exists()
    if call.args[0] == "status" or is_frozen:
        return None
    with suppress(GitmemError):
        if control.start(home, call.env) and control.send_when_up(call, 3):
            return call.outcome()
    return None


def _folder(cwd: str) -> Path | None:
    return Path(cwd) if cwd else None
