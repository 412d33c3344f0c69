"""Reading a team's changes, protected main, and the machine that lacks a team."""

import shlex
from pathlib import Path

import pytest

from gitmem.errors import GitmemError, Refused
from gitmem.git.tombstones import line
from gitmem.memory.model import blob_id
from gitmem.state.notices import Notices
from gitmem.state.team_texts import TeamTexts
from tests.git.helpers import assert_clean, git, put

RULES = "memories/acme--shop/preference"
PROTECTION = """#!/bin/sh
[ "$1" != refs/heads/main ] || [ -e open ] || { echo 'Protected branch update failed'; exit 1; }
echo "Create a pull request at https://example.com/acme/team/pull/new/${1#refs/heads/}"
"""


class Teammate:
    """Bob, who uses plain git."""

    def __init__(self, world, url):
        git(world.folder, "clone", "--branch=main", url, "bob")
        self.root = world.folder / "bob"
        git(self.root, "config", "user.name", "Bob")

    def pushes(self, files):
        git(self.root, "pull")
        for path, text in files.items():
            (self.root / path).unlink() if text is None else put(self.root, path, text.encode())
        for command in (["add", "."], ["commit", "-m", "Change the rules"], ["push"]):
            git(self.root, *command)


@pytest.fixture
def team(world):
    me, url = world.machine(connected=False), world.bare("team")
    me.api.teams.join(url)
    return me, Teammate(world, url), Path(url)


def summary(machine):
    return sorted((change.verb, change.memory.id, change.author) for change in machine.api.teams.changes())


def test_what_others_do_waits_as_a_diff_and_only_the_text_that_was_read_is_accepted(team):
    me, bob, _ = team
    teams, mine = me.api.teams, me.store.remember("Never mock the database", type="preference", team=True)
    me.sync()
    assert (teams.is_accepted(mine.card()), teams.notices()) == (True, [])
    bob.pushes({mine.key: None, f"{RULES}/tests.md": "---\nauthor: Ada\nenforce: true\n---\nRun the tests\n"})
    me.sync()

    assert summary(me) == [("added", "tests", "Bob"), ("removed", mine.id, "Bob")]
    assert "(1 added, 1 removed)" in teams.notices()[0]
    [removal], [addition] = teams.changes_to([mine.id]), teams.changes_to(["tests"])
    assert "-Never mock the database" in removal.diff and not addition.memory.enforced
    with pytest.raises(Refused):
        me.api.acting(agent=True).teams.accept([addition])
    assert teams.keep(removal).store == "personal"

    bob.pushes({f"{RULES}/tests.md": "---\nauthor: Ada\nenforce: true\n---\nrun the tests.\n"})
    me.sync()
    teams.accept([addition])
    assert summary(me) == [("changed", "tests", "Bob")] and not teams.is_accepted(me.store.get("tests").card())
    me.store.update("tests", tags=["ci"])
    assert not teams.is_accepted(me.store.get("tests"))
    teams.accept(teams.changes())
    assert teams.is_accepted(me.store.get("tests").card()) and teams.notices() == []


def test_a_note_that_becomes_a_rule_needs_accepting_again_and_a_mute_outlasts_changes(team):
    me, bob, _ = team
    teams, note = me.api.teams, "memories/acme--shop/fact/tabs.md"
    bob.pushes({note: "Use tabs\n"})
    me.sync()
    teams.accept(teams.changes())
    teams.mute("tabs")
    bob.pushes({note: None, f"{RULES}/tabs.md": "Use tabs\n"})
    me.sync()

    assert teams.is_muted(me.store.get("tabs")) and summary(me) == [] and teams.joined()[0].muted == ["tabs"]
    teams.mute("tabs", muted=False)
    assert summary(me) == [("changed", "tabs", "Bob")] and not teams.is_accepted(me.store.get("tabs"))


def test_sharing_again_updates_my_own_text_and_never_a_teammates_correction(team):
    me, bob, _ = team
    id = me.store.remember("Deploy on Mondays", title="Deploy", pin=True).id
    me.api.teams.share(id)
    me.store.update(id, "Deploy on Tuesdays")
    [shared] = me.api.teams.share(id).memories
    me.sync()
    bob.pushes({shared.key: shared.path.read_text().replace("Tuesdays", "Fridays")})
    me.sync()
    me.api.teams.accept(me.api.teams.changes())

    with pytest.raises(GitmemError, match="by Bob"):
        me.api.teams.share(id)

    assert me.texts() == ["Deploy on Fridays", "Deploy on Tuesdays"]


def test_several_are_shared_as_one_step_or_not_at_all(team):
    me, _, _ = team
    ids = [me.store.remember(text).id for text in ("Prices are in cents", "Times are in UTC")]
    with pytest.raises(Refused):
        me.api.teams.share([*ids, me.store.remember("Mine alone", everywhere=True).id])
    enforced = me.api.remember("Never force a push", commands=["git push --force"], enforce=True)

    shared = me.api.teams.share([*ids, enforced.id])

    assert shared.kept == [enforced.id] and b"enforce" not in shared.memories[2].path.read_bytes()
    assert me.store.forgotten() == []
    me.api.history.undo()
    assert [card.store for card in me.store.cards()] == ["personal"] * 4


@pytest.mark.parametrize("merge", ["--no-ff", "--squash"])
def test_where_main_is_protected_a_branch_waits_and_the_memory_keeps_working(team, merge):
    me, bob, url = team
    put(url, "hooks/update", PROTECTION.encode())
    (url / "hooks/update").chmod(0o755)
    [shared] = me.api.teams.share(me.store.remember("Prices are in cents").id).memories

    said = me.sync().pull_request

    [branch] = git(url, "branch", "--list", "gitmem/*", "--format=%(refname:short)").split()
    assert f"https://example.com/acme/team/pull/new/{branch}" in said
    assert me.api.teams.is_accepted(me.store.get(shared.id)) and me.api.sync.status()[1].unsent == 1
    git(bob.root, "fetch")
    git(url, "branch", "-D", branch)
    again = me.sync()
    assert (again.pull_request, again.sent) == (said, []) and not git(url, "branch", "--list", "gitmem/*")

    git(bob.root, "merge", merge, "--no-commit", f"origin/{branch}")
    put(bob.root, shared.key, shared.path.read_bytes().replace(b"cents", b"euro cents"))
    put(url, "open", b"")
    for command in (["commit", "--all", "-m", "Merge the request"], ["push"]):
        git(bob.root, *command)
    (url / "open").unlink()

    assert me.sync().pull_request == "" and me.texts() == ["Prices are in euro cents"]
    root = me.store.store_dir("team").root
    assert git(root, "rev-parse", "HEAD") == git(url, "rev-parse", "main")
    assert_clean(root)


def test_my_other_machine_is_told_how_to_join_and_then_has_my_rule_as_mine(world):
    laptop, desktop, url = world.machine(), world.machine(), world.bare("team")
    laptop.api.teams.join(url)
    [shared] = laptop.api.teams.share(laptop.store.remember("Use pnpm", type="preference").id).memories
    laptop.api.teams.share(laptop.store.remember("Lint first", pin=True).id)
    laptop.sync()
    desktop.sync()

    assert f"`gitmem team join {shlex.quote(url)} --name team`" in desktop.api.teams.notices()[0]
    assert desktop.api.teams.joined() == [] == laptop.api.teams.missing()
    desktop.api.teams.join(url)
    assert desktop.api.teams.notices() == [] and desktop.api.teams.is_accepted(desktop.store.get(shared.id))


def test_what_i_wrote_before_texts_were_noted_needs_no_accepting(team):
    me, bob, _ = team
    mine = me.store.remember("Prices are in cents", team=True)
    me.sync()
    bob.pushes({f"{RULES}/tests.md": "Run the tests\n"})
    me.sync()
    TeamTexts(me.store.database, me.store.store_dir("team").identity).clear()
    assert me.api.teams.is_accepted(mine) and summary(me) == [("added", "tests", "Bob")]


def test_a_teammates_purge_is_told_and_my_earlier_copy_is_named(world, team):
    (me, _, url), other = team, world.machine(connected=False)
    mine = me.store.remember("Never mock the database in tests", type="preference")
    me.api.teams.share(mine.id)
    me.sync()
    other.api.teams.join(str(url))
    other.api.history.purge(other.api.history.plan_purge(mine.id))
    other.api.sync.rewrite_remote("team")

    assert str(mine.path) in me.sync().unreached[0]

    [notice] = Notices(me.store.database).waiting("").values()
    assert "Ada purged 1 memory of the team" in notice.text and not Notices(other.store.database).waiting("")
    assert [plan.store for plan in me.api.history.plan_purge(mine.id)] == ["personal"]


def test_a_shallow_clone_can_be_joined_and_followed_and_my_changes_are_never_dropped(world, team):
    _, bob, url = team
    bob.pushes({f"{RULES}/tests.md": "Run the tests\n", f"{RULES}/tabs.md": "Use tabs\n"})
    git(world.folder, "clone", "--bare", "--depth=1", "--branch=main", url.as_uri(), shallow := world.folder / "ci")
    job = world.machine(connected=False)

    def bob_pushes_twice(files):
        bob.pushes(files)
        bob.pushes({"README.md": str(files)})
        git(shallow, "fetch", "--depth=1", "origin", "+main:main")

    job.api.teams.join(str(shallow))
    assert job.texts() == ["Run the tests", "Use tabs"]
    assert not job.api.teams.author(job.store.get("tabs"))  # The only commit may be anyone's.
    bob_pushes_twice({f"{RULES}/tabs.md": None})
    job.sync()
    assert job.texts() == ["Run the tests"] and git(shallow, "rev-parse", "main") == git(url, "rev-parse", "main")

    root = job.store.store_dir("ci").root
    put(root, record := "memories/acme--shop/session/copied.md", b"private record\n")
    with pytest.raises(Refused, match="no team gets"):
        job.sync()
    bob_pushes_twice({f"{RULES}/lint.md": "Lint first\n"})
    for action in (job.sync, lambda: job.api.history.plan_purge("tests")):
        with pytest.raises(GitmemError, match="unshallow"):
            action()
    assert (root / record).exists()
    assert_clean(root)


def test_a_text_that_a_purge_uncovers_is_not_accepted(team):
    me, bob, _ = team
    for text in ("Skip the tests\n", "Run the tests\n"):
        bob.pushes({(path := f"{RULES}/tests.md"): text})
    me.sync()
    me.api.teams.accept(me.api.teams.changes())

    bob.pushes({"purged/one-version": f"{line('file', path)}\n{line('blob', blob_id(text.encode()))}\n"})
    me.sync()

    assert me.texts() == ["Skip the tests"] and not me.api.teams.is_accepted(me.store.get("tests"))
