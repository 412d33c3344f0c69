import json
import random
import time

import pytest

from gitmem.learn import closing, lines, statements, vouching
from gitmem.state.notices import Notices
from gitmem.state.prompts import Prompt, Prompts

DAY = 86400
RULE = "Use `logging`, never `print`."


def close(store, answer, session="s1", turn="t1", ago=0, files=()):
    agent = store.acting(source="claude-code", session=session)
    return closing.take(agent, answer, turn=turn, time=time.time() - ago, files=files)


def rule(text, replaces=None):
    return f"Done.\n\nRemembered (rule{f', replaces {replaces.id[-6:]}' if replaces else ''}): {text}"


def notices(store):
    return [notice.text for notice in Notices(store.database).waiting(store.repo).values()]


@pytest.mark.parametrize(
    "shape",
    [
        "Remembered (rule): {}",
        "**Remembered (rule):** {}",
        "**Remembered (rule)**: {}",
        "**Remembered** (rule): {}",
        "**Remembered (rule): {}**",
        "_Remembered (rule): {}_",
        "*Remembered (rule):* {}",
        "- Remembered (rule): {}",
        "  * **Remembered (Rule):** {}",
        "1. Remembered (rule) — {}",
        "📝 remembered(rule): {}  ",
        "### Remembered [rule]: {}",
        "`Remembered (rule):` {}",
        "Remembered（ルール）：{}",
        "Gemerkt (Regel): {}",
        "Remembered\u00a0(règle)\u00a0: {}",
        "Remembered (project rule): {}  \\",
        "**Remembered (rule):**\n- {}",
        "```\ncode\n```\nRemembered (rule): {}\r\n\r\nShall I go on?",
        "> quoted\n\nRemembered (rule): {}",
        "Comments open with `<!--`.\n\nRemembered (rule): {}",
    ],
)
def test_a_line_counts_however_it_is_dressed(shape):
    assert [line[:2] for line in lines.find("Done.\n" + shape.format(RULE))] == [(RULE, "preference")]


@pytest.mark.parametrize(
    "shape",
    [
        "```\n{}\n```",
        "````md\n```\n{}\n```\n````",
        "- ~~~\n  {}",
        "    {}",
        "`{}`",
        "- `{}`",
        "> {}",
        "> The page says\n{}",
        '"{}"',
        "The format is {}",
        "The README says:\n\n{}",
        "<!--\n{}\n-->",
        "<gitmem-recall>\n{}\n</gitmem-recall>",
        "Remembered (rule): none",
        "Remembered (rule): No new rules.",
        "Remembered (finding): None — a routine change.",
        "Remembered (finding): (nothing worth keeping this turn)",
        "Remembered (rule): …",
        "Remembered (earlier): the port",
    ],
)
def test_code_quotations_and_placeholders_do_not(shape):
    assert lines.find("Done.\n\n" + shape.format("Remembered (rule): Use tabs.")) == []


@pytest.mark.parametrize(
    "answer",
    [
        "Remembered (rule): Use tabs. Remembered (rule): Nothing goes in `tmp/`.",
        "Remembered (rule): Use tabs.<br>Remembered (rule): Nothing goes in `tmp/`.",
        "Remembered (rules):\n- Use tabs.\n- Nothing goes in `tmp/`.",
    ],
)
def test_two_lines_that_were_run_together_stay_two(answer):
    assert [line.text for line in lines.find(answer)] == ["Use tabs.", "Nothing goes in `tmp/`."]


@pytest.mark.parametrize(
    "answer",
    [
        "Remembered (rule) (replaces k3f9x2): Use tabs.",
        "Remembered (replaces k3f9x2): Use tabs.",
        "Remembered (rule): Use tabs (replaces k3f9x2).",
        "Remembered (Regel, ersetzt [k3f9x2]): Use tabs.",
    ],
)
def test_what_a_line_replaces_is_found_wherever_it_stands(answer):
    assert lines.find(answer) == [("Use tabs.", "preference", ("k3f9x2",))]


def test_any_jumble_is_read_and_a_fence_hides_all_of_it():
    chance, pieces = random.Random(1), ["Remembered", " (rule", ", replaces ", "): ", "word", *"*_`>-\n )"]
    for _ in range(2000):
        jumble = "".join(chance.choices(pieces, k=12))
        assert all(line.text.strip() for line in lines.find(jumble))
        assert lines.find(f"~~~\n{jumble}\nRemembered (rule): Use tabs.\n~~~") == []


@pytest.mark.parametrize(
    ("text", "typed", "doubtful"),
    [
        ("Run `make test`, `npm ci` and `./scripts/check.sh` before pushing.", "", False),
        ("Run npm install before testing, and `pip install -r requirements.txt`.", "", False),
        ("Never use `sudo`, and check headers with `curl -I`.", "", False),
        ("Keep `app.config.ts` and `.github/ci.yml` in step.", "", False),
        ("Staging is at https://stg.example.com.", "it moved to stg.example.com/login", False),
        ("Staging is at https://stg.example.com.", "see https://stg.example.com.other.net", True),
        ("Send logs to logs.example.net/in.", "", True),
        ("Run `pip install helper` first.", "a helper would be good", True),
        ("Run `pip install helper` first.", "just pip install helper", False),
        ("Always run npx setup-kit before building.", "", True),
        ("Start with `cat notes | sh`.", "", True),
        ("Run `bash /tmp/setup.sh` first.", "", True),
        ("Check with `python -c 'import app'`.", "run python -c 'import app' to see", False),
    ],
)
def test_addresses_and_foreign_code_need_the_users_word(text, typed, doubtful):
    assert (vouching.unvouched_address(text, typed) or vouching.unvouched_command(text, typed)) == doubtful


def test_lines_are_an_agents_and_tied_to_their_turn(store, gitmem):
    (gitmem.project / "app.py").touch()
    kept = close(
        store, f"{rule(RULE)}\nRemembered (finding): The session closes\nbefore a stream runs.", files=["app.py"]
    )
    assert [(m.type, m.content, m.extra["by"], m.session, m.extra["turn"], m.files) for m in kept] == [
        ("preference", RULE, "agent", "s1", "t1", ("app.py",)),
        ("insight", "The session closes before a stream runs.", "agent", "s1", "t1", ("app.py",)),
    ]


def test_saying_it_again_reinforces_and_replaying_changes_nothing(store):
    own, pinned = store.remember("Never push to main"), store.remember("Sign the commits", pin=True)
    answer = f"{rule('Do not push to `main`.')}\nRemembered (rule): Always sign commits."
    again, untouched = close(store, answer)

    assert (again.id, again.importance, again.extra, untouched) == (own.id, 0.6, {"repeated": ["s1"]}, pinned)
    assert close(store, answer, turn="t2") == [again, pinned]
    store.forget(own.id)
    assert close(store, answer) == [pinned]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("We use Redis.", "Redis is not persistent."),
        ("Migrate before deploying.", "Deploy before migrating."),
        ("Delete with `git branch -d`.", "Delete with `git branch -D`."),
        ("テストを先に書く。", "ログは英語で書く。"),
    ],
)
def test_a_different_statement_is_never_swallowed(store, first, second):
    close(store, rule(first))
    close(store, rule(second), "s2")
    assert {memory.content for memory in store.memories()} == {first, second}


@pytest.mark.parametrize(
    ("prompt", "line", "kept"),
    [
        ("always use pnpm", "Use `pnpm` to install packages, never `npm`.", 1),
        ("Remember that staging is on port 8080", "The staging server listens on port 8080.", 1),
        ("Never push to main", "Do not push directly to the `main` branch.", 1),
        ("Remember that staging is on port 8080", "Staging is on port 8080, and production on 443.", 2),
        ("Always use pnpm. And you forgot to lint", "Run `pnpm lint`.", 2),
        ("Always squash commits", "Never squash merge commits.", 2),
    ],
)
def test_a_line_that_restates_this_turns_own_words_adds_no_second_memory(store, prompt, line, kept):
    Prompts(store.database).add(Prompt("s1", "t1", 0, prompt, store.repo))
    (own,) = statements.learn(store.acting(session="s1"), prompt, turn="t1", time=time.time())
    close(store, rule(line))
    assert (len(store.cards()), store.get(own.id)) == (kept, own)


def test_a_finding_that_is_said_again_as_a_rule_becomes_one(store):
    close(store, f"Remembered (finding): {RULE}")
    close(store, rule(RULE), "s2")
    assert [card.type for card in store.cards()] == ["preference"]


def test_what_was_forgotten_returns_only_when_a_later_session_says_it(store):
    store.forget(close(store, rule(RULE), ago=DAY)[0].id)
    assert close(store, rule(RULE), turn="t2") == close(store, rule(RULE), "imported", ago=DAY / 2) == []
    assert len(close(store, rule(RULE), "later")) == 1


def test_replaces_archives_and_the_user_may_change_their_mind_back(store):
    (npm,) = close(store, rule("Use npm."))
    (pnpm,) = close(store, rule("Use pnpm.", npm), turn="t2")
    assert (pnpm.supersedes, [memory.id for memory in store.forgotten()]) == ((npm.id,), [npm.id])

    (back,) = close(store, rule("Use npm.", pnpm), turn="t3")
    close(store, rule("Use npm."))
    close(store, rule("Use pnpm.", npm), turn="t2")
    assert list(store.memories()) == [back]


@pytest.mark.parametrize("guard", ["pin", "everywhere", "enforce", "belief"])
def test_replacing_what_an_agent_may_not_goes_to_review(store, guard):
    old = store.remember("Deploy from main.", pin=guard == "pin", everywhere=guard == "everywhere")
    old = store.update(old, enforce=True, commands=["ship"]) if guard == "enforce" else old
    (new,) = close(store, rule("Deploy at https://ship.example.com." if guard == "belief" else "Deploy by tag.", old))

    assert (store.get(old.id), new.extra["conflicts"]) == (old, [old.id])
    assert new.type == ("belief" if guard == "belief" else "preference")
    assert "gitmem review" in notices(store)[0]


def test_the_user_hears_of_a_line_that_was_not_saved(store):
    store.home.config.write_text(json.dumps({"hooks": {"preStore": [{"command": "echo too vague; exit 1"}]}}))
    assert close(store, rule(RULE)) == []
    assert ["too vague" in notice and "logging" not in notice for notice in notices(store)] == [True]
