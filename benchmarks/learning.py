"""What gitmem learns with no model: statements from real prompts, and lessons from real transcripts.

python benchmarks/learning.py [--turns FILE.jsonl.xz] [--transcripts DIR]
"""

import argparse
import json
import lzma
import os
import tempfile
from pathlib import Path

from gitmem import Store
from gitmem.events import Kind
from gitmem.hosts.transcripts import Reader
from gitmem.learn import errors, lessons
from gitmem.learn.phrases import statements


def prompts(path: Path) -> None:
    with lzma.open(path, "rt", encoding="utf-8") as file:
        turns = [turn for turn in map(json.loads, file) if turn["kind"] != "host"]
    said = [statement for turn in turns for statement in statements(turn["prompt"])]
    print(f"{len(turns):,} prompts: {len(said)} statements")
    for statement in said:
        print(f"  {statement.type}: {statement.text}")


def transcripts(folder: Path) -> None:
    """Each repo's sessions are replayed in turn, so that a failure meets only the lessons of earlier ones."""
    paths, failures, helped = sorted(folder.glob("*/*.jsonl")), 0, 0
    with tempfile.TemporaryDirectory() as home, Store(home, env={**os.environ, "GITMEM_SEMANTIC": "0"}) as store:
        for path in paths:
            session = store._memories.acting(repo=path.parent.name, session=path.stem)
            events = [event for event in Reader("claude-code", path) if event.kind == Kind.TOOL]
            calls = [event.tool for event in events]
            for at, call in enumerate(calls):
                if errors.is_notable(call):
                    failures += 1
                    helped += any("unfixed" not in card.marks for card in lessons.for_failure(session, call))
                lessons.observe(session, call, calls[:at], turn="", time=events[at].time)
        kept = sorted(store.memories(everywhere=True), key=lambda lesson: (lesson.repo, lesson.content))
    fixed = [lesson for lesson in kept if "unfixed" not in lesson.extra]
    print(f"{len(paths)} transcripts: {len(fixed)} lessons with a fix, {len(kept) - len(fixed)} without")
    print(f"{helped} of {failures} failed commands were handed an earlier fix")
    for lesson in kept:
        print(f"  {lesson.repo}: {lesson.content.splitlines()[0]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=Path, help="JSON Lines with `kind` and `prompt`, packed with xz")
    parser.add_argument("--transcripts", type=Path, help="Claude Code transcripts, a folder for each repo")
    options = parser.parse_args()
    if options.turns:
        prompts(options.turns)
    if options.transcripts:
        transcripts(options.transcripts)
