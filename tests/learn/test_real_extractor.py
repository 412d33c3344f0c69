"""The presets, run by the real hosts against the scripted model."""

import json

import pytest

from tests.real_hosts.conftest import GITMEM, laptop  # noqa: F401

TURN = "<!-- turn t1 2026-01-05T10:00:00Z -->\n## Why?\n\nThe cause was DNS."


@pytest.mark.real_host
@pytest.mark.parametrize(("host", "preset"), [("claude-code", "claude"), ("codex", "codex")])
def test_a_preset_extracts_and_leaves_no_session_behind(laptop, host, preset):  # noqa: F811
    laptop.install(host)
    record = laptop.home / ".gitmem/store/memories/shop/session/past.md"
    laptop.gitmem("remember", "--repo", "shop", "The shop sells hats")
    record.parent.mkdir()
    record.write_text(f"---\nsession: s1\n---\n{TURN}")
    answer = json.dumps([{"content": "Checkout needs a fresh DNS cache", "type": "insight"}])

    (request,) = laptop.run(host, [answer], [GITMEM, "distill", "--all", "--yes", "--with", preset])

    assert "The cause was DNS." in request
    tools = {tool.get("name") or tool["type"] for tool in json.loads(request).get("tools", [])}
    assert tools <= {"apply_patch", "tool_search"} and "mcp__" not in request  # The sandbox lets no patch through.
    assert len(laptop.memories("--repo", "shop", "--type", "insight")) == 1
    assert laptop.memories("--type", "session") == []
    assert not [*laptop.home.glob(".claude/projects/*/*.jsonl"), *laptop.home.glob(".codex/sessions/**/*.jsonl")]
