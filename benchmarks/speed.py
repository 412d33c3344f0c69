"""Whole processes, as multiples of `python -I -S -c pass` in the same run: median / 95th percentile (median in ms).

python benchmarks/speed.py [--data FOLDER] [--sizes 100 1000 10000 100000] [--only warm cold ...] [--keywords]

Filling and embedding a store takes most of the time. `--keep FOLDER` leaves it there for the next run, and `--match`
picks rows by name: `--keep /tmp/stores --sizes 10000 --only warm --match prompt` then takes seconds.
"""

import argparse
import statistics
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from pathlib import Path

from rig import BARE, GITMEM, REPO, Text, print_table, ratios, rig

PARTS = ("warm", "commands", "cold", "off", "busy", "mcp", "viewer")
AFTER_PULL = "first search after a pull of ten files"


def everyday(machine, text):
    def tool(event="PostToolUse", **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": f"make {text.query()}"}, "tool_use_id": uuid.uuid4().hex}
        return machine.hook(event, "tools", **call | fields)

    def stop():
        machine.time(*machine.hook("UserPromptSubmit", "turns", prompt=text.passage(1)))
        return machine.hook("Stop", "turns", last_assistant_message=text.passage(6))

    read = {"tool_name": "Read", "tool_input": {"file_path": str(machine.project / "app.py")}}
    return {
        "capture hook (tool call)": lambda: tool(tool_response={"stdout": text.passage(10)}),
        "capture hook (file read)": lambda: tool(**read),
        "capture hook (failure)": lambda: tool("PostToolUseFailure", error=f"Exit code 1\nerror: {text.passage(2)}"),
        "capture hook (stop)": stop,
        "guard hook": lambda: tool("PreToolUse"),
        "session start": lambda: machine.hook("SessionStart", source="startup"),
        "prompt hook": lambda: machine.hook("UserPromptSubmit", prompt=text.prompt()),
        "search": lambda: ([GITMEM, "search", text.query()], ""),
        "remember": lambda: ([GITMEM, "remember", "-"], text.memory()),
    }


def commands(machine, text):
    def new():
        return machine.run("remember", "-", stdin=text.memory()).strip()

    def forgotten():
        machine.run("forget", id := new())
        return id

    def after_a_change(*args):
        return new() and args

    id = new()
    arguments = {
        "show": lambda: ("show", id),
        "path": lambda: ("path", id),
        "list --limit 20": lambda: ("list", "--limit", "20"),
        "context": lambda: ("context", text.query()),
        "forget": lambda: ("forget", new()),
        "restore": lambda: ("restore", forgotten()),
        "log": lambda: ("log",),
        "diff": lambda: ("diff",),
        "undo": lambda: after_a_change("undo"),
        "config list": lambda: ("config", "list"),
        "export": lambda: ("export",),
        "review, the first time": lambda: ("review", "--json"),
        "review": lambda: after_a_change("review", "--json"),
        "consolidate": lambda: after_a_change("consolidate"),
    }
    return {name: lambda make=make: ([GITMEM, *make()], "") for name, make in arguments.items()}


def fill(machine, text, size, note):
    repos = [REPO, *(f"other-{n}" for n in range(size // 10_000 - 1))]
    text.write_lines(lines := machine.folder / "memories.jsonl", size, repos)
    seconds = machine.time([GITMEM, "import", str(lines)])[0]
    searched, found = machine.time([GITMEM, "search", text.query()], env={"GITMEM_SEMANTIC": "0"})
    bare = [machine.time(BARE)[0] for _ in range(20)]
    note("one-off", "import, until search finds it", ratios([seconds + searched], bare) if found else "not found")
    if len(repos) == 1:  # With more, it would embed those that no call is made from.
        note("one-off", "index after that, with vectors", ratios([machine.time([GITMEM, "index"])[0]], bare))


def pull_ten_files(machine, text, note):
    machine.git("clone", "-q", machine.store, other := machine.folder / uuid.uuid4().hex, cwd=machine.folder)

    def pull():
        for _ in range(10):
            (other / f"memories/{REPO}/fact/{uuid.uuid4().hex}.md").write_text(text.memory())
        machine.git("pull", "-q", "--no-rebase", cwd=other)
        machine.git("add", ".", cwd=other)
        machine.git("commit", "-qm", "Ten more", cwd=other)
        machine.git("pull", "-q", other, "main")
        return [GITMEM, "search", text.query()], ""

    note("one-off", AFTER_PULL, ratios(*machine.sample(pull, 3)))


def while_busy(machine, text, work, note, name):
    cases = everyday(machine, text)
    times = {case: [] for case in ("capture hook (tool call)", "session start", "prompt hook")}
    quiet, silent_starts = [machine.time(BARE)[0] for _ in range(20)], 0
    while work() and len(times["prompt hook"]) < 60:
        for case, ours in times.items():
            time.sleep(0.03)
            seconds, printed = machine.time(*cases[case]())
            ours.append(seconds)
            silent_starts += case == "session start" and not printed
    for case, ours in times.items():
        note("while busy", f"{case}, during {name}", ratios(ours, quiet) if ours else "-")
    note("while busy", f"starts that told nothing, during {name}", f"{silent_starts} of {len(times['session start'])}")


def busy(machine, text, note):
    def start(*args):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([GITMEM, *args], cwd=machine.project, env=machine.env, **quiet)

    machine.git("init", "-q", "--bare", remote := machine.folder / f"{uuid.uuid4().hex}.git")
    machine.git("config", "remote.origin.url", remote)
    machine.git("config", "remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*")
    text.write_lines(lines := machine.folder / "more.jsonl", 5000, [REPO])
    for name, args in (("a first sync", ("sync",)), ("an import", ("import", str(lines)))):
        with start(*args) as process:
            while_busy(machine, text, lambda: process.poll() is None, note, name)
    while_busy(machine, text, lambda: True, note, "embedding")


def measure(machine, text, options, note):
    def chosen(names):
        return [name for name in names if options.match in name]

    only, runs = options.only, options.runs
    machine.settle()
    note(
        "one-off",
        "bare interpreter start, ms",
        f"{statistics.median(machine.time(BARE)[0] for _ in range(20)) * 1000:.1f}",
    )
    cases = everyday(machine, text)
    if "warm" in only:
        for name in chosen(cases):
            note("worker warm", name, ratios(*machine.sample(cases[name], runs)))
        machine.settle()
        note("one-off", "worker resident, MB", str(machine.worker_megabytes()))
    if "commands" in only:
        for name in chosen(others := commands(machine, text)):
            slow = name in ("export", "review, the first time")
            note("worker warm", name, ratios(*machine.sample(others[name], 1 if slow else 7)))
        if chosen([AFTER_PULL]):
            pull_ten_files(machine, text, note)
    if "mcp" in only:
        import mcp_calls

        bare, queries = [machine.time(BARE)[0] for _ in range(20)], [text.query() for _ in range(runs)]
        for name, ours in mcp_calls.time_tools(machine.env, machine.project, queries, GITMEM).items():
            note("MCP call", name, ratios(ours, bare))
    if "viewer" in only:
        import viewer

        views = viewer.measure(machine.env, machine.project)
        for name, ours in views.items():
            note("viewer, as multiples of a static file", name, ratios(ours, views[viewer.STATIC]))
    if "commands" in only and chosen(["status"]):  # Last, since it opens every repo, which the worker then embeds.
        machine.run("search", "--all", text.query())
        note("worker warm", "status", ratios(*machine.sample(lambda: ([GITMEM, "status"], ""), 7)))
        note("one-off", "worker resident with every repo open, MB", str(machine.worker_megabytes()))
    few = chosen(("capture hook (tool call)", "session start", "prompt hook", "search", "remember"))
    for name in few if "cold" in only else ():
        cold = machine.sample(cases[name], 5, before=lambda: machine.run("worker", "stop"))
        note("worker cold", name, ratios(*cold))
    machine.run("worker", "stop")
    for name in few if "off" in only else ():
        note("worker off", name, ratios(*machine.sample(cases[name], 5, env={"GITMEM_WORKER": "0"})))
    if "busy" in only:
        machine.settle()
        busy(machine, text, note)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 1000, 10_000, 100_000])
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--match", default="", help="only the hooks and commands whose name holds this")
    parser.add_argument("--keep", type=Path, help="keep the stores in this folder, or use those that are there")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--keywords", action="store_true", help="without the model")
    options = parser.parse_args()
    text, tables = Text(options.data), defaultdict(lambda: defaultdict(list))

    def note(table, row, cell):
        tables[table][row].append(cell)
        print(f"{table}: {row}: {cell}", file=sys.stderr)

    for size in options.sizes:
        with rig(not options.keywords, options.keep and options.keep.resolve() / str(size)) as machine:
            if machine.is_new:
                fill(machine, text, size, note)
            else:
                text.chance.seed()  # Or this run would save the last one's memories again, which is no work.
            measure(machine, text, options, note)
    for title, rows in tables.items():
        print_table(title, [f"{size:,}" for size in options.sizes], rows)


if __name__ == "__main__":
    main()
