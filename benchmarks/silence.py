"""How often the real prompt hook injects what it should, and how often it speaks when it should not.

python benchmarks/silence.py [DATA_FOLDER] [--parts PART...]      without the folder, only the first-week stores
"""

import argparse
import json
import subprocess
import uuid
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import yaml
from recall import MODES, Home, import_set, rows, throwaway_home

CHORES = ("ok", "continue", "run the tests", "yes", "thanks", "go on", "try again", "fix it", "commit this", "push it")
PROJECTS = yaml.safe_load(Path(__file__).with_name("first_week.yaml").read_text(encoding="utf-8"))

Outcomes = Iterator[tuple[str, bool]]  # a row of the table, and whether this case counts towards it


def injected(home: Home, repo: str, prompt: str, semantic: str) -> str:
    """What Claude Code is handed for the first prompt of a new session."""
    project = home.folder / "projects" / repo
    if not project.exists():
        subprocess.run(["git", "init", "-q", project], check=True)
        subprocess.run(["git", "-C", project, "config", "gitmem.repo", repo], check=True)
    payload = json.dumps({"session_id": str(uuid.uuid4()), "cwd": str(project), "prompt": prompt})
    return home.run("hook", "claude-code", "UserPromptSubmit", semantic=semantic, stdin=payload)


def large_store(home: Home, data: Path, semantic: str) -> Outcomes:
    queries = rows(data / "bugs/queries.jsonl")
    repo = queries[0]["repo"]
    for query in queries:
        context = injected(home, query["repo"], query["query"], semantic)
        for hit in home.search(query, 5, semantic):
            yield "bugs: top-five hits injected", hit["id"] in context
            if hit["source"] in query["relevant"]:
                yield "bugs: relevant top-five hits injected", hit["id"] in context
    unrelated = {name: [row["query"] for row in rows(data / name / "queries.jsonl")] for name in ("coding", "locomo")}
    idle = [prompt for part in PROJECTS.values() for project in part.values() for prompt in project["idle"]]
    for name, prompts in (unrelated | {"chores": CHORES, "idle coding talk": idle}).items():
        for prompt in prompts:
            noisy = bool(injected(home, repo, prompt, semantic))
            yield "bugs: noise, all unrelated prompts", noisy
            yield f"bugs: noise, {name}", noisy


def small_stores(parts: list[str]) -> Iterator[tuple[str, str, dict, list[str]]]:
    """Each project whole, and cut into stores of 5 and of 12: its label, repo, project and memories."""
    for part in parts:
        for name, project in PROJECTS[part].items():
            texts = list(project["memories"])
            for size, label in ((5, "5"), (12, "12"), (len(texts), "whole")):
                for start in range(0, len(texts) - size + 1, size):
                    yield f"{part}, {label}", f"{name}-{size}-{start}", project, texts[start : start + size]


def first_week(home: Home, parts: list[str], semantic: str) -> Outcomes:
    for label, repo, project, texts in small_stores(parts):
        for text, prompt in project["memories"].items():
            context = injected(home, repo, prompt, semantic)
            if text in texts:
                yield f"{label}: recall", json.dumps(text)[1:-1] in context
            else:
                yield f"{label}: noise, tasks for absent memories", bool(context)
        for kind, name in (("idle", "idle prompts"), ("tasks", "ordinary tasks")):
            for prompt in project.get(kind, ()):
                noisy = bool(injected(home, repo, prompt, semantic))
                yield f"{label}: noise, {name}", noisy
                yield f"{label}: noise", noisy


def report(outcomes: list[Outcomes]) -> None:
    table = defaultdict(lambda: [[] for _ in outcomes])
    for column, cases in enumerate(outcomes):
        for row, counts in cases:
            table[row][column].append(counts)
    for row, columns in sorted(table.items()):
        cells = (f"{sum(cases) / len(cases):.1%} of {len(cases)}" for cases in columns)
        print(f"{row:50}" + "".join(f"{cell:>18}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="the folder that holds coding/, bugs/ and locomo/")
    parser.add_argument("--parts", nargs="+", choices=PROJECTS, default=list(PROJECTS), help="of first_week.yaml")
    options = parser.parse_args()
    data, parts = options.data, options.parts
    print(" " * 50 + "".join(f"{name:>18}" for name in MODES))
    with throwaway_home() as home:
        home.env["GITMEM_LEARNING"] = "0"  # A prompt must not become a memory that the next one finds.
        stores = small_stores(parts)
        lines = (json.dumps({"repo": repo, "content": text}) for _, repo, _, texts in stores for text in texts)
        home.run("import", "-", stdin="\n".join(lines))
        if data:
            import_set(home, data.resolve() / "bugs")
        home.run("index")
        if data:
            report([large_store(home, data, semantic) for semantic in MODES.values()])
        report([first_week(home, parts, semantic) for semantic in MODES.values()])
