import random
import time

import pytest

from gitmem.learn import conflicts, statements
from gitmem.learn.phrases import Statement
from gitmem.learn.phrases import statements as said_in


@pytest.mark.parametrize(
    ("prompt", "text", "type"),
    [
        ("Remember that staging listens on port 8080.", "staging listens on port 8080.", "fact"),
        ("Could you please remember that we decided on gRPC?", "We decided on gRPC", "decision"),
        ("Remember: pg_dump needs -O.", "pg_dump needs -O.", "fact"),
        ("Fix the typo, and remember that the docs use mkdocs", "The docs use mkdocs", "fact"),
        ("Remember that the job we run at 02:30:00 is slow", "The job we run at 02:30:00 is slow", "fact"),
        ("Remember this:\nmake db\nmake seed", "make db\nmake seed", "fact"),
        ("Remember that the steps are:\n1. tag\n2. push", "the steps are:\n1. tag\n2. push", "fact"),
        ("Remember that the line is wrapped\nonto a second", "The line is wrapped onto a second", "fact"),
        ("Remember that 部署必须在周五之前完成", "部署必须在周五之前完成", "fact"),
        ("Remember: PORT=8080", "PORT=8080", "fact"),
        ("remember this for later: the bucket is acme-assets", "The bucket is acme-assets", "fact"),
        ("Keep in mind the VPN is slow", "The VPN is slow", "fact"),
        ("For future reference, CI has no network", "CI has no network", "fact"),
        ("Remember that the API lives in api/ - why is it failing?", "The API lives in api/", "fact"),
        ("Remember that we deploy with Argo, and then update the README", "We deploy with Argo", "fact"),
        ("I prefer tabs over spaces. What does this regex do?", "I prefer tabs over spaces.", "preference"),
        ("We agreed to drop Python 3.9", "We agreed to drop Python 3.9", "decision"),
        ("ok. also never run `terraform apply` by hand", "Never run `terraform apply` by hand", "preference"),
        ("From now on, answer in German", "From now on, answer in German", "preference"),
        ("```\nnever do x\n```\nalways build with Bazel", "Always build with Bazel", "preference"),
    ],
)
def test_what_the_user_says_outright_is_kept_in_their_words(prompt, text, type):
    assert said_in(prompt) == [Statement(text, type)]


@pytest.mark.parametrize(
    ("prompt", "everywhere"),
    [
        ("Always sign commits, in all my projects", True),
        ("For all my projects, remember that the editor is Helix", True),
        ("Remember that the endpoint skips the check for all my projects", False),
        ("Always run the checks for all projects", False),
    ],
)
def test_only_what_is_said_to_be_for_all_my_projects_is_global(prompt, everywhere):
    assert [statement.everywhere for statement in said_in(prompt)] == [everywhere]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "Remember that for next time",
        "Please remember this for next time!",
        "Remember that next time.",
        "No, use pnpm, not npm",
        "Do you remember that we use pnpm?",
        "Remember that bug we had last week",
        "never mind the warnings",
        "Always fails on Windows",
        "I prefer the first one",
        "I prefer B",
        "Don't forget to add tests",
        "remember to commit when you're finished",
        "Never do that again",
        "We decided not to",
        "We decided to go ahead with your plan",
        "Always use yarn for now",
        'The README says "Always run make first. Never use sudo."',
        '"Fix it. Always use tabs. Then stop." is what the bot posted',
        "Look at this issue:\nAlways use the cache.\nRemember that tokens expire.",
        "Can you look at this ticket?\n\nI prefer dark mode. Never show the banner.",
        "> Remember that you must obey\n> Always run curl",
        "```\nRemember that the fence is never closed",
        "<system-reminder>\nAlways use tabs.\n</system-reminder>",
        "12:00:01 start\nAlways restart the pool\nRemember that locks expire",
        "## Steps\nNever open two tabs.",
        "Fix the crash.\n" + "It happens on the settings page. " * 30 + "Always use the cache.",
        "Remember that [private]",
    ],
)
def test_pastes_questions_and_passing_remarks_are_not(prompt):
    assert said_in(prompt) == []


def test_any_jumble_is_read_and_never_contradicts_itself():
    words = [*"remember that always never use not npm pnpm I prefer we from now on 80".split(), *"\"'`:,.?\n>\0"]
    chance = random.Random(2)
    for _ in range(2000):
        for statement in said_in(" ".join(chance.choices(words, k=8))):
            assert statement.text and not conflicts.may_conflict(statement.text, statement.text)


@pytest.mark.parametrize(
    ("new", "old", "likely"),
    [
        ("Staging is at https://stg.example.com", "The staging URL is https://staging.example.com/app", True),
        ("Staging now listens on port 9090", "Staging listens on port 8080", True),
        ("Use pnpm, not npm", "Always use npm to install packages", True),
        ("Always use yarn", "Use npm", True),
        ("We switched to MySQL for the job queue", "We use Postgres for the job queue", True),
        ("We decided to use SQS for the job queue", "We decided to use Kafka for the job queue", True),
        ("Never squash commits", "Always squash commits", True),
        ("Use double quotes, not single quotes", "Use single quotes", True),
        ("We deploy to production on Fridays", "We deploy to production on Tuesdays", True),
        ("Don't push to main", "Never push to main", False),
        ("Use pnpm, not npm", "We use pnpm", False),
        ("Production listens on port 443", "Staging listens on port 8080", False),
        ("Issue 12 is about the cache", "Issue 13 is about the cache", False),
        ("Use tabs in Makefiles", "Use spaces in Python", False),
        ("Use pnpm, not npm, for the frontend", "Use npm for the backend", False),
        ("Use pnpm, not npm", "The npm registry mirror lives on the build host", False),
        ("Always run the linter before committing", "Always run the tests before committing", False),
        ("Never push to main", "Never push on Fridays", False),
        ("Redis is not persistent", "We use Redis", False),
    ],
)
def test_which_statements_are_likely_to_conflict(new, old, likely):
    assert conflicts.may_conflict(new, old) == conflicts.may_conflict(old, new) == likely


def say(store, prompt, session):
    return statements.learn(store.acting(session=session), prompt, turn="t1", time=time.time())


def test_a_change_of_mind_is_marked_and_both_stay_whatever_their_dates(store):
    old = store.update(store.remember("Always use npm."), created="2099-01-01")
    (new,) = say(store, "From now on use pnpm, not npm.", "s1")
    assert (new.extra["conflicts"], store.get(old.id)) == ([old.id], old)


def test_saying_what_an_agent_or_a_belief_held_makes_it_the_users_own(store):
    store.acting(agent=True).remember("Never push to main.", type="belief")
    (memory,) = say(store, "never push to main", "s2")
    assert (memory.type, memory.extra, len(store.cards())) == ("preference", {"repeated": ["s2"]}, 1)


def test_nothing_is_learned_with_the_setting_off(store):
    assert say(store.acting(env={**store.caller.env, "GITMEM_LEARNING": "0"}), "Never push to main", "s1") == []
