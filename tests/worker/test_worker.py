import contextlib
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gitmem import client
from gitmem.home import Home
from gitmem.locks import Lock
from gitmem.store.store_dir import StoreDir
from gitmem.worker.scheduler import Scheduler
from tests.kit import GITMEM, Agent, eventually, processes_of


def worker_pid(gitmem):
    return gitmem.json("status")["worker"]["pid"]


@pytest.mark.parametrize(
    ("args", "stdin"),
    [
        (["claude-code", "Stop"], "{not json"),
        (["claude-code", "Stop"], ""),
        (["claude-code", "Stop"], "[" * 100_000),
        (["claude-code", "UserPromptSubmit"], '{"prompt": 7, "cwd": [], "session_id": null}'),
        (["claude-code", "Stop"], '{"cwd": "/\\u0000", "transcript_path": "/"}'),
        (["nobody", "Stop"], "{}"),
        (["claude-code", "Unheard", "--flag"], "{}"),
        ([], "{}"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_never_blocks_the_user(gitmem, args, stdin):
    assert gitmem("hook", *args, stdin=stdin) == ""


def test_a_broken_home_never_blocks_the_user_and_is_told_at_session_start(gitmem, agent):
    gitmem.configure()
    (gitmem.home / "config.json").write_text("{")
    assert agent.ask("hello") == "" and "not valid JSON" in agent.hook("SessionStart")["systemMessage"]
    assert agent.ask("hello", env={"GITMEM_HOME": "/proc/nowhere"}) == ""


def test_a_hook_ends_with_stdin_left_open_and_leaves_no_child_on_its_pipes(gitmem, agent):
    command, (ours, theirs) = [GITMEM, "hook", "claude-code", "SessionStart"], os.pipe()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "pass_fds": [theirs]}
    with subprocess.Popen(command, env=gitmem.env, **pipes) as process, open(ours, "rb") as extra:
        os.close(theirs)
        process.stdin.write(agent.new_session(gitmem.user_home).payload("SessionStart").encode())
        process.stdin.flush()
        assert process.wait(10) == 0 and process.stdout.read().startswith(b"{") and extra.read() == b""
    assert worker_pid(gitmem)


@pytest.mark.parametrize("setting", [{"worker": False}, {"hooksDisabled": True}, {"excludedProjects": ["shop"]}])
def test_a_hook_that_wants_no_worker_leaves_none(gitmem, agent, setting):
    gitmem.configure(**setting)
    agent.start()
    eventually(lambda: not processes_of(gitmem), 5)


def test_the_first_hook_after_a_large_import_knows_of_it(gitmem, agent):
    gitmem.remember("Warm")
    agent.start()
    lines = [f'{{"content": "Filler number {number}"}}' for number in range(600)]
    gitmem("import", "-", stdin="\n".join([*lines, '{"content": "Zebras graze by the pond", "pinned": true}']))
    assert "Zebras graze" in agent.new_session().start()
    assert len(gitmem.json("list", "--limit", "1000")) == 602


def test_a_hook_is_answered_while_changed_files_are_still_being_listed(gitmem, monkeypatch):
    def told():
        scheduler.wait_for_index(0.05, with_marker=False)
        hook = scheduler.chores.memories().acting(repo="acme--shop", deadline=time.monotonic() + 60)
        with hook.one_look(look=False):
            return {hit.memory.content for hit in hook.search("staging")}

    def slow_scan(*args):
        assert may_go_on.wait(10)
        return scan(*args)

    gitmem.write("acme--shop/fact/old.md", "Staging is on 8080")
    scan, may_go_on = StoreDir.scan, threading.Event()
    with contextlib.closing(Scheduler(Home.of(gitmem.env))) as scheduler:
        scheduler.called_from(gitmem.env, gitmem.project)
        assert told() == {"Staging is on 8080"}
        monkeypatch.setattr(StoreDir, "scan", slow_scan)
        gitmem.write("acme--shop/fact/new.md", "Staging has a proxy")
        scheduler.mark_stale()

        assert told() == {"Staging is on 8080"}
        may_go_on.set()
        eventually(lambda: "Staging has a proxy" in told())


def test_rules_that_a_start_had_no_time_to_read_come_with_a_later_event(gitmem, agent):
    gitmem.remember("Warm")
    agent.new_session().start()
    for number in range(400):  # So many look like an import, for whose index the worker waits a while.
        gitmem.write(f"acme--shop/fact/pulled-{number}.md", f"Gadget {number} has a colour")
    gitmem.write("acme--shop/preference/pulled.md", "Never push to main")
    told = agent.start()
    eventually(lambda: "Never push to main" in told + agent.ask("ok"), 10)
    assert "Never push to main" not in agent.ask("ok")


def test_a_closing_line_that_is_recorded_late_still_reaches_the_next_session(gitmem, agent):
    gitmem.env["GITMEM_PATIENCE"] = "2"  # Or each hook would wait seconds in vain.
    agent.turn("Indent with tabs here")
    with Lock(gitmem.home / "local/store.lock").held():
        agent.stop("Done.\n\nRemembered (rule): Always indent this project's files with tabs")
        assert "Always indent" not in (later := agent.new_session()).start()
    gitmem("index")
    assert "Always indent" in later.ask("ok")


def test_a_frozen_worker_loses_nothing_and_doubles_nothing(gitmem, agent):
    gitmem.remember("Warm")
    gitmem.env["GITMEM_PATIENCE"] = "1"  # Or each hook would wait seven seconds in vain.
    os.kill(pid := worker_pid(gitmem), signal.SIGSTOP)
    try:
        agent.ask("Builds need Java 21")
        agent.run("make frozen", "output")
        agent.stop("Noted.\nRemembered (rule): Builds need Java 21")
        assert len(list((gitmem.home / "local/spool").iterdir())) == 3
        assert gitmem.remember("Saved in-process")["content"] == "Saved in-process"
    finally:
        os.kill(pid, signal.SIGCONT)
    gitmem("index")
    assert sorted(memory["type"] for memory in gitmem.json("list")) == ["fact", "fact", "preference"]
    assert len(gitmem.found("frozen", "--episodes")) == 1


def test_a_manifest_that_came_too_late_comes_with_the_next_event(gitmem, agent):
    gitmem.remember("Never push to main", "--pin")
    gitmem.env["GITMEM_PATIENCE"] = "1"  # Or each hook would wait seven seconds in vain.
    os.kill(pid := worker_pid(gitmem), signal.SIGSTOP)
    try:
        assert agent.start() == ""
    finally:
        os.kill(pid, signal.SIGCONT)
    gitmem.env["GITMEM_PATIENCE"] = "8"
    assert "Never push to main" in eventually(lambda: agent.ask("ok"))
    assert agent.ask("ok") == ""


def test_a_tool_call_waits_for_the_worker_that_its_guard_hook_started(gitmem, agent):
    (gitmem.project / "app.py").write_text("PORT = 8080\n")
    gitmem.remember("The port here must match the proxy", "--file", "app.py")
    gitmem.stop()
    assert agent.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(gitmem.project / "app.py")}) == {}
    assert "must match the proxy" in agent.use("Read", "app.py")


def test_a_command_given_up_on_a_frozen_worker_is_not_run_again_when_it_wakes(gitmem):
    gitmem.remember("First")
    gitmem.remember("Second")
    os.kill(pid := worker_pid(gitmem), signal.SIGSTOP)
    threading.Timer(1.7, os.kill, (pid, signal.SIGCONT)).start()
    gitmem("undo")
    assert [memory["content"] for memory in gitmem.json("list")] == ["First"]


def test_a_held_lock_neither_blocks_a_hook_nor_loses_its_capture(either):
    either.remember("Staging listens on port 8080")
    agent = Agent(either)
    with Lock(either.home / "local/store.lock").held():
        agent.hook("Stop", last_assistant_message="Builds need Java 21", env={"GITMEM_PATIENCE": "2"})
    either("index")
    assert "Builds need Java 21" in either.found("java")[0]


def test_many_hooks_some_killed_leave_one_worker_and_then_none(gitmem, agent):
    def call(number):
        payload = agent.payload("Notification", message=f"call {number}").encode()
        with contextlib.suppress(subprocess.TimeoutExpired):
            limit = 0.01 if number % 7 == 0 else 30
            subprocess.run([GITMEM, "hook", "claude-code"], input=payload, env=gitmem.env, timeout=limit, check=True)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(call, range(200)))
    gitmem("index")
    eventually(lambda: len(processes_of(gitmem)) == 1)
    calls = gitmem.found("call", "--episodes", "--limit", 500)
    assert len(calls) == len(set(calls)) and {f"notification: call {n}" for n in range(200) if n % 7} <= set(calls)
    gitmem("worker", "stop")
    eventually(lambda: not processes_of(gitmem))


def test_the_worker_leaves_when_idle(machines):
    gitmem = machines(GITMEM_WORKER_IDLE_SECONDS="1")
    gitmem.remember("Anything")
    eventually(lambda: not processes_of(gitmem))


def test_the_worker_stays_while_a_session_is_open(machines):
    gitmem = machines(GITMEM_WORKER_IDLE_SECONDS="0")  # The shortest that it waits is a fifth of a second.
    (agent := Agent(gitmem)).start()
    running = processes_of(gitmem)
    time.sleep(0.8)
    assert running and processes_of(gitmem) == running
    agent.hook("SessionEnd")
    eventually(lambda: not processes_of(gitmem), 10)


def test_stop_ends_a_frozen_worker_and_spares_the_process_that_has_its_number(gitmem):
    """A worker in a container writes down a number that means another process outside."""
    gitmem.remember("Anything")
    os.kill(worker_pid(gitmem), signal.SIGSTOP)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (gitmem.home / "local/worker.pid").write_text(str(bystander.pid))
        gitmem("worker", "stop")
        assert bystander.poll() is None
    eventually(lambda: not processes_of(gitmem))


def test_stdin_is_read_only_by_a_command_that_wants_it(either):
    script = 'gitmem remember ops - owns billing >&2; read -r next; echo "$next"; gitmem remember - >&2'
    options = {"env": either.env, "cwd": either.project, "capture_output": True, "text": True}
    assert subprocess.run(["sh", "-c", script], input="one\ntwo\n", **options).stdout == "one\n"
    assert {memory["content"] for memory in either.json("list")} == {"ops - owns billing", "two"}


def test_a_worker_that_a_desktop_app_started_finds_the_callers_git(gitmem):
    gitmem.remember("Staging listens on port 8080", env={"PATH": "/nowhere"})
    (spy := gitmem.user_home / "bin/git").parent.mkdir()
    spy.write_text(f'#!/bin/sh\necho "$HTTPS_PROXY" >> "$HOME/seen"\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)

    assert "8080" in gitmem("log", "--all", env={"PATH": f"{spy.parent}:/usr/bin:/bin", "HTTPS_PROXY": "the callers"})
    assert "the callers" in (gitmem.user_home / "seen").read_text()


def test_a_person_taken_for_an_agent_is_told_why(gitmem):
    for args in (["config", "set", "worker", "false"], ["remember", "Anything", "--pin"]):
        assert "CODEX_THREAD_ID" in gitmem.fails(*args, env={"CODEX_THREAD_ID": "t"})


def test_a_line_that_was_not_saved_is_told_at_the_same_stop(either):
    (agent := Agent(either)).ask("Tidy the README")
    assert "not saved" in agent.stop("Done.\nRemembered (rule): " + "word " * 400).lower()


def test_the_worker_leaves_when_its_home_is_gone(gitmem):
    gitmem.remember("Anything")
    gitmem("index")
    shutil.rmtree(gitmem.home)
    eventually(lambda: not processes_of(gitmem))
    assert not gitmem.home.exists()


def test_a_killed_worker_is_replaced(gitmem, agent):
    gitmem.remember("Never push to main", "--pin")
    os.kill(pid := worker_pid(gitmem), signal.SIGKILL)
    assert gitmem.found("push") == ["Never push to main"]
    assert worker_pid(gitmem) not in (None, pid)


def test_the_worker_gives_way_to_another_version(gitmem, tmp_path):
    gitmem.remember("Outlives an upgrade")
    pid, source = worker_pid(gitmem), Path(__file__).parents[2]
    for folder in ("gitmem", "templates"):
        shutil.copytree(source / folder, tmp_path / "new" / folder)
    command = [Path(GITMEM).with_name("python"), "-m", "gitmem", "search", "upgrade", "--repo", "acme--shop"]
    assert b"Outlives" in subprocess.run(command, cwd=tmp_path / "new", env=gitmem.env, capture_output=True).stdout
    eventually(lambda: pid not in processes_of(gitmem))


def test_an_odd_long_home_and_the_c_locale_work(machines):
    gitmem = machines("Zoë O'Neil " + "x" * 120, LANG="C", LC_ALL="C")
    gitmem.remember("Café 部署 is on port 8080")
    assert "Café 部署" in Agent(gitmem).ask("which port is Café 部署 on?") and worker_pid(gitmem)
    assert (gitmem.home / "local/worker.sock").stat().st_mode & 0o077 == 0


def test_a_read_only_home_can_be_searched_and_refuses_writes_in_a_sentence(gitmem, agent):
    gitmem.remember("Staging listens on port 8080", "--pin")
    gitmem.stop()
    subprocess.run(["chmod", "-R", "a-w", gitmem.home], check=True)
    # Root may write anywhere unless it gives that up.
    plain_user = ["setpriv", "--bounding-set", "-dac_override,-fowner", "--inh-caps", "-all"] * (os.geteuid() == 0)

    def run(*args, stdin="", **env):
        options = {"env": gitmem.env | env, "cwd": gitmem.project, "capture_output": True, "text": True}
        return subprocess.run([*plain_user, GITMEM, *args], input=stdin, **options)

    try:
        for args in (["search", "staging"], ["list"], ["context"]):
            assert "8080" in (done := run(*args)).stdout and done.stderr == ""
        start = json.loads(run("hook", "claude-code", stdin=agent.payload("SessionStart")).stdout)
        assert "8080" in start["hookSpecificOutput"]["additionalContext"]
        assert "not being recorded" in start["systemMessage"] and str(gitmem.home) in start["systemMessage"]
        assert run("status").returncode == 0
        refused = run("remember", "More")
        assert refused.returncode == 1 and refused.stderr.startswith("gitmem: Permission denied")
        assert "space" not in refused.stderr and "MCP" in run("remember", "More", CODEX_SANDBOX="seatbelt").stderr
    finally:
        subprocess.run(["chmod", "-R", "u+w", gitmem.home], check=True)


def test_callers_at_once_each_see_their_own_hand_edit(gitmem):
    paths = [Path(gitmem.remember("Anything", "--repo", f"repo{number}")["path"]) for number in range(8)]

    def missed(path):
        for word in map(str, range(1000, 1025)):
            path.write_text(f"Now {word}")
            # The command's own start-up would keep the callers apart.
            result = client.Call(["search", word, "--repo", path.parts[-3]], b"", gitmem.env).run()
            if path.stem.encode() not in result[1]:
                return word

    with ThreadPoolExecutor(len(paths)) as pool:
        assert not any(pool.map(missed, paths))


def test_a_repo_named_session_has_its_new_memories_listed(gitmem):
    for text in ("Prices are in cents", "Zebras graze by the pond"):
        gitmem.remember(text, "--repo", "session")
        assert text in gitmem("context", "--repo", "session")


def test_equal_memories_lead_a_session_in_the_same_order_after_a_rebuild(gitmem):
    gitmem("import", "-", stdin="\n".join(f'{{"content": "Filler {n}", "created": "2026-01-05"}}' for n in range(80)))
    gitmem.stop()
    before = gitmem("context")
    gitmem("index", "--rebuild")
    assert "Filler" in before and gitmem("context") == before
