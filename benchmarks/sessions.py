"""Replays real sessions through the installed hook: is what people taught known later, and how much else is said?

python benchmarks/sessions.py DATA_FOLDER [--projects NAME...] [--keep FILE]

The answers get the closing lines of closing_lines.jsonl, which a model wrote from templates/closing.md.
repeated_rules.jsonl says which of those lines state each rule that a user repeated. Both are model-labelled.
"""

import argparse
import json
import lzma
import re
from collections import defaultdict
from pathlib import Path

from agents import Project, Session, share
from recall import rows, throwaway_home

MOST_EDITS = 7  # of one turn
LINES = {
    (row["project"], row["session"], row["turn"]): row["lines"]
    for row in rows(Path(__file__).with_name("closing_lines.jsonl"))
}
WORDINGS = {row["group"]: row["lines"] for row in rows(Path(__file__).with_name("repeated_rules.jsonl"))}


def text_of(line: str) -> str:
    return line.partition("): ")[2]


def replaced_line(project: str, line: str) -> str:
    """In the file, `replaces s012:3b` names the second line of that turn."""
    named = re.search(r"replaces (\w+):(\d+)(b?)\)", line)
    lines = LINES.get((project, named[1], int(named[2])), []) if named else []
    return lines[-1 if named[3] else 0] if lines else ""


def as_written(project: Project, line: str) -> str:
    if "replaces " not in line.partition(":")[0]:
        return line
    old = text_of(replaced_line(project.repo, line))
    ids = [memory["id"][-6:] for memory in project.memories() if memory["content"] == old]
    return re.sub(r", replaces \S+?\)", f", replaces {ids[0]})" if ids else ")", line, count=1)


def replay(project: Project, data: Path, results: dict[str, list]) -> None:
    def own(name: str) -> list[dict]:
        return [row for row in rows(data / name) if row["project"] == project.repo]

    with lzma.open(data / "turns.jsonl.xz") as file:
        turns = [turn for turn in map(json.loads, file) if turn["project"] == project.repo and turn["kind"] != "host"]
    durable = {(row["session"], row["turn"]) for row in own("labels.jsonl") if row["clear"]}
    repeats = own("repeats.jsonl")
    last_turns = {turn["session"]: turn["turn"] for turn in turns}
    sessions: dict[str, Session] = {}
    for turn in turns:
        place = {"session": turn["session"], "turn": turn["turn"]}
        if not (session := sessions.get(turn["session"])):
            session = sessions[turn["session"]] = Session(project, f"{project.repo}-{turn['session']}")
            results["starts"].append(len(session.start()))
        for repeat in (repeat for repeat in repeats if repeat["later"] == place):
            results["repeats"].append(repeat | {"known": any(map(session.holds, WORDINGS[repeat["group"]]))})
        results["prompts"].append(
            {"project": project.repo, **place, "prompt": turn["prompt"][:500], "told": session.ask(turn["prompt"])}
        )
        results["edits"] += [len(session.edit(path)) for path in turn["files"][:MOST_EDITS]]
        lines = [as_written(project, line) for line in LINES.get((project.repo, *place.values()), [])]
        session.stop("\n\n".join([turn["answer"] or "", "\n".join(lines)]).strip())
        if tuple(place.values()) in durable:
            kept = {memory["content"] for memory in project.memories()}
            results["durable"].append(any(text_of(line) in kept for line in lines))
        if last_turns[turn["session"]] == turn["turn"]:
            session.send("SessionEnd", reason="other")
    results["memories"] += project.memories()


def report(name: str, results: dict[str, list]) -> None:
    told, sessions = [len(prompt["told"]) for prompt in results["prompts"]], len(results["starts"])
    cells = [
        share(results["durable"]),
        share([repeat["known"] for repeat in results["repeats"]]),
        share(list(map(bool, told))),
        *(f"{sum(sizes) / sessions:,.0f}" for sizes in (told, results["edits"], results["starts"])),
        str(len(results["memories"])),
    ]
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sessions/")
    parser.add_argument("--projects", nargs="+", default=sorted({project for project, _, _ in LINES}))
    parser.add_argument("--keep", type=Path, help="write every memory and injection here, for reading")
    options = parser.parse_args()
    print("| Project | Durable statements kept | Repeated rules known | Prompts that get anything ", end="")
    print("| Characters a session: prompts | edits | start | Memories |\n" + "|---" * 8 + "|")
    everything: dict[str, list] = defaultdict(list)
    for name in options.projects:
        with throwaway_home() as home:
            replay(Project(home, name), options.data / "sessions", results := defaultdict(list))
        report(name, results)
        for key, values in results.items():
            everything[key] += values
    report("All", everything)
    if options.keep:
        options.keep.write_text(json.dumps(everything, ensure_ascii=False), encoding="utf-8")
