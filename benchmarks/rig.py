"""What the speed benchmarks share: a throwaway machine, text to fill it with, and a stopwatch for whole processes."""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

GITMEM = str(Path(sys.executable).with_name("gitmem"))
BARE = [sys.executable, "-I", "-S", "-c", "pass"]
REPO = "acme--shop"


class Text:
    """Seeded memories and prompts: sentences of the public sets recombined, or invented words if there is no data."""

    def __init__(self, data):
        self.chance = random.Random(7)
        if data:
            rows = [line for name in ("bugs", "locomo") for line in (data / name / "memories.jsonl").open("rb")]
            pieces = (piece for row in rows for piece in re.split(r"(?<=[.!?])\s+|\n+", json.loads(row)["content"]))
            self.sentences = [piece.strip() for piece in pieces if 20 < len(piece.strip()) < 300]
        else:
            words = ["".join(self.chance.choices("etaoinshrdlucmfwyp", k=3 + n % 7)) for n in range(30_000)]
            weights = [1 / rank for rank in range(1, len(words) + 1)]
            stream = self.chance.choices(words, weights, k=240_000)
            self.sentences = [" ".join(stream[start : start + 12]) + "." for start in range(0, len(stream), 12)]

    def passage(self, sentences):
        start = self.chance.randrange(len(self.sentences) - sentences)
        return " ".join(self.sentences[start : start + sentences])

    def memory(self):
        return f"{self.passage(1)}\n\n{self.passage(self.chance.randint(1, 8))}"

    def prompt(self):
        """One in five is long, as when an issue or a log is pasted."""
        return self.passage(self.chance.choice((1, 1, 2, 6, 40)))

    def query(self):
        return " ".join(re.findall(r"\w+", self.passage(1))[:8]) or "build"

    def write_lines(self, path, number, repos):
        with path.open("w") as file:
            for n in range(number):
                record = {"repo": repos[n % len(repos)], "session": f"s{n // 40}", "content": self.memory()}
                file.write(json.dumps(record) + "\n")


class Rig:
    def __init__(self, folder, semantic):
        self.folder, self.project = folder, folder / "shop"
        self.store = folder / ".gitmem/store"
        models = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
        self.env = {name: value for name, value in os.environ.items() if name.startswith(("PATH", "HF_", "SSL_"))}
        self.env |= {"HOME": str(folder), "HF_HOME": models, "GITMEM_SEMANTIC": str(int(semantic))}
        self.is_new = not self.project.exists()
        if self.is_new:
            self.project.mkdir(parents=True)
            self.git("init", "-q", cwd=self.project)
            self.git("remote", "add", "origin", "git@github.com:acme/shop.git", cwd=self.project)
            (self.project / "app.py").write_text("print('shop')\n")
            self.git("add", ".", cwd=self.project)
            self.git("commit", "-qm", "Start", cwd=self.project)
            self.run("init")

    def git(self, *args, cwd=None):
        command = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid", *map(str, args)]
        return subprocess.run(command, cwd=cwd or self.store, env=self.env, check=True, capture_output=True).stdout

    def time(self, command, stdin="", env=None):
        """Seconds from starting the process to its exit, and what it printed."""
        start = time.perf_counter()
        options = {"cwd": self.project, "env": self.env | (env or {}), "capture_output": True}
        done = subprocess.run(command, input=stdin.encode(), **options)
        if done.returncode:
            sys.exit(f"{command} failed: {done.stderr.decode()}")
        return time.perf_counter() - start, done.stdout.decode()

    def run(self, *args, **options):
        return self.time([GITMEM, *map(str, args)], **options)[1]

    def hook(self, event, session=None, **fields):
        payload = {"session_id": session or uuid.uuid4().hex, "cwd": str(self.project), **fields}
        return [GITMEM, "hook", "claude-code", event], json.dumps(payload)

    def sample(self, make, runs, *, env=None, before=None):
        """Times of `make()`'s command, each beside a bare interpreter start. The pause is an agent's least gap."""
        ours, bare = [], []
        for _ in range(runs):
            if before:
                before()
            command, stdin = make()
            time.sleep(0.03)
            self.time(BARE)  # The first process after a pause is slower, whichever it is.
            bare.append(self.time(BARE)[0])
            ours.append(self.time(command, stdin, env)[0])
        return ours, bare

    def worker(self):
        return Path(f"/proc/{(self.folder / '.gitmem/local/worker.pid').read_text()}")

    def worker_ticks(self):
        return sum(map(int, (self.worker() / "stat").read_text().split()[13:15]))

    def worker_megabytes(self):
        return int(re.search(r"VmRSS:\s+(\d+)", (self.worker() / "status").read_text())[1]) // 1024

    def settle(self):
        """Wait until the worker has nothing left to do."""
        self.run("search", "anything")
        time.sleep(2.5)  # It saves its index and trims its heap that long after a call.
        before = -9
        while (now := self.worker_ticks()) - before > 2:
            before = now
            time.sleep(1.2)


@contextmanager
def rig(semantic=True, kept_in=None):
    with tempfile.TemporaryDirectory() as folder:
        machine = Rig(kept_in or Path(folder), semantic)
        try:
            yield machine
        finally:
            machine.run("worker", "stop")


def ratios(ours, baseline):
    """Median and 95th percentile as multiples of the baseline's median, then the median in milliseconds."""
    unit, median = statistics.median(baseline), statistics.median(ours)
    slow = sorted(ours)[len(ours) * 95 // 100]
    multiples = f"{median / unit:.1f} / {slow / unit:.1f}" if len(ours) > 1 else f"{median / unit:,.0f}"
    return f"{multiples} ({median * 1000:,.0f} ms)"


def print_table(title, columns, rows):
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
