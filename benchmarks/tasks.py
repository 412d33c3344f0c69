"""What a task is told through the installed hook: the rules it needs, the earlier session that bears on it, or nothing.

python benchmarks/tasks.py DATA_FOLDER [--parts rules coding bugs] [--keywords]
"""

import argparse
import json
from pathlib import Path, PurePosixPath

from agents import Project, Session, share
from recall import Home, import_set, rows, throwaway_home

MOST_EDITS = 7


def rules(home: Home, data: Path, semantic: str) -> None:
    texts = {(rule["project"], rule["id"]): rule for rule in rows(data / "rules/rules.jsonl")}
    lines = (
        json.dumps(
            {"repo": rule["project"], "content": rule["content"], "type": "preference" if rule["always"] else "fact"}
        )
        for rule in texts.values()
    )
    home.run("import", "-", stdin="\n".join(lines))
    home.run("index", semantic=semantic)
    projects = {name: Project(home, name, semantic) for name in {project for project, _ in texts}}
    standing, at_start, needed, sizes = [], [], [], []
    for task in rows(data / "rules/tasks.jsonl"):
        session = Session(projects[task["project"]])
        session.start()
        own = [rule for rule in texts.values() if rule["project"] == task["project"]]
        standing += [session.holds(rule["content"]) for rule in own if rule["always"]]
        needs = [rule["content"] for rule in own if rule["id"] in task["needs"]]
        at_start += map(session.holds, needs)
        session.ask(task["task"])
        for path in task["files"][:MOST_EDITS]:
            session.edit(path)
        needed += map(session.holds, needs)
        sizes.append(len(session.context))
        session.send("SessionEnd", reason="other")
    print(f"rules: standing rules at the start {share(standing)}; needed rules at the start {share(at_start)},")
    print(
        f"  by the last edit {share(needed)}; characters a task {sum(sizes) / len(sizes):,.0f}, at most {max(sizes):,}"
    )


def coding(home: Home, data: Path, semantic: str) -> None:
    import_set(home, data / "coding")
    home.run("index", semantic=semantic)
    records = {row["session"]: row for row in json.loads(home.run("list", "--all", "--type", "session", "--json"))}
    came, with_file, sizes = [], [], []
    for query in rows(data / "coding/queries.jsonl"):
        told = Session(Project(home, query["repo"], semantic)).ask(query["query"])
        related = [records[name] for name in query["relevant"] if records[name]["id"][-6:] in told]
        came.append(bool(related))
        names = [PurePosixPath(file).name for record in related for file in record["files"]]
        with_file += [any(name in told for name in names)] if related else []
        sizes.append(len(told))
    print(f"coding: the related session comes {share(came)}, with a file that it changed {share(with_file)};")
    print(f"  characters a task {sum(sizes) / len(sizes):,.0f}")


def bugs(home: Home, data: Path, semantic: str) -> None:
    import_set(home, data / "bugs")
    home.run("index", semantic=semantic)
    queries = rows(data / "bugs/queries.jsonl")
    project, injected = Project(home, queries[0]["repo"], semantic), []
    for query in queries:
        told = Session(project).ask(query["query"])
        injected += [
            hit["id"][-6:] in told for hit in home.search(query, 5, semantic) if hit["source"] in query["relevant"]
        ]
    unrelated = [row["query"] for row in rows(data / "coding/queries.jsonl") + rows(data / "locomo/queries.jsonl")[::4]]
    noise = [bool(Session(project).ask(prompt)) for prompt in unrelated]
    print(f"bugs: relevant hits of the top five injected {share(injected)}; unrelated prompts answered {share(noise)}")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rules, coding, bugs)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds rules/, coding/, bugs/ and locomo/")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--keywords", action="store_true", help="without the model")
    options = parser.parse_args()
    for name in options.parts:
        with throwaway_home() as home:
            parts[name](home, options.data.resolve(), "0" if options.keywords else "1")
