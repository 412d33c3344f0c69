"""Agents, an editor and a person's git at once, while gitmem's processes are killed. `make stress` is the long form."""

import contextlib
import os
import random
import re
import signal
import subprocess
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.kit import GITMEM, Agent, eventually, processes_of

FULL = os.environ.get("STRESS") == "full"
SEED = int(os.environ.get("STRESS_SEED", "1"))
AGENTS, KILLS = (16, 500) if FULL else (4, 15)


class Storm:
    def __init__(self, machine):
        self.machine = machine
        self.acknowledged = []  # words that must end up in exactly one memory of their kind
        self.running = {}
        self.killed = set()
        self.over = threading.Event()

    def call(self, *args, stdin=""):
        """The exit code, or None if the storm killed the process."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen([GITMEM, *args], cwd=self.machine.project, env=self.machine.env, **pipes) as process:
            self.running[process.pid] = process
            errors = process.communicate(stdin.encode(), timeout=300)[1]
            del self.running[process.pid]
        assert b"Traceback" not in errors and b"unexpected" not in errors, errors.decode() + self.machine.log()
        return None if process.returncode == -signal.SIGKILL else process.returncode

    def hook(self, agent, event, **fields):
        code = self.call("hook", "claude-code", event, stdin=agent.payload(event, **fields))
        assert code in (0, None)
        return code == 0

    def agent(self, number):
        agent, chance = Agent(self.machine), random.Random(f"{SEED} {number}")
        for step in self.steps(chance, 1.5 if FULL else 0.2):
            word = f"w{number}x{step}z"
            if chance.random() < 0.4:
                if self.call("remember", f"Saved {word}") == 0:
                    self.acknowledged.append(("fact", word))
                continue
            self.hook(agent, "UserPromptSubmit", prompt=f"Work on part {step}")
            if self.hook(agent, "Stop", last_assistant_message=f"Finished {word}"):
                self.acknowledged.append(("session", word))

    def editor(self):
        for step in self.steps(random.Random(SEED), 1):
            self.machine.write("acme--shop/note/.draft", f"Typed e{step}z").replace(
                self.machine.root / f"memories/acme--shop/note/n{step}.md"
            )
            self.acknowledged.append(("note", f"e{step}z"))

    def person(self):
        chance = random.Random(SEED)
        for _ in self.steps(chance, 2):
            for command in chance.choice((["status"], ["pull", "push"], ["add -A", "commit -m Mine"], ["gc --quiet"])):
                self.machine.git(*command.split(), check=False)

    def syncer(self):
        for _ in self.steps(random.Random(SEED), 3):
            self.call("sync")

    def killer(self):
        chance, kills = random.Random(SEED), 0
        while kills < KILLS and not self.over.wait(chance.random() * 0.8):
            workers, clients = processes_of(self.machine), list(self.running.copy().values())
            with contextlib.suppress(ProcessLookupError):
                if workers and (chance.random() < 0.3 or not clients):
                    os.kill(chance.choice(workers), signal.SIGKILL)
                elif clients:
                    chance.choice(clients).kill()
                kills += bool(workers or clients)

    def steps(self, chance, pause):
        for step in range(1_000_000):
            if self.over.wait(chance.random() * pause):
                return
            yield step


def assert_whole(machine, acknowledged):
    def settled():
        machine("index")
        return not any(machine.json("status")["waiting"].values())

    eventually(settled, 60)
    memories = machine.json("list", "--all", "--sessions", "--limit", 99999)
    memories += [m for m in machine.json("list", "--all", "--limit", 99999) if m not in memories]
    texts = [(m["type"], re.sub("(?m)^## .*", "", m["content"])) for m in memories]
    held = Counter((type, word) for type, text in texts for word in text.split())
    assert [item for item in acknowledged if held[item] != 1] == [], machine.log()
    assert [item for item, times in held.items() if times > 1 and item[1].endswith("z")] == []
    assert machine.json("status")["problems"] == machine.json("status")["warnings"] == []

    def ranking():
        return [(hit["id"], hit["content"]) for hit in machine.json("search", "saved finished typed", "--limit", 9999)]

    before = ranking()
    machine("index", "--rebuild")
    assert sorted(before) == sorted(ranking())
    machine.stop()
    eventually(lambda: not processes_of(machine))
    machine.assert_clean()
    assert list((machine.root / ".git").rglob("*.lock")) == []


def test_nothing_acknowledged_is_lost_or_doubled(gitmem):
    gitmem.git("init", "-q", "--bare", "remote.git", cwd=gitmem.user_home)
    gitmem("init", "--remote", gitmem.user_home / "remote.git")
    gitmem.stop()
    gitmem.env["GITMEM_PATIENCE"] = "2"  # Hooks that give up on a killed worker are part of the storm.
    storm = Storm(gitmem)
    with ThreadPoolExecutor(AGENTS + 4) as pool:
        others = [pool.submit(storm.agent, number) for number in range(AGENTS)]
        others += [pool.submit(each) for each in (storm.editor, storm.person, storm.syncer)]
        try:
            storm.killer()
        finally:
            storm.over.set()
        for each in others:
            each.result()
    print(f"{len(storm.acknowledged)} acknowledged writes")
    assert len(storm.acknowledged) > KILLS
    assert_whole(gitmem, storm.acknowledged)
    gitmem("sync")


def test_a_spool_file_cut_short_costs_only_itself(machines):
    gitmem = machines()
    gitmem.may_crash = True
    gitmem("init")
    gitmem.remember("Saved firstz")
    os.kill(pid := gitmem.json("status")["worker"]["pid"], signal.SIGSTOP)
    agent = Agent(gitmem)
    agent.run("ls")
    agent.stop("Finished secondz")
    os.kill(pid, signal.SIGKILL)
    first = min((gitmem.home / "local/spool").iterdir())
    first.write_bytes(first.read_bytes()[:40])
    eventually(lambda: not processes_of(gitmem))
    assert_whole(gitmem, [("fact", "firstz"), ("session", "secondz")])


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.mark.parametrize("worker", ["1", "0"])
def test_a_full_disk_refuses_writes_clearly_and_needs_no_repair(small_disk, machines, worker):
    gitmem = machines("disk/home", GITMEM_WORKER=worker)
    gitmem.remember("Saved firstz on the staging port", "--pin")
    agent, acknowledged = Agent(gitmem), [("fact", "firstz")]
    with contextlib.suppress(OSError):
        (small_disk / "ballast").write_bytes(bytes(9 << 20))
    for step in range(12 if FULL else 5):
        done = gitmem.run("remember", f"Saved d{step}z " + "padding " * 500)
        assert done.returncode in (0, 1) and "unexpected" not in done.stderr, done.stderr
        acknowledged += [("fact", f"d{step}z")] * (done.returncode == 0)
        agent.new_session().start()
        os.truncate(small_disk / "ballast", (small_disk / "ballast").stat().st_size - 4096 * 3**step % (1 << 19))
    assert len(acknowledged) < 6 or FULL
    (small_disk / "ballast").unlink()
    gitmem.remember("Saved lastz")
    assert_whole(gitmem, [*acknowledged, ("fact", "lastz")])
