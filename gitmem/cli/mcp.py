"""`gitmem mcp`, and the hidden command by which the worker runs one of its tools."""

import io
import json
import os
import sqlite3
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from gitmem import client
from gitmem.cli.console import Console, example
from gitmem.errors import GitmemError
from gitmem.mcp.catalog import TOOLS, ToolCall
from gitmem.mcp.connection import Connection
from gitmem.mcp.server import Server
from gitmem.worker import callers

_ANSWER_SECONDS = 120
_UNSURE = (
    b"gitmem's worker stopped during this call, so it may or may not have been carried out; "
    b"check with memory_search before you repeat it."
)


@click.command(epilog=example("claude mcp add gitmem -- gitmem mcp"))
@click.pass_obj
def mcp(console: Console) -> None:
    """Serve the memory tools to an MCP client on stdio.

    `gitmem install` wires this into each host. Calls have an agent's lesser rights.
    """
    connection = Connection(console.stdin, sys.stdout.buffer)
    Server(connection, console.env, str(console.cwd or ""), partial(_run, console)).serve()


@click.command(hidden=True, epilog=example("gitmem tool - < call.json"))
@click.argument("stdin", type=click.Choice(["-"]))
@click.pass_obj
def tool(console: Console, stdin: str) -> int:
    """Run one MCP tool call, given as JSON on stdin."""
    from gitmem.mcp import tools  # Late: with a worker, the server's own process never needs the libraries.

    try:
        call = ToolCall(*json.loads(console.stdin.read()))
        console.cwd = Path(call.folder) if os.path.isabs(call.folder) else None
    except (ValueError, TypeError):
        raise GitmemError("`gitmem tool` only takes calls from `gitmem mcp`; use that.") from None
    try:
        store = console.store().acting(agent=True, agent_marker="", source=call.source)
        console.say(tools.run(store, call.name, call.arguments, callers.session(call.source, console.env)))
    except (GitmemError, OSError, sqlite3.Error) as error:
        # It may name a pulled file, or hold a gate's words.
        console.remark(tools.quote(console.explain(error, offer_mcp=False)))
        return 1
    return 0


def _run(server: Console, call: ToolCall) -> tuple[str, bool]:
    """In the worker if it can be, so that no session holds an index and a model of its own."""
    stdin, writes = json.dumps(call).encode(), call.name in TOOLS and TOOLS[call.name].writes
    result = client.Call(["tool", "-"], stdin).run(if_lost=(1, b"", _UNSURE) if writes else None, limit=_ANSWER_SECONDS)
    if result:
        return (result[2] if result[0] else result[1]).decode().strip(), result[0] != 0
    stdout, stderr = io.StringIO(), io.StringIO()
    console = replace(server, stdin=io.BytesIO(stdin), stdout=stdout, stderr=stderr, request="")
    code = console.run(tool, ["-"])
    if console.chores:
        server.chores = console.chores  # Keeps the index open for the next call.
        console.chores.finish()
    return (stderr if code else stdout).getvalue().strip(), code != 0
