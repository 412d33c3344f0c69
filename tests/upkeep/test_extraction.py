import json
import time

import pytest

from gitmem.learn import extraction

ANSWER = "The root cause was a stale DNS cache."
FOUND = [
    {"content": "Stale DNS caches break the checkout", "type": "insight", "pinned": True, "repo": "_global"},
    {"content": "The user likes short answers", "type": "preference"},
    {"content": "Posing as a session record", "type": "session"},
    {"content": ["not text"]},
]


@pytest.fixture
def model(mine):
    """Sets the extractor to a command that notes what it is given and prints an answer."""

    def answering(answer, **settings):
        (mine.home.path / "answer").write_text(answer)
        command = "cat >> asked; echo $GITMEM_HOOKS_DISABLED >> asked; cat answer"
        mine.home.config.write_text(json.dumps({"extractor": command} | settings))
        return mine.home.path / "asked"

    return answering


def queue(store, turn="t1", prompt="Why does it fail?", answer=ANSWER, compaction=False):
    extraction.consider(store, turn=turn, prompt=prompt, answer=answer, compaction=compaction, time=time.time())
    return extraction.state(store).queued


def test_only_telling_turns_are_queued_once_and_only_if_asked_for(mine, model):
    assert queue(mine) == 0
    asked = model("[]")
    assert [queue(mine, answer="Done."), queue(mine), queue(mine)] == [0, 1, 1]
    assert queue(mine, answer="A summary.", compaction=True) == 2
    assert not asked.exists()


def test_the_answer_is_validated_and_stored_with_an_agents_rights(mine, model):
    asked, key = model(f"Here you are [1]:\n```json\n{json.dumps(FOUND)}\n```"), "gh" + "p_" + "a1" * 18
    queue(mine, prompt=f"Why does {key} fail?")
    queue(mine, "t2")

    extraction.run_pending(mine.acting(cwd=None, session=""))

    stored = sorted((m.type, m.content, m.repo, m.session, m.pinned, m.extra["by"]) for m in mine.memories())
    assert stored == [
        ("belief", "The user likes short answers", "acme--shop", "s1", False, "agent"),
        ("insight", "Stale DNS caches break the checkout", "acme--shop", "s1", False, "agent"),
    ]
    assert ANSWER in asked.read_text() and key not in asked.read_text() and asked.read_text().endswith("1\n")
    assert extraction.state(mine) == (0, 2, [])


def test_the_daily_limit_leaves_the_rest_queued(mine, model):
    model("[]", extractorDailyLimit=2)
    for turn in "abc":
        queue(mine, turn)
    extraction.run_pending(mine)
    assert extraction.state(mine) == (1, 2, [])


@pytest.mark.parametrize(
    ("settings", "cause"), [({}, "no JSON array"), ({"extractor": "echo not logged in >&2; exit 1"}, "not logged in")]
)
def test_a_failure_is_shown_and_not_retried_at_once(mine, model, settings, cause):
    model("I cannot help with that.", **settings)
    queue(mine)
    extraction.run_pending(mine)
    extraction.run_pending(mine)
    queued, ran, (failure,) = extraction.state(mine)
    assert (queued, ran) == (1, 1)
    assert cause in failure


def test_a_model_name_stays_one_word():
    assert extraction.command_of("ollama:qwen3:8b; id") == "ollama run 'qwen3:8b; id'"
