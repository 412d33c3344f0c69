import json
import os
import shlex
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio
import mcp
import pytest

from gitmem.home import Home
from gitmem.mcp.connection import MAX_LINE_BYTES
from gitmem.worker import control
from tests.kit import GITMEM, Agent, eventually

ENVELOPE = {"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}}


def test_the_handshake_follows_unknown_methods_and_the_tools_are_small(gitmem, connect):
    client = connect(gitmem, handshake=False)

    assert client.ask("server/discover", _meta=ENVELOPE)["result"]["supportedVersions"] == ["2026-07-28"]
    assert client.ask("no/such/method")["error"]["code"] == -32601
    hello = client.initialize(version="2025-03-26")
    listed = client.ask("tools/list")["result"]

    assert hello["protocolVersion"] == "2025-03-26" and "memory_remember" in hello["instructions"]
    assert len(json.dumps(listed)) < 3200
    assert {tool["name"]: tool["annotations"]["readOnlyHint"] for tool in listed["tools"]} == {
        "memory_search": True,
        "memory_get": True,
        "memory_context": True,
        "memory_remember": False,
        "memory_update": False,
        "memory_forget": False,
    }
    assert not gitmem.home.exists()


def test_a_memory_is_saved_found_corrected_and_forgotten(either, connect):
    client = connect(either, "codex-mcp-client", env={"CLAUDECODE": "1"})

    id = client.remember("Staging listens on port 8080", type="decision", tags=["ops"])
    assert f"[{id}]" in client("search", query="which port?")
    assert "Source: codex" in either.git("log", "-1")
    either.write("acme--shop/fact/by-hand.md", "Deploys happen on Tuesdays")
    assert "Tuesdays" in client("search", query="deploys")
    client("update", id=id, content="Staging listens on port 9090")
    assert "9090" in client("get", id=id) and "9090" in client("context")
    client("forget", id=id, reason="gone")

    assert "Try other words" in client("search", query="staging")
    assert "memory_search" in client("get", error=True, id=id)
    assert bool(control.pid(Home.of(either.env))) == (either.env["GITMEM_WORKER"] == "1")


@pytest.mark.parametrize("mode", ["legacy", "auto", "2026-07-28"])
def test_the_official_client_names_its_root_and_makes_many_calls_at_once_under_a_long_home(machines, mode):
    machine = machines("Zoë O'Neil " + "long" * 25)
    server = mcp.StdioServerParameters(command=GITMEM, args=["mcp"], env=machine.env, cwd=machine.user_home)

    async def roots(context):
        return mcp.types.ListRootsResult(roots=[mcp.types.Root(uri=machine.project.as_uri())])

    async def run():
        async with (
            mcp.Client(server, mode=mode, list_roots_callback=roots) as client,
            anyio.create_task_group() as calls,
        ):
            assert len((await client.list_tools()).tools) == 6
            assert (client.protocol_version == "2026-07-28") == (mode != "legacy")
            for number in range(8):
                calls.start_soon(client.call_tool, "memory_remember", {"content": f"Shard {number} is in Oslo"})

    anyio.run(run)

    assert [memory["repo"] for memory in machine.json("list", "--all")] == ["acme--shop"] * 8


def test_the_project_is_the_hosts_variable_a_root_or_none(gitmem, connect):
    blog = gitmem.new_project("blog", "https://github.com/acme/blog")
    gitmem.remember("The shop sells teapots")

    connect(gitmem, "claude-code", env={"CLAUDE_PROJECT_DIR": str(blog)}).remember("By variable")
    connect(gitmem, "cursor-vscode", roots=[blog], cwd=gitmem.user_home).remember("By root")
    desktop = connect(gitmem, "claude-ai", cwd="/")
    desktop.remember("By nothing")

    assert "Nothing found" in desktop("search", query="teapots")
    assert {m["content"]: (m["repo"], m["source"]) for m in gitmem.json("list", "--all") if m["source"] != "cli"} == {
        "By variable": ("acme--blog", "claude-code"),
        "By root": ("acme--blog", "cursor"),
        "By nothing": ("default", "claude-desktop"),
    }


def test_a_write_is_not_repeated_when_the_worker_dies_during_it(gitmem, connect):
    seen = gitmem.user_home / "seen"
    gate = f"import time; open({str(seen)!r}, 'a').write('x'); time.sleep(1)"
    gitmem.configure(hooks={"preStore": [{"command": shlex.join([sys.executable, "-c", gate])}]})
    client = connect(gitmem)

    with ThreadPoolExecutor() as pool:
        answer = pool.submit(client, "remember", error=True, content="Once only")
        eventually(seen.exists)
        os.kill(control.pid(Home.of(gitmem.env)), signal.SIGKILL)

    assert "check with memory_search" in answer.result()
    assert "Nothing found" in client("search", query="once")
    assert seen.read_text() == "x"


def test_a_frozen_worker_is_passed_by_and_does_not_repeat_the_call_when_it_wakes(gitmem, connect):
    client = connect(gitmem)
    client("context")
    os.kill(pid := control.pid(Home.of(gitmem.env)), signal.SIGSTOP)

    id = client.remember("Written beside a frozen worker")
    gitmem("forget", id, env={"GITMEM_WORKER": "0"})
    os.kill(pid, signal.SIGCONT)

    assert "Nothing found" in client("search", query="frozen")
    gitmem.stop()
    assert gitmem.json("list") == []


def test_a_bad_line_costs_only_itself(gitmem, connect):
    client = connect(gitmem)
    for line, said in ((b"x" * (MAX_LINE_BYTES + 5), "16 MB"), (b"[" * 100_000, "not valid JSON"), (b"7", "object")):
        client.process.stdin.write(line + b"\n")
        client.process.stdin.flush()
        assert said in json.loads(client.process.stdout.readline())["error"]["message"]

    later = {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}
    assert client.ask("tools/list", _meta=later)["error"]["data"]["supported"] == ["2026-07-28"]
    assert client.ask("tools/call", name=7)["error"]["code"] == -32602
    assert client.ask("ping")["result"] == {}


def test_what_is_saved_belongs_to_the_calling_session_also_after_a_clear(gitmem, connect):
    first, second = Agent(gitmem), Agent(gitmem)
    client = connect(gitmem, "claude-code", env={"CLAUDE_CODE_SESSION_ID": first.session})
    client.remember("Saved before any hook")
    second.ask("Look into the cache")
    client.remember("Saved after a clear")

    gitmem("undo", "--session", second.session)

    assert [(m["content"], m["session"]) for m in gitmem.json("list")] == [("Saved before any hook", first.session)]
