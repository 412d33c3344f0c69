"""How much of what gitmem learns is worth keeping, and how often redaction touches ordinary text.

python benchmarks/learning.py [--data DIR] [--transcripts DIR] [--show]
"""

import argparse
import json
import time
from pathlib import Path

from gitmem.events import Kind
from gitmem.hosts.transcripts import Reader
from gitmem.learn import errors
from gitmem.learn.phrases import statements
from gitmem.redact import find


def rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def labelled_prompts(show: bool) -> None:
    """`keep` says whether a prompt holds anything worth keeping. The labels are a model's."""
    sample = rows(Path(__file__).with_name("learning_prompts.jsonl"))
    results = [(row, statements(row["prompt"])) for row in sample]
    taken = [row for row, found in results if found]
    right, wanted = sum(row["keep"] for row in taken), sum(row["keep"] for row in sample)
    print(f"{len(sample)} model-labelled prompts: precision {right}/{len(taken)}, recall {right}/{wanted}")
    for row, found in results if show else ():
        if found or row["keep"]:
            verdict = "missed" if not found else "right" if row["keep"] else "wrong"
            print(f"  {verdict}: {[statement.text for statement in found] or row['prompt']!r}")


def bug_reports(data: Path) -> None:
    """Real text that people paste: none of it is the user's preference, and little of it is secret."""
    texts = [row["content"] for row in rows(data / "bugs/memories.jsonl")]
    learned = sum(bool(statements(text)) for text in texts)
    start = time.process_time()
    redacted = sum(bool(find(text)) for text in texts)
    speed = sum(map(len, texts)) / 1e6 / (time.process_time() - start)
    print(f"{len(texts):,} bug reports: {learned} yield a statement, {redacted} are redacted, at {speed:.0f} MB/s")


def transcripts(folder: Path, show: bool) -> None:
    paths, said, fixes = sorted(folder.glob("*/*.jsonl")), 0, {}
    for path in paths:
        events = list(Reader("claude-code", str(path)))
        said += sum(len(statements(event.text)) for event in events if event.kind == Kind.PROMPT)
        calls = [event.tool for event in events if event.kind == Kind.TOOL]
        for fix in filter(None, (errors.find_fix(call, calls[:at]) for at, call in enumerate(calls))):
            fixes.setdefault((path.parent.name, errors.signature(fix.failure)), fix)
    print(f"{len(paths)} transcripts: {said} statements, and fixes for {len(fixes)} distinct errors")
    for fix in fixes.values() if show else ():
        print(f"  {fix.failure.command} | {errors.error_of(fix.failure)} | {fix[1:]}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder that holds bugs/memories.jsonl")
    parser.add_argument("--transcripts", type=Path, help="Claude Code transcripts, a folder for each repo")
    parser.add_argument("--show", action="store_true", help="print what was learned")
    options = parser.parse_args()
    labelled_prompts(options.show)
    if options.data:
        bug_reports(options.data)
    if options.transcripts:
        transcripts(options.transcripts, options.show)
