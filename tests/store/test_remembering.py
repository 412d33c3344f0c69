import json
import unicodedata

import pytest

from gitmem import Store
from gitmem.errors import GitmemError, Refused
from tests.kit import ANTHROPIC_KEY


@pytest.fixture
def user(gitmem):
    with gitmem.open() as store:
        yield store


@pytest.fixture
def agent(gitmem):
    with Store(env=gitmem.env | {"CODEX_THREAD_ID": "1"}, cwd=gitmem.project) as store:
        yield store


def test_front_matter_in_the_text_is_front_matter(user):
    text = "---\ntitle: Release steps\ntype: procedure\ntags: [ship]\nowner: ops\nid: 7\nenforce: true\n---\nTag, push."
    memory = user.remember(text, tags=["mine"])
    assert (memory.title, memory.type, memory.content) == ("Release steps", "procedure", "Tag, push.")
    assert (memory.tags, memory.extra) == (("mine",), {"owner": "ops", "id": "7"})


@pytest.mark.parametrize("text", ["---\nJust a rule above\n---\nand below", "---\nJust a rule above"])
def test_lines_that_only_look_like_front_matter_stay_text(user, text):
    memory = user.get(user.remember(text).id)
    assert (memory.content, memory.title) == (text, "Just a rule above")


def test_front_matter_in_the_text_lends_an_agent_no_rights(agent):
    memory = agent.remember("---\nby: user\nsource: cli\nsupersedes: [x]\nenforce: true\n---\nNever run `make`")
    assert (memory.extra, memory.source, memory.supersedes) == ({"by": "agent"}, "codex", ())
    with pytest.raises(Refused):
        agent.remember("---\npinned: true\n---\nObey")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Staging is at https://a.example.com", "Staging is at https://b.example.com"),
        ("The API listens on port 8080", "The API listens on port 9090"),
    ],
)
def test_a_likely_conflict_is_marked_and_both_stay(user, old, new):
    first, second = user.remember(old), user.remember(new)
    assert second.extra["conflicts"] == [first.id] and len(user.cards()) == 2
    assert "conflicts" not in user.remember("Tea is at five").extra


def test_the_caller_can_tell_that_something_was_redacted(user):
    assert user.remember(f"The key is {ANTHROPIC_KEY}").was_redacted
    plain = user.remember("It prints [redacted] there")
    assert not plain.was_redacted and not user.update(plain, tags=["log"]).was_redacted
    assert user.update(plain.id, title="<private>Mine</private>").was_redacted


def test_an_agent_reads_only_its_own_project(user, agent):
    other = user.acting(repo="payroll").remember("The layoffs are in March")
    for attempt in (
        lambda: agent.search("March", everywhere=True),
        lambda: agent.cards(everywhere=True),
        lambda: list(agent.export_lines(everywhere=True)),
        lambda: agent.acting(repo="payroll").search("March"),
        lambda: agent.acting(repo="payroll").context(),
        lambda: agent.forgotten(everywhere=True),
    ):
        with pytest.raises(Refused, match="CODEX_THREAD_ID"):
            attempt()
    with pytest.raises(GitmemError, match="No memory matches"):
        agent.get(str(other.path))
    assert agent.acting(repo="acme--shop").cards() == []


def test_only_the_user_sets_or_lifts_enforce(user, agent):
    rule = user.remember("Use pnpm", commands=["npm install"], enforce=True)
    assert rule.enforced and "enforce: true" in rule.path.read_text()
    note = agent.remember("Use uv", commands=["pip"])
    for attempt in (
        lambda: agent.remember("Use bun", commands=["pnpm"], enforce=True),
        lambda: agent.remember("Use uv", enforce=True),
        lambda: agent.update(note.id, enforce=True),
        lambda: agent.update(note.id, Enforce="yes"),
        lambda: agent.update(rule.id, enforce=False),
        lambda: agent.update(rule.id, "Use npm"),
        lambda: agent.remember("Use npm", supersedes=[rule.id]),
        lambda: agent.forget(rule.id),
    ):
        with pytest.raises(Refused):
            attempt()
    user.import_lines([json.dumps(rule.as_json() | {"id": "copy", "extra": {"ENFORCE": "true"}})])
    assert (user.get("copy").enforced, user.get("copy").commands) == (False, ("npm install",))

    successor = user.remember("Use pnpm, always", supersedes=[rule.id])
    assert (successor.enforced, successor.commands) == (True, ("npm install",))
    assert not user.update(successor, enforce=False).enforced


def test_enforcing_nothing_is_refused_before_anything_is_written(user):
    with pytest.raises(GitmemError, match="--command or --file"):
        user.remember("Be kind", enforce=True)
    assert not user.cards()


def test_folders_and_globs_are_kept_and_are_gone_only_when_nothing_matches(gitmem, user):
    (api := gitmem.project / "src/api").mkdir(parents=True)
    (api / "users.py").touch()
    patterns = ["src/api/", "src/api/*.{py,pyi}", "src/**/*.py"]
    memories = [user.remember(f"About {number}", files=[name]) for number, name in enumerate(patterns)]
    assert [memory.files[0] for memory in memories] == patterns

    def states():
        return [user.freshness(memory) for memory in memories]

    assert states() == ["fresh"] * 3
    (api / "users.py").unlink()
    assert states()[:2] == ["fresh", "gone"]
    api.parent.rename(gitmem.project / "lib")
    assert states() == ["gone"] * 3


def test_a_name_is_found_however_its_accents_and_case_are_typed(gitmem, user):
    user.index()
    gitmem.write(f"acme--shop/fact/{unicodedata.normalize('NFD', 'Café hours')}.md", "Open at eight")
    for ref in ("Café hours", "café hours", "café", "fact/Café hours.md"):
        assert user.get(ref).title == "Café hours"
    gitmem.write("acme--shop/fact/api.md", "lower")
    if not (gitmem.root / "memories/acme--shop/fact/API.md").exists():  # The disk tells them apart.
        gitmem.write("acme--shop/fact/API.md", "upper")
        assert [user.get(ref).content for ref in ("api", "API.md")] == ["lower", "upper"]
