"""Mutated real inputs for each parser we wrote. A fixed seeded round by default; `make fuzz` runs for minutes."""

import contextlib
import json
import os
import random
import time
from pathlib import Path

import pytest

from gitmem import hosts
from gitmem.capture import intake
from gitmem.capture.scrubbing import scrubbed
from gitmem.errors import GitmemError, Unreadable
from gitmem.events import Reply
from gitmem.home import Home
from gitmem.hosts.transcripts import Reader
from gitmem.install import jsonc
from gitmem.memory import markdown
from gitmem.redact import find, redact
from gitmem.sync.driver import merge_memory
from tests.kit import ANTHROPIC_KEY

SECONDS = float(os.environ.get("FUZZ_SECONDS", "0"))
FIXTURES = Path(__file__).parents[1] / "fixtures"
KEY = "memories/r/fact/a.md"
MEMORY = b"""---
title: Use pnpm
tags: [a, b]
# why
importance: 0.7
created: 2027-01-02T14:30:00Z
files:
  - package.json
anchors: {package.json: [pnpm]}
---
First line.

<!-- turn abc 2027-01-02T14:30:00Z -->
## Second

Third line.
"""
TOKENS = [
    *"""--- : - [ ] { } , " ' # & * ! | > ? % @ \\ // /* */ = <private> </private> password token Bearer ://""".split(),
    *(
        "\n",
        "\n",
        "\r",
        "\t",
        " ",
        "\0",
        "\ufeff",
        "\u2028",
        "\x85",
        "部",
        "null",
        "-1",
        "1e999",
        "<<<<<<< a\n",
        ">>>>>>> b\n",
    ),
    *(
        "-----BEGIN PRIVATE KEY-----",
        "[redacted]",
        "disputed: x\n",
        "tags: ",
        "expires: 0001-01-01\n",
        "remember that ",
    ),
]
VALUES = [None, True, -1, 1e308, 10**30, "", "\ud83d", "\0", "/", [], {}, [None], {"": []}, [{"text": 1}], "x" * 5000]


@pytest.fixture
def rounds():
    seed = int(os.environ.get("STRESS_SEED") or (time.time() if SECONDS else 1))
    print(f"STRESS_SEED={seed}")

    def each(least):
        chance, end, done = random.Random(seed), time.monotonic() + SECONDS, 0
        while (done := done + 1) <= least or time.monotonic() < end:
            yield chance
        print(f"{done - 1} inputs")

    return each


def mutated(chance, data):
    for _ in range(chance.randint(1, 4)):
        start = chance.randrange(len(data) + 1)
        piece = chance.choice(
            [chance.choice(TOKENS).encode()] * 4 + [b"", chance.randbytes(1), data[start // 2 : start]]
        )
        data = data[:start] + piece + data[start + chance.choice((0, 0, 1, 8)) :]
    return data


def reshaped(chance, value):
    """The same JSON with some values of another kind."""
    if chance.random() < 0.06:
        return chance.choice(VALUES)
    if isinstance(value, dict):
        return {key: reshaped(chance, item) for key, item in value.items() if chance.random() > 0.03}
    return [reshaped(chance, item) for item in value] if isinstance(value, list) else value


def test_a_memory_file_reads_or_is_refused_and_an_edit_keeps_its_text(rounds):
    for chance in rounds(1500):
        data = mutated(chance, MEMORY)
        with contextlib.suppress(Unreadable):
            memory = markdown.parse(data, KEY)
            json.dumps([memory.as_json(), memory.card()])
            changed = markdown.parse(markdown.amend(data, {"tags": ["x"], "importance": None}), KEY)
            assert (changed.content, changed.tags, changed.files) == (memory.content, ("x",), memory.files), data


def test_a_payload_becomes_an_event_that_can_be_spooled_or_none(rounds, tmp_path):
    samples = [(path, json.loads(path.read_bytes())) for path in sorted(FIXTURES.glob("payloads/*/*.json"))]
    for chance in rounds(1500):
        path, payload = chance.choice(samples)
        host = path.parent.name.removesuffix("-pascal") if chance.random() < 0.7 else chance.choice(hosts.NAMES)
        name = path.stem if host == "opencode" else path.name.partition(".")[0]
        if event := intake.parse({"HOME": "/nowhere"}, [host, name], json.dumps(reshaped(chance, payload)).encode()):
            assert len(json.dumps(scrubbed(Home(tmp_path), event))) < 500_000
            assert isinstance(hosts.render(event, Reply("context", "refusal", "notice")), str)


def test_a_damaged_transcript_is_read_to_its_end(rounds, tmp_path):
    samples = [
        (path.parent.name.removesuffix("-2"), path.read_bytes())
        for path in sorted(FIXTURES.glob("transcripts/*/*.json*"))
    ]
    for chance in rounds(100):
        host, data = chance.choice(samples)
        rows = [data] if host == "opencode" else data.splitlines()
        rows = [json.dumps(reshaped(chance, json.loads(row))).encode() for row in rows if row.strip()]
        (path := tmp_path / "t.jsonl").write_bytes(
            b"\n".join(mutated(chance, r) if chance.random() < 0.1 else r for r in rows)
        )
        reader = Reader(host, path)
        # OpenCode's export is one JSON value, so damage there refuses the whole file.
        with contextlib.suppress(*([GitmemError] if host == "opencode" else [])):
            assert all(scrubbed(Home(tmp_path), event).host == host for event in reader) and reader.offset >= 0


def test_splicing_a_config_changes_only_our_key(rounds):
    config = b'{\n  // mine\n  "hooks": {"Stop": [{"command": "a // b"},]}, /* x */\n  "n": [1, 2.5e3, null]\n}\n'
    for chance in rounds(3000):
        try:
            before = jsonc.load(text := mutated(chance, config).decode())
        except ValueError:
            continue
        if isinstance(before, dict):
            added = jsonc.put(text, ["ours", "list", 0], "x")
            assert jsonc.load(added) == before | {"ours": {"list": ["x"]}}, text
            assert jsonc.load(jsonc.remove(added, ["ours"])) == before, text


def test_a_merge_keeps_what_each_side_added(rounds):
    for chance in rounds(60):
        ours, theirs = (mutated(chance, MEMORY) + word for word in (b"\nOURS\n", b"\nTHEIRS\n"))
        merged = merge_memory(MEMORY, ours, theirs)
        assert b"OURS" in merged and (b"THEIRS" in merged or b"\0" in ours + theirs), (ours, theirs)


def test_redaction_hides_a_key_in_any_company_and_settles(rounds):
    prose = b'Remember that we use pnpm. DB_PASSWORD=hunter2x9 https://me:pw123@host/x "token": "abc123def456"'
    for chance in rounds(1500):
        before, after = (mutated(chance, prose).decode(errors="replace") for _ in range(2))
        hidden = redact(text := f"{before} {ANTHROPIC_KEY} {after}")
        assert ANTHROPIC_KEY[13:] not in hidden and find(hidden) is None, text
