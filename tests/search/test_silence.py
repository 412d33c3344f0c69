import pytest

from gitmem.memory import record


@pytest.fixture(params=["keywords", "model"])
def store(request, rules):
    rules.model = request.getfixturevalue("model") if request.param == "model" else None
    return rules


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("install lodash as a dependency", "pnpm"),
        ("which port does staging use?", "port"),
        ("run the tests", "vitest"),
    ],
)
def test_a_prompt_that_needs_a_memory_gets_that_one(store, prompt, expected):
    assert store.find(prompt, strict=True) == [expected]


@pytest.mark.parametrize("prompt", ["ok", "continue", "rename this variable", "add it", "who painted the Mona Lisa?"])
def test_other_prompts_get_nothing(store, prompt):
    assert store.find(prompt, strict=True) == []


def test_a_language_that_the_model_cannot_read_goes_by_keywords(store):
    store.write_all(deploy="部署前必须先运行数据库迁移", price="价格以分为单位存储")
    assert store.find("重命名这个变量", strict=True) == store.find("今天天气怎么样") == []
    assert store.find("怎么部署", strict=True) == ["deploy"]


def test_a_chore_picks_out_nothing_among_many_mentions(rules):
    for number in range(150):
        rules.write(f"n{number}", f"Run {number} of the tests failed on host{number} " + "with a long report " * 20)
    assert rules.find("run the tests", strict=True) == []
    assert rules.find("why did run 77 fail on host77?", strict=True)[0] == "n77"


def test_many_session_turns_do_not_drown_a_rule(rules):
    content = ""
    for number in range(100):
        turn = record.Turn(f"t{number}", "2026-03-01T10:00:00Z", f"Task {number}", "Changed the parser again. " * 60)
        content = record.with_turn(content, turn)
    rules.write("record", content, "session")
    assert rules.find("install lodash as a dependency", strict=True) == ["pnpm"]


def test_a_request_after_a_long_paste_still_counts(rules):
    paste = "\n".join(f"line{number} of a log" for number in range(5000))
    assert rules.find(f"{paste}\nwhich port does staging use?")[0] == "port"
