"""Recall on three public sets through `gitmem import` and `gitmem search`, beside SQLite FTS5.

python benchmarks/recall.py DATA_FOLDER [--sets coding bugs locomo] [--ablations]
"""

import argparse
import json
import os
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from gitmem import Store
from gitmem.events import Kind
from gitmem.hosts.transcripts import Reader
from gitmem.index import model

DEPTH = {"coding": 5, "bugs": 10, "locomo": 10}
MODES = {"keywords only": "0", "default": "1"}
ABLATIONS = {
    "neighbours' words": ("gitmem.search.keywords.CONTEXT_POSTINGS", 0),
    "the session's best score": ("gitmem.search.ranking.SESSION", 0),
    "dates": ("gitmem.search.ranking.DATE", 0),
    "links": ("gitmem.search.ranking.LINKS", 0),
    "weight for repeated words": ("gitmem.search.keywords.QUERY_K", 0),
}

Search = Callable[[dict], list[str]]  # a query's results, named as its `relevant` names them


class Home:
    """A throwaway gitmem home, used through the installed command."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Without a host's variables, which would make these an agent's calls.
        kept = ("PATH", "HOME", "XDG_CACHE_HOME", "HF_", "SSL_", "SYSTEMROOT")
        self.env = {name: value for name, value in os.environ.items() if name.startswith(kept)}
        self.env["GITMEM_HOME"] = str(folder / "home")

    def run(self, *arguments: object, semantic: str = "1", stdin: str = "") -> str:
        command = [Path(sys.executable).with_name("gitmem"), *map(str, arguments)]
        env = self.env | {"GITMEM_SEMANTIC": semantic}
        done = subprocess.run(command, input=stdin, env=env, cwd=self.folder, capture_output=True, encoding="utf-8")
        if done.returncode:
            sys.exit(f"gitmem {arguments[0]} failed: {done.stderr}")
        return done.stdout

    def search(self, query: dict, limit: int, semantic: str) -> list[dict]:
        options = ("--json", "--repo", query["repo"], "--limit", limit)
        return json.loads(self.run("search", *options, "--", query["query"], semantic=semantic))


@contextmanager
def throwaway_home() -> Iterator[Home]:
    model.download(model.DEFAULT_MODEL)
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        try:
            yield home
        finally:
            home.run("worker", "stop")


def rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def import_set(home: Home, folder: Path) -> list[dict]:
    """Returns the same memories as rows for the baseline."""
    if folder.name != "coding":
        home.run("import", folder / "memories.jsonl")
        return rows(folder / "memories.jsonl")
    with tarfile.open(folder / "transcripts.tar.xz") as archive:
        archive.extractall(unpacked := home.folder / "transcripts", filter="data")
    for repo in sorted(unpacked.iterdir()):
        home.run("import", repo, "--repo", repo.name)
    return [transcript_row(path) for path in sorted(unpacked.glob("*/*.jsonl"))]


def transcript_row(path: Path) -> dict:
    events = list(Reader("claude-code", str(path)))
    texts = [event.text for event in events if event.kind == Kind.PROMPT]
    texts += [event.text for event in events if event.kind == Kind.ANSWER][-1:]
    return {"repo": path.parent.name, "source": events[0].session, "content": "\n".join(texts)}


def fts5(memories: list[dict]) -> Search:
    """Porter stems, any of the distinct words, BM25; a table for each repo."""
    database = sqlite3.connect(":memory:")
    for row in memories:
        table = f'"{row["repo"]}"'
        database.execute(
            f"CREATE VIRTUAL TABLE IF NOT EXISTS {table} USING fts5(name UNINDEXED, text, tokenize=porter)"
        )
        database.execute(f"INSERT INTO {table} VALUES (?, ?)", (row["source"], row["content"]))

    def search(query: dict) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in dict.fromkeys(re.findall(r"\w+", query["query"].lower())))
        sql = f'SELECT name FROM "{query["repo"]}" WHERE text MATCH ? ORDER BY rank LIMIT 11'
        return [name for (name,) in database.execute(sql, (words,))]

    return search


def names(hits: list[dict]) -> list[str]:
    return [hit["session" if hit["type"] == "session" else "source"] for hit in hits]


def through_command(home: Home, semantic: str) -> Search:
    return lambda query: names(home.search(query, 11, semantic))


def through_library(store: Store) -> Search:
    """Ablations change the ranking's constants, so they run in this process."""
    return lambda query: names(
        [hit.as_json() for hit in store.acting(repo=query["repo"]).search(query["query"], limit=11)]
    )


def recall(queries: list[dict], search: Search, depth: int) -> float:
    def share(query: dict) -> float:
        found = [name for name in search(query) if name != query.get("ignore")][:depth]
        return len({*found} & {*query["relevant"]}) / len({*query["relevant"]})

    return mean(map(share, queries))


def measure(folder: Path, ablations: bool) -> None:
    queries, depth = rows(folder / "queries.jsonl"), DEPTH[folder.name]
    with throwaway_home() as home:
        searches = [fts5(import_set(home, folder)), *(through_command(home, flag) for flag in MODES.values())]
        home.run("index")
        show(f"{folder.name}, recall@{depth} ({len(queries)} queries)", [recall(queries, s, depth) for s in searches])
        if ablations:
            with Store(env=home.env | {"GITMEM_SEMANTIC": "0"}) as plain, Store(env=home.env) as default:
                for name, change in ABLATIONS.items():
                    with patch(*change):
                        show(
                            f"  without {name}", [recall(queries, through_library(s), depth) for s in (plain, default)]
                        )


def show(label: str, figures: list[float]) -> None:
    print(f"{label:36}" + "".join(f"{figure:15.3f}" for figure in figures).rjust(45), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds coding/, bugs/ and locomo/")
    parser.add_argument("--sets", nargs="+", choices=DEPTH, default=list(DEPTH))
    parser.add_argument("--ablations", action="store_true", help="also leave out each signal in turn")
    options = parser.parse_args()
    print(" " * 36 + "".join(f"{name:>15}" for name in ("FTS5", *MODES)))
    for name in options.sets:
        measure(options.data.resolve() / name, options.ablations)
