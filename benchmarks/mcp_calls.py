"""The time of each MCP tool, from a request written to `gitmem mcp` until its answer is read."""

import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


def time_tools(
    env: Mapping[str, str], project: Path, queries: Sequence[str], gitmem: str = "gitmem"
) -> dict[str, list[float]]:
    """Seconds, by tool: one sample a query, after an uncounted round. `start` is from launch to the handshake.

    Each round saves a memory, changes it and forgets it, so the store ends with the memories it began with.
    """
    samples: dict[str, list[float]] = defaultdict(list)
    launched = time.perf_counter()
    with subprocess.Popen(
        [gitmem, "mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=project, env=env
    ) as server:

        def send(**message: Any) -> None:
            server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
            server.stdin.flush()

        def call(tool: str, **arguments: Any) -> str:
            started = time.perf_counter()
            send(id=time.perf_counter_ns(), method="tools/call", params={"name": tool, "arguments": arguments})
            line = server.stdout.readline()
            samples[tool].append(time.perf_counter() - started)
            result = json.loads(line)["result"]
            assert not result["isError"], result
            return result["content"][0]["text"]

        client = {"name": "benchmark", "version": "1"}
        send(
            id=0,
            method="initialize",
            params={"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client},
        )
        server.stdout.readline()
        start = time.perf_counter() - launched
        send(method="notifications/initialized")
        for number, query in enumerate([queries[0], *queries]):
            call("memory_search", query=query)
            call("memory_context")
            id = call("memory_remember", content=f"Benchmark note {number}: {query[:200]}").split()[1].rstrip(".")
            call("memory_get", id=id)
            call("memory_update", id=id, content=f"Benchmark note {number}, corrected: {query[:200]}")
            call("memory_forget", id=id)
    return {"start": [start]} | {tool: times[1:] for tool, times in samples.items()}
