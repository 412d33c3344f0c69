"""A year of heavy use in one repo: are hooks as fast at the end, and how large does `.git` grow?

python benchmarks/year.py [--data FOLDER] [--sessions 2000] [--imported 1900] [--keep FOLDER] [--keywords]

Events go to a real worker through the client's own code, without a process each; the timed hooks are whole processes.
`--imported` is the short way: so many of the sessions come as finished records, with none of their commits.
`--real PROJECT` plays one project of the data folder's real sessions instead, and times its last prompts.
"""

import argparse
import json
import lzma
import time
import uuid
from contextlib import closing
from functools import partial
from pathlib import Path

from rig import GITMEM, REPO, Text, print_table, ratios, rig
from speed import everyday

from gitmem import client
from gitmem.memory import record
from gitmem.text import one_line, timestamp

TURNS = 10  # a session
TIMED_REAL_PROMPTS = 150


def send(machine, session, event, **fields):
    command, payload = machine.hook(event, session, **fields)
    with closing(client.Call(command[1:], payload.encode(), machine.env)) as call:
        if not call.hand_over(30, 30) or not call.answer(60):
            raise SystemExit("The worker did not answer.")


def import_sessions(machine, text, number):
    """The records and memories that `play` would have left, spread over a year."""
    with (lines := machine.folder / "sessions.jsonl").open("w") as file:
        for session in range(number):
            content, started = "", time.time() - 365 * 86400 * (session + 1) / number
            files = [f"src/module{text.chance.randrange(300)}.py" for _ in range(TURNS)]
            for turn, edited in enumerate(files):
                said = record.Parts(answer=text.passage(text.chance.randint(2, 14)), files=[edited]).text()
                asked = one_line(text.prompt(), 80)
                content = record.with_turn(content, record.Turn(f"t{turn}", timestamp(started + turn), asked, said))
            kept = {"type": "session", "session": f"s{session}", "content": content, "files": files}
            for fields in (kept, {"content": text.memory()}):
                file.write(json.dumps({"repo": REPO, "created": timestamp(started), **fields}) + "\n")
    machine.run("import", lines)
    machine.run("index")
    machine.run("worker", "stop")


def play(machine, text):
    session = uuid.uuid4().hex
    send(machine, session, "SessionStart", source="startup")
    for turn in range(TURNS):
        send(machine, session, "UserPromptSubmit", prompt=text.prompt())
        edit = {"file_path": str(machine.project / f"src/module{text.chance.randrange(300)}.py")}
        send(machine, session, "PostToolUse", tool_name="Edit", tool_input=edit, tool_use_id=f"call-{turn}")
        send(machine, session, "Stop", last_assistant_message=text.passage(text.chance.randint(2, 14)))
    send(machine, session, "SessionEnd")
    machine.run("remember", "-", stdin=text.memory())


def play_real(machine, data, project):
    with lzma.open(data / "sessions/turns.jsonl.xz") as file:
        turns = [turn for turn in map(json.loads, file) if turn["project"] == project and turn["kind"] != "host"]
    started, ours, bare = set(), [], []
    for number, turn in enumerate(turns):
        if (session := turn["session"]) not in started:
            started.add(session)
            send(machine, session, "SessionStart", source="startup")
        if number < len(turns) - TIMED_REAL_PROMPTS:
            send(machine, session, "UserPromptSubmit", prompt=turn["prompt"])
        else:
            time.sleep(0.15)  # Nobody types while the last answer is still being recorded.
            took = machine.sample(partial(machine.hook, "UserPromptSubmit", session, prompt=turn["prompt"]), 1)
            ours, bare = ours + took[0], bare + took[1]
        send(machine, session, "Stop", last_assistant_message=turn["answer"] or "")
    print_table(f"{len(turns):,} real turns", [project], {"prompt hook": [ratios(ours, bare)]})


def megabytes(paths):
    """On disk, where a small loose object takes a whole block."""
    return sum(path.stat().st_blocks for path in paths if path.is_file()) * 512 / 1e6


def measure(machine, text, rows):
    machine.run("index")
    machine.settle()
    cases = everyday(machine, text)
    for name in (
        "capture hook (tool call)",
        "capture hook (stop)",
        "session start",
        "prompt hook",
        "search",
        "remember",
    ):
        rows.setdefault(name, []).append(ratios(*machine.sample(cases[name], 40)))
    rows.setdefault("log", []).append(ratios(*machine.sample(lambda: ([GITMEM, "log"], ""), 5)))
    machine.settle()
    facts = {
        "commits": f"{int(machine.git('rev-list', '--count', 'HEAD')):,}",
        "memories": f"{json.loads(machine.run('status', '--json'))['memories']:,}",
        "files, MB": f"{megabytes((machine.store / 'memories').rglob('*')):.1f}",
        ".git, MB": f"{megabytes((machine.store / '.git').rglob('*')):.1f}",
        "local/, MB": f"{megabytes((machine.folder / '.gitmem/local').rglob('*')):.1f}",
        "worker resident, MB": str(machine.worker_megabytes()),
    }
    for name, value in facts.items():
        rows.setdefault(name, []).append(value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--imported", type=int, default=0)
    parser.add_argument("--real", metavar="PROJECT")
    parser.add_argument("--keep", type=Path, help="keep the store in this folder, or play on in the one that is there")
    parser.add_argument("--keywords", action="store_true", help="without the model")
    options = parser.parse_args()
    text, rows = Text(options.data), {}
    stops = [stop for stop in sorted({20, options.sessions}) if stop > options.imported]
    with rig(not options.keywords, options.keep and options.keep.resolve()) as machine:
        if not machine.is_new:
            text.chance.seed()  # Or this run would repeat the texts of the last.
        elif options.imported:
            import_sessions(machine, text, options.imported)
        machine.settle()
        if options.real:
            return play_real(machine, options.data, options.real)
        started = time.monotonic()
        for number in range(options.imported + 1, options.sessions + 1):
            play(machine, text)
            if number in stops:
                measure(machine, text, rows)
    print_table(f"after sessions ({time.monotonic() - started:.0f} s in all)", [f"{n:,}" for n in stops], rows)


if __name__ == "__main__":
    main()
