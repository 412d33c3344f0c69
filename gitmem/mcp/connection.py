"""JSON-RPC, one message a line. The MCP SDK does this too, but takes 70 interpreter starts to import."""

import json
import queue
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, BinaryIO

MAX_LINE_BYTES = 16 * 1024 * 1024
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603

Json = dict[str, Any]


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Json | None = None) -> None:
        self.error = {"code": code, "message": message} | ({"data": data} if data else {})


class Connection:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        self._numbers = count()
        self._awaited: dict[str, queue.SimpleQueue[Json]] = {}

    def requests(self) -> Iterator[Json]:
        """Those that want an answer, until the client closes its end."""
        while line := self._incoming.readline(MAX_LINE_BYTES + 1):
            try:
                messages = self._parse(line)
            except RpcError as problem:
                self.send(id=None, error=problem.error)
                continue
            for message in messages:
                if "method" in message and "id" in message:
                    yield message
                elif answers := self._awaited.get(str(message.get("id"))):
                    answers.put(message)

    def send(self, **message: Any) -> None:
        """Any thread may: a buffered stream keeps each write whole."""
        with suppress(BrokenPipeError):
            self._outgoing.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            self._outgoing.flush()

    def ask(self, method: str, seconds: float) -> Any:
        """The client's result, or None. Another thread has to be reading `requests`."""
        id = f"gitmem-{next(self._numbers)}"
        answers = self._awaited[id] = queue.SimpleQueue[Json]()
        self.send(id=id, method=method)
        try:
            return answers.get(timeout=seconds).get("result")
        except queue.Empty:
            return None
        finally:
            del self._awaited[id]

    def _parse(self, line: bytes) -> list[Json]:
        if len(line) > MAX_LINE_BYTES:
            while line and not line.endswith(b"\n"):
                line = self._incoming.readline(MAX_LINE_BYTES)
            raise RpcError(INVALID_REQUEST, f"A message may be {MAX_LINE_BYTES >> 20} MB at most; shorten it.")
        try:
            parsed = json.loads(line.decode("utf-8-sig", errors="replace")) if line.strip() else []
        except (ValueError, RecursionError):
            raise RpcError(PARSE_ERROR, "That line is not valid JSON.") from None
        messages = parsed if isinstance(parsed, list) else [parsed]
        if not all(isinstance(message, dict) for message in messages):
            raise RpcError(INVALID_REQUEST, "A message must be a JSON object.")
        return messages
