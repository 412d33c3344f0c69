"""The presets, run by the real hosts against the scripted model."""

import json
import sys

import pytest

from tests.real_hosts.conftest import laptop  # noqa: F401

EXTRACT = """
import time
from gitmem.store import Store
from gitmem.upkeep import extraction
with Store() as store:
    extraction.consider(store, turn="t", prompt="Why?", answer="The cause was DNS.", compaction=False, time=time.time())
    extraction.run_pending(store)
    assert extraction.state(store) == (0, 1, []), extraction.state(store)
    assert [memory.content for memory in store.memories()] == ["Checkout needs a fresh DNS cache"]
"""


@pytest.mark.real_host
@pytest.mark.parametrize(("host", "preset"), [("claude-code", "claude"), ("codex", "codex")])
def test_a_preset_extracts_and_leaves_no_session_behind(laptop, host, preset):  # noqa: F811
    laptop.install(host)
    laptop.env["GITMEM_EXTRACTOR"] = preset
    answer = json.dumps([{"content": "Checkout needs a fresh DNS cache", "type": "insight"}])

    (request,) = laptop.run(host, [answer], [sys.executable, "-c", EXTRACT])

    assert "The cause was DNS." in request
    assert laptop.memories("--type", "session") == []
    assert not [*laptop.home.glob(".claude/projects/*/*.jsonl"), *laptop.home.glob(".codex/sessions/**/*.jsonl")]
