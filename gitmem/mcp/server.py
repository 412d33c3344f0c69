"""The protocol: the versions that open with `initialize`, and 2026-07-28, in which each request stands alone."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gitmem import __version__
from gitmem.mcp import origin
from gitmem.mcp.catalog import TOOLS, ToolCall
from gitmem.mcp.connection import INTERNAL_ERROR, INVALID_PARAMS, METHOD_NOT_FOUND, Connection, Json, RpcError
from gitmem.templating import template
from gitmem.worker import callers

_HANDSHAKE_VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
_STATELESS_VERSION = "2026-07-28"
_UNSUPPORTED_VERSION = -32022
_META = "io.modelcontextprotocol/"
_SERVER = {"name": "gitmem", "version": __version__}
_ROOTS_SECONDS = 2
# For a host that reads the rules from a file. Claude Code and Codex find the tools by this line.
_IN_SHORT = "Long-term memory: search it before you re-investigate something."


class Server:
    def __init__(
        self, connection: Connection, env: Mapping[str, str], folder: str, run: Callable[[ToolCall], tuple[str, bool]]
    ) -> None:
        """`run` gives a call's answer, and whether it is an error."""
        self._connection = connection
        self._env = env
        self._started_in = folder
        self._run = run
        self._client: Json = {}  # what it said of itself in `initialize`

    def serve(self) -> None:
        # Calls take turns in one thread, which leaves this one free for pings and for the client's roots.
        with ThreadPoolExecutor(1) as calls:
            for request in self._connection.requests():
                if request["method"] == "tools/call":
                    calls.submit(self._answer, request)
                else:
                    self._answer(request)

    def _answer(self, request: Json) -> None:
        params = _part(request, "params")
        version = _part(params, "_meta").get(f"{_META}protocolVersion")
        try:
            if version not in (None, _STATELESS_VERSION, *_HANDSHAKE_VERSIONS):
                versions = {"requested": version, "supported": [_STATELESS_VERSION]}
                raise RpcError(_UNSUPPORTED_VERSION, "Unsupported protocol version", versions)
            result = self._result(request["method"], params, is_stateless=version == _STATELESS_VERSION)
        except RpcError as problem:
            return self._connection.send(id=request["id"], error=problem.error)
        except Exception as error:  # Or the client would wait for ever.
            return self._connection.send(id=request["id"], error={"code": INTERNAL_ERROR, "message": repr(error)})
        if version == _STATELESS_VERSION:
            result = {"resultType": "complete", "_meta": {f"{_META}serverInfo": _SERVER}} | result
        self._connection.send(id=request["id"], result=result)

    def _result(self, method: Any, params: Json, *, is_stateless: bool) -> Json:
        caching = {"cacheScope": "private", "ttlMs": 0} if is_stateless else {}
        match method:
            case "initialize":
                self._client, asked = params, params.get("protocolVersion")
                version = asked if asked in _HANDSHAKE_VERSIONS else _HANDSHAKE_VERSIONS[-1]
                return {"protocolVersion": version, "serverInfo": _SERVER} | self._offer(params)
            case "server/discover" if is_stateless:
                return {"supportedVersions": [_STATELESS_VERSION]} | self._offer(params) | caching
            case "tools/list":
                return {"tools": [spec.listed(name) for name, spec in TOOLS.items()]} | caching
            case "tools/call":
                return self._call(params, is_stateless=is_stateless)
            case "ping":
                return {}
        raise RpcError(METHOD_NOT_FOUND, "Method not found")

    def _call(self, params: Json, *, is_stateless: bool) -> Json:
        if not isinstance(params.get("name"), str) or not isinstance(params.get("arguments") or {}, dict):
            raise RpcError(INVALID_PARAMS, "A call takes a tool's `name`, and its `arguments` as an object.")
        source = self._source(params)
        capabilities = _part(_part(params, "_meta"), f"{_META}clientCapabilities") or _part(
            self._client, "capabilities"
        )
        folder, wants_root = origin.folder(source, self._env, self._started_in)
        if wants_root and "roots" in capabilities:
            if not is_stateless:
                roots = self._connection.ask("roots/list", _ROOTS_SECONDS)
            elif "inputResponses" in params:
                roots = _part(params, "inputResponses").get("roots")
            else:  # The client repeats the call with its answer.
                return {"resultType": "input_required", "inputRequests": {"roots": {"method": "roots/list"}}}
            folder = origin.first_root(roots) or folder
        text, failed = self._run(ToolCall(params["name"], _part(params, "arguments"), source, folder))
        return {"content": [{"type": "text", "text": text}], "isError": failed}

    def _offer(self, params: Json) -> Json:
        source = self._source(params)
        has_rules = callers.loads_rules(source, origin.folder(source, self._env, self._started_in)[0], self._env)
        return {"capabilities": {"tools": {}}, "instructions": _IN_SHORT if has_rules else template("rules.md")}

    def _source(self, params: Json) -> str:
        client = _part(_part(params, "_meta"), f"{_META}clientInfo") or _part(self._client, "clientInfo")
        return origin.source(str(client.get("name", "")), self._env)


def _part(message: Json, key: str) -> Json:
    part = message.get(key)
    return part if isinstance(part, dict) else {}
