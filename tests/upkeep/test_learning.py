import json
import time

import pytest

from gitmem.events import Action, Tool
from gitmem.learn import lessons, statements
from gitmem.learn.errors import signature
from gitmem.review import queue

DAY = 86400
NO_YAML = Tool("Bash", Action.SHELL, "pytest", output="ModuleNotFoundError: No module named 'yaml'", failed=True)


def say(store, prompt, turn, ago=0):
    return statements.learn(store, prompt, turn=turn, time=time.time() - ago)


def held(store):
    return sorted((memory.type, memory.content) for memory in store.memories())


def test_a_request_is_knowledge_and_a_hint_is_a_belief_until_repeated(mine):
    say(mine, "Remember that prices are in cents. No, use vitest, not jest", "t1")
    assert held(mine) == [("belief", "Use vitest, not jest"), ("fact", "Prices are in cents.")]

    (again,) = say(mine.acting(session="s2"), "use vitest instead of jest", "t1")

    assert (again.type, again.content, again.importance) == ("preference", "Use vitest, not jest", 0.6)
    assert len(held(mine)) == 2


def test_replaying_turns_changes_nothing(mine):
    def play():
        return [memory.id for turn in ("t1", "t2") for memory in say(mine, "we use Bazel", turn)]

    first, revisions = play(), [memory.revision for memory in mine.memories()]
    assert play() == first
    assert [memory.revision for memory in mine.memories()] == revisions


@pytest.mark.parametrize("first", ["use npm", "Always use npm", "Remember that we use npm for installs"])
def test_a_change_of_mind_supersedes(mine, first):
    (old,) = say(mine, first, "t1")
    (new,) = say(mine, "use pnpm, not npm", "t2")
    say(mine, first, "t1")

    assert [memory.id for memory in mine.memories()] == [new.id]
    assert new.supersedes == (old.id,)
    assert [memory.id for memory in mine.forgotten()] == [old.id]


def test_the_user_may_change_their_mind_back(mine):
    for turn, tool in enumerate(["npm", "yarn", "bun", "npm"]):
        say(mine, f"Always use {tool}", f"t{turn}", ago=100 - turn)
    assert held(mine) == [("preference", "Always use npm")]


def test_an_old_transcript_overturns_nothing_newer(mine):
    say(mine, "Always use pnpm", "t1")
    assert say(mine.acting(session="old"), "Always use npm", "t1", ago=DAY) == []
    assert held(mine) == [("preference", "Always use pnpm")]


def test_when_unsure_both_stay_for_review(mine):
    (old,) = say(mine, "We decided to use Postgres for the job queue", "t1")
    (new,) = say(mine, "We decided to use SQS for the job queue", "t2")
    assert [(item.kind, item.memory.id, item.other.id) for item in queue.queue(mine)] == [("conflict", new.id, old.id)]


def test_pinned_and_guarded_memories_are_only_doubted(mine):
    pinned, guarded = mine.remember("Always use npm", pin=True), mine.remember("I prefer tabs")
    mine.home.config.write_text(json.dumps({"hooks": {"preForget": [{"command": "exit 1"}]}}))
    learned = say(mine, "Always use pnpm. I prefer spaces", "t1")
    assert [memory.extra["conflicts"] for memory in learned] == [[pinned.id], [guarded.id]]
    assert len(held(mine)) == 4


def test_what_was_forgotten_stays_gone_until_it_is_said_anew(mine):
    (memory,) = say(mine, "Never push to main", "t1", ago=DAY)
    mine.forget(memory.id)

    assert say(mine, "Never push to main", "t1") == []
    assert say(mine.acting(session="imported"), "Never push to main", "t9", ago=DAY / 2) == []
    assert say(mine, "Never push to main", "t2") == []
    assert len(say(mine.acting(session="s2"), "Never push to main", "t1")) == 1


def test_only_what_is_true_of_the_user_everywhere_is_global(mine):
    assert [m.repo for m in say(mine, "My editor is Helix. I prefer tabs.", "t1")] == ["_global", "acme--shop"]


def test_nothing_is_learned_with_the_setting_off(mine):
    off = mine.acting(env={**mine.caller.env, "GITMEM_LEARNING": "0"})
    assert say(off, "Never push to main", "t1") == play(off, NO_YAML, ran("pip install pyyaml"), ran("pytest")) == []


def ran(command):
    return Tool("Bash", Action.SHELL, command, output="ok")


def play(store, *calls, later=0):
    found = (lessons.observe(store, c, calls[:at], turn="t", time=time.time() + later) for at, c in enumerate(calls))
    return [lesson for lesson in found if lesson]


def test_a_failure_that_is_fixed_becomes_one_lesson(mine):
    (lesson,) = play(mine, *[NO_YAML] * 30, ran("ls"), ran("pip install pyyaml"), ran("pytest"))

    assert lesson.content == (
        "`pytest` failed with `ModuleNotFoundError: No module named 'yaml'`.\n\n"
        "What fixed it:\n- Run `pip install pyyaml`"
    )
    assert [card.id for card in mine.cards_with("signature", signature(NO_YAML))] == [lesson.id]


def test_an_error_is_stored_once_a_day_and_only_with_a_new_fix(mine):
    def fix(session, command, later):
        return len(play(mine.acting(session=session), NO_YAML, ran(command), ran("pytest"), later=later))

    assert fix("s1", "pip install pyyaml", 0) == 1
    assert fix("s2", "uv sync", 60) == 0
    assert fix("s3", "pip install pyyaml", 2 * DAY) == 0
    assert fix("s4", "uv sync", 2 * DAY) == 1


def test_an_unfixed_failure_is_a_lesson_once_it_recurs_and_gives_way_to_a_fix(mine):
    assert play(mine, NO_YAML, NO_YAML) == []
    warning, lesson = play(mine.acting(session="s2"), NO_YAML, NO_YAML, ran("uv sync"), ran("pytest"))
    assert "no fix is known" in warning.content
    assert [memory.id for memory in mine.memories()] == [lesson.id]


@pytest.mark.parametrize(
    "output",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: 'data/in.csv'",
        "Error: ENOENT: no such file or directory, open '/app/package.json'",
        "Error: Cannot find module '/app/build/main.js'",
        "ERROR: file src/app.cfg does not exist",
    ],
)
def test_a_wrong_path_that_recurs_is_no_lesson(mine, output):
    failure = NO_YAML._replace(output=output)
    assert play(mine, failure) == play(mine.acting(session="s2"), failure) == []


def test_a_forgotten_lesson_stays_gone(mine):
    calls = NO_YAML, ran("uv sync"), ran("pytest")
    mine.forget(play(mine, *calls)[0].id)
    assert play(mine, *calls, later=9 * DAY) == play(mine.acting(session="s2"), *calls) == []
