import pytest

from gitmem.memory import record


@pytest.fixture(params=["keywords", "model"])
def empty(request, notes):
    notes.model = request.getfixturevalue("model") if request.param == "model" else None
    return notes


@pytest.fixture
def store(empty, rules):
    return rules


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("add the lodash package with npm", "pnpm"),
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
    assert rules.find("add the lodash package with npm", strict=True) == ["pnpm"]


def test_a_request_after_a_long_paste_still_counts(rules):
    paste = "\n".join(f"line{number} of a log" for number in range(5000))
    assert rules.find(f"{paste}\nwhich port does staging use?")[0] == "port"


def write_turns(notes, *turns):
    content = ""
    for number, (title, text) in enumerate(turns):
        content = record.with_turn(content, record.Turn(f"t{number}", "2026-03-01T10:00:00Z", title, text))
    notes.write("record", content, "session", title=f'"{turns[0][0]}"')


def test_a_store_of_one_does_not_answer_everything(empty):
    empty.write("npm", "Use npm for installs")
    assert empty.find("which cluster does deploy use", strict=True) == []


def test_one_common_word_is_no_evidence(notes):
    notes.write("redis", "The test environment shares one Redis with the demo")
    assert notes.find("always add a regression test when you fix a bug", strict=True) == []


def test_a_near_empty_turn_is_not_found_by_meaning(empty):
    write_turns(empty, ("[purged]", ""))
    assert empty.find("cluster") == empty.find("cluster", strict=True) == []


@pytest.mark.parametrize("others", [0, 47])
@pytest.mark.parametrize("turns", [0, 30])
@pytest.mark.parametrize(
    ("memory", "question"),
    [
        ("Staging listens on port 8080", "which port does staging use?"),
        ("The mascot is a heron named Quillon", "what do we know about Quillon?"),
        ("MAX_RETRY_DELAY must stay under a minute", "can I raise maxRetryDelay?"),
        ("部署前必须先运行数据库迁移", "怎么部署"),
    ],
)
def test_a_direct_question_gets_its_answer(empty, others, turns, memory, question):
    empty.write("answer", memory)
    empty.write_all(
        **{f"n{n}": f"Shelf {n} of the warehouse holds blue crates and spare wheels" for n in range(others)}
    )
    if turns:
        write_turns(empty, *[(f"Task {n}", "Changed the parser and tried it on staging. " * 5) for n in range(turns)])
    assert "answer" in empty.find(question, strict=True)


def test_placeholders_and_a_request_to_remember_match_nothing(empty):
    empty.write_all(
        key="[private]", token="The deploy token is [redacted]", zone="Remember that widgets live in zone nine"
    )
    for prompt in ("use [redacted]", "[private]", "Remember that the port is 80"):
        assert empty.find(prompt, strict=True) == []


def test_a_memory_of_a_word_or_two_must_be_closer_in_meaning(notes, model):
    notes.model = model
    notes.write_all(filler="two words", car="my automobile")
    assert (notes.find("boot"), notes.find("car")) == ([], ["car"])
