import random

import pytest

from gitmem.learn.phrases import Statement, statements
from gitmem.learn.relation import Relation, relate


@pytest.mark.parametrize(
    ("prompt", "text", "type", "explicit"),
    [
        ("Remember that staging listens on port 8080.", "Staging listens on port 8080.", "fact", True),
        ("remember that the release codename is heron-42", "The release codename is heron-42", "fact", True),
        ("Could you please remember that we decided on gRPC?", "We decided on gRPC", "decision", True),
        ("Remember: pg_dump needs -O. It fails otherwise.", "pg_dump needs -O. It fails otherwise.", "fact", True),
        ("Fix the typo, and remember that docs build with mkdocs", "Docs build with mkdocs", "fact", True),
        ("Remember that the job we run at 02:30:00 is slow", "The job we run at 02:30:00 is slow", "fact", True),
        ("Remember this:\nmake db\nmake seed", "make db\nmake seed", "fact", True),
        ("Remember that the steps are:\n1. tag\n2. push", "the steps are:\n1. tag\n2. push", "fact", True),
        ("Remember that the test command is:\n\n    pytest -q", "the test command is:\n\n    pytest -q", "fact", True),
        ("Remember that line one is wrapped\nonto a second", "Line one is wrapped onto a second", "fact", True),
        ("Remember that 部署必须在周五之前完成", "部署必须在周五之前完成", "fact", True),
        ("Remember: PORT=8080", "PORT=8080", "fact", True),
        ("Remember that ZEBRA-7741", "ZEBRA-7741", "fact", True),
        ("REMEMBER THAT AWS_PROFILE IS PROD", "AWS_PROFILE IS PROD", "fact", True),
        ("Remember that the field is user?.name in TS", "The field is user?.name in TS", "fact", True),
        ("remember this for later: the bucket is acme-assets", "The bucket is acme-assets", "fact", True),
        ("Save this to memory: the SLA is four hours", "The SLA is four hours", "fact", True),
        ("remember to squash before merging", "Squash before merging", "preference", True),
        ("remember to write docstrings", "Write docstrings", "preference", False),
        ("whenever you edit the schema, regenerate", "Whenever you edit the schema, regenerate", "preference", True),
        ("remember that make test needs Docker", "make test needs Docker", "fact", True),
        ("remember that iOS builds need Xcode", "iOS builds need Xcode", "fact", True),
        ("Fix the bug and remember that we use tabs", "We use tabs", "fact", True),
        ("Going forward we will use uv", "Going forward we will use uv", "preference", True),
        ("we use lodash, can you add a debounce", "We use lodash", "fact", False),
        ("I prefer tabs over spaces. What does this regex do?", "I prefer tabs over spaces.", "preference", True),
        ("We decided to drop Python 3.9 support", "We decided to drop Python 3.9 support", "decision", True),
        ("ok. also never run `terraform apply` by hand", "Never run `terraform apply` by hand", "preference", True),
        ("NEVER COMMIT THE LOCKFILE!!!", "Never commit the lockfile", "preference", True),
        ("From now on, answer in German", "From now on, answer in German", "preference", True),
        ("Add a health check. Always use poetry for installs.", "Always use poetry for installs.", "preference", True),
        ("use npm", "Use npm", "preference", False),
        ("No! Use vitest, not jest.", "Use vitest, not jest.", "preference", False),
        ("I told you not to edit generated files", "Do not edit generated files", "preference", False),
        ("STOP adding docstrings to everything", "Stop adding docstrings to everything", "preference", False),
        ("our default branch is trunk", "Our default branch is trunk", "fact", False),
        ("```\nnever do x\n```\nwe use Bazel for builds", "We use Bazel for builds", "fact", False),
        ("ERROR boom\nAlways retry it\n\nAlso, remember that CI has no network", "CI has no network", "fact", True),
    ],
)  # fmt: skip
def test_what_the_user_says_is_kept_in_their_words(prompt, text, type, explicit):
    assert statements(prompt) == [Statement(text, type, explicit)]


@pytest.mark.parametrize(
    ("prompt", "everywhere"),
    [("my shell is zsh", True), ("Always sign commits, in every project", True), ("I prefer zod to yup", False)],
)
def test_only_facts_about_the_user_and_rules_said_to_be_general_hold_everywhere(prompt, everywhere):
    assert [statement.everywhere for statement in statements(prompt)] == [everywhere]


@pytest.mark.parametrize(
    "prompt",
    [
        "",
        "Do you remember that we use pnpm?",
        "Remember that bug we had last week",
        "never mind the warnings",
        "Always fails on Windows",
        "I prefer the first one",
        "I prefer B",
        "Don't forget to add tests",
        "remember to commit when you're finished",
        "Never do that again",
        "I decided to revert it",
        "We decided not to",
        "We decided to go ahead with your plan",
        "For the record, I think you're wrong",
        "The rule is simple",
        "my server is down",
        "use yarn for now",
        "no, use a set instead of a list",
        "Write a parser for dates. Never return null.",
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
        "my db host is [private]",
        "Remember that [private]",
    ],
)
def test_pastes_questions_and_passing_remarks_are_not(prompt):
    assert statements(prompt) == []


@pytest.mark.parametrize(
    ("new", "old", "relation"),
    [
        ("always use pnpm!", "Always use pnpm.", "REPEATS"),
        ("We use pnpm", "Use pnpm, not npm", "REPEATS"),
        ("Use pnpm, not npm", "We use pnpm", "REPEATS"),
        ("Use pnpm instead of npm", "I prefer pnpm over npm", "REPEATS"),
        ("Don't push to main", "Never push to main", "REPEATS"),
        ("Use pnpm, not npm", "Use npm", "CONTRADICTS"),
        ("Use pnpm, not npm", "Always use npm to install packages", "CONTRADICTS"),
        ("Use pnpm, not npm", "We use npm in this project", "CONTRADICTS"),
        ("Use pnpm, not npm, for installing packages", "Use npm for installing dependencies", "CONTRADICTS"),
        ("Use pnpm, not npm", "The package manager is npm", "CONTRADICTS"),
        ("Use npm, not pnpm", "Use pnpm, not npm", "CONTRADICTS"),
        ("Always use yarn", "Always use npm", "CONTRADICTS"),
        ("I prefer spaces", "I prefer tabs", "CONTRADICTS"),
        ("Use double quotes, not single quotes", "Use single quotes", "CONTRADICTS"),
        ("We switched from Redis to NATS", "We use Redis for queues", "CONTRADICTS"),
        ("Never squash commits", "Always squash commits", "CONTRADICTS"),
        ("My editor is Helix", "My editor is vim", "CONTRADICTS"),
        ("Staging listens on port 9090", "Staging listens on port 8080", "CONTRADICTS"),
        ("We use SQS for the job queue", "We use Postgres for the job queue", "UNSURE"),
        ("We deploy on Fridays", "We deploy on Tuesdays", "UNSURE"),
        ("Use pnpm, not npm, in the frontend", "Use npm", "UNSURE"),
        ("Use pnpm, not npm", "Use npm. Releases are cut on Fridays.", "UNSURE"),
        ("Deploys to dev do not need approval", "Deploys need approval", "UNSURE"),
        ("Never run migrations in production", "Always run migrations", "UNSURE"),
        ("I prefer long answers", "I prefer short answers", "UNSURE"),
        ("Always use single quotes", "Always use double quotes", "UNSURE"),
        ("I now prefer detailed answers", "I prefer brief answers", "CONTRADICTS"),
        ("Large files now go in git", "Small files go in git", "UNSURE"),
        ("I prefer long names", "I prefer short answers", "UNRELATED"),
        ("I prefer signed commits", "I prefer small commits", "UNRELATED"),
        ("Docker is installed", "Podman is installed", "UNRELATED"),
        ("Docker is now installed", "Podman is installed", "UNRELATED"),
        ("Always use Docker", "Podman is installed", "UNRELATED"),
        ("The CI image has Docker", "The CI image has Podman", "UNSURE"),
        ("Always run ruff", "Always run black", "UNSURE"),
        ("Docker needs sudo", "Podman needs sudo", "UNSURE"),
        ("pnpm is our package manager", "npm is our package manager", "CONTRADICTS"),
        ("Always indent with tabs", "Always indent with spaces", "CONTRADICTS"),
        ("We also use yarn", "We use npm", "UNSURE"),
        ("Always run tests without coverage", "Always run tests", "UNRELATED"),
        ("Use Docker without sudo", "Use Docker", "UNRELATED"),
        ("Migrate before deploying", "Deploy before migrating", "UNSURE"),
        ("Use pnpm, not npm", "The npm registry mirror lives on the build host", "UNRELATED"),
        ("Use pnpm, not npm, for the frontend", "Use npm for the backend", "UNRELATED"),
        ("Use tabs in Makefiles", "Use spaces in Python", "UNRELATED"),
        ("Production listens on port 443", "Staging listens on port 8080", "UNRELATED"),
        ("Never push to main", "Always push to a feature branch", "UNRELATED"),
        ("Never push to main", "Never push on Fridays", "UNRELATED"),
        ("Always run the linter before committing", "Always run the tests before committing", "UNRELATED"),
        ("We use Redis", "We use Sentry", "UNRELATED"),
        ("Never use var", "Never use eval", "UNRELATED"),
        ("My shell is fish", "My editor is vim", "UNRELATED"),
    ],
)
def test_how_a_statement_bears_on_an_older_one(new, old, relation):
    assert relate(new, old) == Relation[relation]


def test_any_jumble_is_read_without_error_and_never_contradicts_itself():
    cues = "remember that always never use not npm pnpm I prefer we no my is over from to"
    words = [*cues.split(), *"\"'`:,.?\n>\0"]
    chance = random.Random(2)
    for _ in range(2000):
        for statement in statements(" ".join(chance.choices(words, k=8))):
            assert relate(statement.text, statement.text) != Relation.CONTRADICTS


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("Tests need Docker running. Remember that.", "Tests need Docker running."),
        ("We use pnpm. Please remember this!", "We use pnpm."),
        ("**Remember** that the cache TTL is ten minutes", "The cache TTL is ten minutes"),
        ("# remember that CI is slow on Mondays", "CI is slow on Mondays"),
        ("Remember that the API lives in api/ - why is it failing?", "The API lives in api/"),
        ("Please remember that we deploy with Argo, and then update the README", "We deploy with Argo"),
    ],
)
def test_a_request_is_kept_however_it_is_dressed(prompt, text):
    assert [(found.text, found.explicit) for found in statements(prompt)] == [(text, True)]
