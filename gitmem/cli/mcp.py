"""`gitmem mcp`, and the hidden command by which the worker runs one of its tools."""

import io
import json
import threading
from dataclasses import replace
from functools import partial

import click

from gitmem.cli.console import Console, example
from gitmem.errors import GitmemError


@click.command(epilog=example("claude mcp add gitmem -- gitmem mcp"))
@click.pass_obj
def mcp(console: Console) -> None:
    """Serve the memory tools to an MCP client on stdio.

    `gitmem install` wires this into each host. Calls have an agent's lesser rights.
    """
    from gitmem.mcp.relay import Relay
    from gitmem.mcp.server import serve

    serve(Relay(partial(_in_process, console, threading.Lock())))


@click.command(hidden=True, epilog=example("gitmem tool - < call.json"))
@click.argument("stdin", type=click.Choice(["-"]))
@click.pass_obj
def tool(console: Console, stdin: str) -> int:
    """Run one MCP tool call, given as JSON on stdin."""
    from gitmem.capture.intake import folder_of
    from gitmem.mcp import tools
    from gitmem.recall import fence

    try:
        call = json.loads(console.stdin.read())
        name, arguments, source = str(call["tool"]), dict(call["arguments"]), str(call["source"])
        console.cwd = folder_of(call["folder"])
    except (ValueError, KeyError, TypeError):
        raise GitmemError("`gitmem tool` only takes calls from `gitmem mcp`; use that.") from None
    try:
        console.say(tools.run(console.memories().acting(agent=True, source=source), name, arguments))
    except GitmemError as error:
        console.remark(fence.quote(str(error)))  # It may name a pulled file, or hold a gate's words.
        return 1
    return 0


def _in_process(server: Console, turns: threading.Lock, args: list[str], stdin: bytes) -> tuple[int, bytes, bytes]:
    """With no worker, this process keeps the index open and does the worker's chores around each call."""
    from gitmem.cli.main import run
    from gitmem.worker import chores

    stdout, stderr = io.StringIO(), io.StringIO()
    with turns:
        console = replace(server, stdin=io.BytesIO(stdin), stdout=stdout, stderr=stderr)
        if console.runtime:
            with chores.logged(console.runtime):
                chores.catch_up(console.memories())
        code = run(args, console)
        if runtime := console.runtime:
            server.runtime = runtime
            chores.before_exit(runtime)
    return code, stdout.getvalue().encode(errors="replace"), stderr.getvalue().encode(errors="replace")
