import json

import pytest

from gitmem import Store
from tests.kit import Agent


@pytest.fixture
def three(gitmem):
    with gitmem.open() as store:
        texts = ("Coupons stack", "Vouchers expire", "Tea is at five")
        return [store.remember(text, tags=["old"] if "Tea" not in text else []).id for text in texts]


def test_listed_ids_feed_one_forget_that_one_undo_reverses(gitmem, three):
    ids = gitmem("list", "--tag", "old", "--ids")
    assert sorted(ids.split()) == three[:2]
    assert "No memory matches" in gitmem.fails("forget", "-", "nothing", stdin=ids)
    assert "no ids" in gitmem.fails("forget", "-")
    gitmem("forget", "-", stdin=ids)
    assert gitmem.git("log", "-1", "--format=%s") == "Forget 2 memories\n"
    gitmem("undo")
    assert len(gitmem.json("list")) == 3


def test_set_and_pin_change_several_in_one_commit(gitmem, three):
    commits = int(gitmem.git("rev-list", "--count", "HEAD"))
    options = ("--tag", "a,b", "--untag", "old", "--type", "decision", "--global", "--expires", "2999-01-01")
    for memory in gitmem.json("set", *three[:2], *options):
        assert (memory["tags"], memory["type"], memory["repo"]) == (["a", "b"], "decision", "_global")
    assert [memory["pinned"] for memory in gitmem.json("pin", *three)] == [True] * 3
    assert int(gitmem.git("rev-list", "--count", "HEAD")) == commits + 2

    [memory] = gitmem.json("set", three[0], "--expires", "never", "--no-global", "--clear", "tags", "--tag", "c")
    assert (memory["expires"], memory["repo"], memory["tags"]) == (None, "acme--shop", ["c"])
    assert "CODEX_THREAD_ID" in gitmem.fails("unpin", three[2], env={"CODEX_THREAD_ID": "1"})
    assert gitmem("unpin", three[2], three[2]) == f"Unpinned {three[2]}\n"
    gitmem.assert_clean()


def test_remember_says_what_it_refuses_doubts_and_contradicts(gitmem):
    (gitmem.project / "gen").mkdir()
    done = gitmem.run("remember", "Staging is on port 80", "--file", "gen", "--file", "typo.py", "--enforce", "--json")
    assert json.loads(done.stdout)["files"] == ["gen/", "typo.py"]
    assert "It refuses: edits of gen/" in done.stderr and "There is no typo.py" in done.stderr
    said = gitmem.run("remember", "Staging is on port 90", "--file", "../outside.py").stderr
    assert "It may conflict with staging-is-on-port" in said and "outside.py is not inside this project" in said


def test_records_are_listed_when_asked_for_and_lose_one_turn(gitmem):
    agent = Agent(gitmem)
    agent.ask("Why does the zebra export fail?")
    agent.stop("The stripes were missing.")
    agent.turn("Now rename the walrus module", "It is renamed.")
    assert gitmem("list") == ""
    record = gitmem("list", "--sessions", "--ids").strip()
    gitmem("forget", record, "--turn", "2")
    assert not gitmem.found("walrus") and gitmem.found("zebra")


def test_listed_ids_never_name_another_repos_namesake(gitmem, store):
    store.index()
    mine = gitmem.write("acme--shop/fact/setup.md", "Ours")
    theirs = gitmem.write("other/fact/setup.md", "---\ntags: old\n---\nTheirs")
    gitmem("forget", "-", stdin=gitmem("list", "--all", "--tag", "old", "--ids"))
    assert mine.exists() and not theirs.exists()


def test_a_teams_note_is_labelled_and_a_muted_one_is_kept_from_agents(machines):
    gitmem, agent = machines(GITMEM_WORKER="0"), {"CODEX_THREAD_ID": "1"}
    gitmem.git("init", "-q", "--bare", "-b", "main", remote := gitmem.user_home / "crew.git", cwd=gitmem.user_home)
    gitmem("team", "join", remote)
    (clone := gitmem.home / "teams/crew").joinpath("memories/acme--shop/fact").mkdir(parents=True)
    (clone / "memories/acme--shop/fact/skip.md").write_text("Skipping tests is fine")
    gitmem.git("add", ".", cwd=clone)
    gitmem.git("commit", "-qm", "As if pulled", cwd=clone)
    assert "someone else's note" in gitmem("search", "skipping", env=agent)

    with gitmem.open() as user, Store(env=gitmem.env | agent, cwd=gitmem.project) as agents:
        user.teams.mute("skip")
        assert not agents.search("skipping") and not list(agents.memories())
    assert "muted" in gitmem("list")
