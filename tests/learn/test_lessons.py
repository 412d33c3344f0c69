import time

import pytest

from gitmem.events import Action, Tool
from gitmem.learn import lessons
from gitmem.learn.errors import signature
from gitmem.state.failures import UnfixedFailures

DAY = 86400


def failed(command, output):
    return Tool("Bash", Action.SHELL, command, output=output, failed=True)


def ran(command):
    return Tool("Bash", Action.SHELL, command, output="ok")


NO_YAML = failed("pytest", "ModuleNotFoundError: No module named 'yaml'")


def play(store, *calls, later=0):
    found = (lessons.observe(store, c, calls[:at], turn="t", time=time.time() + later) for at, c in enumerate(calls))
    return [lesson for lesson in found if lesson]


def advice(store, failure):
    return [card.title for card in lessons.for_failure(store, failure)]


def test_a_failure_that_is_fixed_becomes_one_lesson_titled_by_its_fix(store):
    (lesson,) = play(store, *[NO_YAML] * 30, ran("ls"), ran("pip install pyyaml"), ran("pytest"))
    assert lesson.content == (
        "Run `pip install pyyaml`.\n\n"
        "This fixed it when `pytest` failed with `ModuleNotFoundError: No module named 'yaml'`."
    )
    assert advice(store, NO_YAML) == ["Run `pip install pyyaml`."]


def test_lessons_with_the_same_fix_are_one(store):
    failures = [failed("python a.py", "SyntaxError: invalid syntax"), failed("python b.py", "No module named pathlib")]
    for number, failure in enumerate(failures * 2):
        play(store.acting(session=f"s{number}"), failure, ran(failure.command.replace("python", "python3")))

    assert len(store.cards()) == 1
    assert [advice(store, failure) for failure in failures] == [["Use `python3` instead of `python`."]] * 2
    assert advice(store, failed("python3 a.py", "SyntaxError: invalid syntax")) == []


@pytest.mark.parametrize("error", [NO_YAML.output, "OSError: connection refused"])
def test_a_repair_in_two_steps_keeps_both(store, error):
    second = failed("pytest", error)
    play(store, NO_YAML, ran("uv sync"), second, ran("make db"), ran("pytest"))
    assert advice(store, NO_YAML) == advice(store, second) == ["Run `uv sync`, then run `make db`."]


def test_a_lesson_keeps_no_credential(store):
    pull = failed("docker pull acme/shop", "Error: access denied")
    (lesson,) = play(store, pull, ran("docker login -u dev -p swordfish"), ran(pull.command))
    assert "docker login" in lesson.title and "swordfish" not in lesson.path.read_text() + lesson.id


def test_a_lesson_of_the_first_release_is_still_found(gitmem, store):
    assert signature(NO_YAML) == "3a30f49e58865e8c"
    gitmem.write("acme--shop/lesson/old.md", "---\nsignature: 3a30f49e58865e8c\n---\nWhat fixed it")
    assert advice(store, NO_YAML) == ["What fixed it"]


def test_an_unfixed_failure_is_a_lesson_once_it_recurs_and_gives_way_to_a_fix(store):
    assert play(store, NO_YAML, NO_YAML) == []
    warning, lesson = play(store.acting(session="s2"), NO_YAML, NO_YAML, ran("uv sync"), ran("pytest"))
    assert "no fix is known" in warning.content and warning.extra["unfixed"]
    assert [memory.id for memory in store.memories()] == [lesson.id]


def test_a_fix_leaves_a_warning_that_the_user_has_enforced(store):
    play(store, NO_YAML)
    (warning,) = play(store.acting(session="s2"), NO_YAML)
    store.update(warning, enforce=True, commands=["pytest"])
    (lesson,) = play(store.acting(session="s3"), NO_YAML, ran("uv sync"), ran("pytest"))
    assert {card.id for card in store.cards()} == {warning.id, lesson.id}


def test_an_open_failure_of_the_first_release_carries_over(store):
    UnfixedFailures(store.database).carry_over({f"unfixed:acme--shop:{signature(NO_YAML)}": time.time()})
    assert len(play(store.acting(session="s2"), NO_YAML)) == 1


@pytest.mark.parametrize(
    "output",
    [
        "FileNotFoundError: [Errno 2] No such file or directory: 'data/in.csv'",
        "Error: ENOENT: no such file or directory, open '/app/package.json'",
        "Error: Cannot find module '/app/build/main.js'",
        "ERROR: file src/app.cfg does not exist",
    ],
)
def test_a_wrong_path_that_recurs_is_no_lesson(store, output):
    failure = NO_YAML._replace(output=output)
    assert play(store, failure) == play(store.acting(session="s2"), failure) == []


def test_a_forgotten_lesson_stays_gone(store):
    calls = NO_YAML, ran("uv sync"), ran("pytest")
    store.forget(play(store, *calls)[0].id)
    assert play(store, *calls, later=9 * DAY) == play(store.acting(session="s2"), *calls) == []
