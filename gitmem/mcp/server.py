"""The protocol, on stdio, and who is at the other end of it."""

import json
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server

from gitmem import __version__, entry, hosts
from gitmem.home import expand
from gitmem.mcp.catalog import TOOLS
from gitmem.mcp.relay import Relay
from gitmem.templating import template

_DESKTOP = "claude-desktop"
_ROOTS_SECONDS = 2
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|(?P<half>\\ud[89a-f]..)|\\.", re.IGNORECASE)


def serve(relay: Relay) -> None:
    front = _Front(relay, os.environ)
    server = Server(
        "gitmem", version=__version__, instructions=template("rules.md"), on_list_tools=_list, on_call_tool=front.call
    )

    async def run() -> None:
        async with stdio_server(_Requests(sys.stdin)) as (reader, writer):
            # Not `server.run`: once that has seen a host's `server/discover` probe, it refuses the `initialize`
            # that follows if the host gave up waiting. Every host falls back to the handshake, which also has roots.
            await serve_loop(server, reader, writer, lifespan_state={})

    anyio.run(run)


class _Requests(anyio.AsyncFile[str]):
    """The SDK cannot parse half an emoji, which a JavaScript host leaves when it cuts a text, so it never answers."""

    async def readline(self) -> str:
        line = (await anyio.to_thread.run_sync(sys.stdin.buffer.readline)).decode(errors="replace")
        return _ESCAPE.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], line)


async def _list(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
    tools = [
        {"name": name, "description": spec.description, "inputSchema": spec.schema(), "annotations": spec.annotations()}
        for name, spec in TOOLS.items()
    ]
    return types.ListToolsResult(tools=list(map(types.Tool.model_validate, tools)))


class _Front:
    def __init__(self, relay: Relay, env: Mapping[str, str]) -> None:
        self._relay = relay
        self._env = env
        self._started_in = entry.working_folder()

    async def call(
        self, context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        source = self._source(context.session)
        request = {"tool": params.name, "arguments": params.arguments or {}, "source": source}
        stdin = json.dumps(request | {"folder": await self._folder(context.session, source)}).encode()
        writes = params.name in TOOLS and TOOLS[params.name].writes
        code, out, err = await anyio.to_thread.run_sync(lambda: self._relay.call(["tool", "-"], stdin, writes=writes))
        text = (err if code else out).decode().strip()
        return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=bool(code))

    def _source(self, session: ServerSession) -> str:
        """The client's name leads, since an agent that another one started inherits its markers."""
        name = session.client_params.client_info.name.lower() if session.client_params else ""
        client = re.sub(r"[^a-z0-9]+", "-", name).strip("-")[:40]
        if client == "claude-ai":
            return _DESKTOP
        return next((host for host in hosts.NAMES if host in client), hosts.agent_of(self._env) or client or "mcp")

    async def _folder(self, session: ServerSession, source: str) -> str:
        """Empty if the client works in no project."""
        candidates = [source] if source in hosts.NAMES else [] if source == _DESKTOP else hosts.NAMES
        variables = ["GITMEM_PROJECT_DIR", *(hosts.get(host).project_variable for host in candidates)]
        if named := next(filter(None, map(self._env.get, variables)), ""):
            return os.path.join(self._started_in, expand(named, self._env))
        here = Path(self._started_in or "/")
        if source == _DESKTOP or here == here.parent:
            return await _first_root(session)
        # Editors start a user-level server in the home folder, and name their workspace as a root.
        return (here == Path(expand("~", self._env)).resolve() and await _first_root(session)) or str(here)


async def _first_root(session: ServerSession) -> str:
    if not (session.can_send_request and session.client_capabilities and session.client_capabilities.roots):
        return ""
    try:
        with anyio.fail_after(_ROOTS_SECONDS):
            answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
    except (MCPError, TimeoutError, ValueError):
        return ""
    return next((url2pathname(urlparse(str(root.uri)).path) for root in answer.roots), "")
