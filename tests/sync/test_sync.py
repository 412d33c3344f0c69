import pytest

from gitmem.errors import GitmemError, Refused
from gitmem.history import diffs
from gitmem.store import journal
from gitmem.sync import background, merges, remote, status
from gitmem.sync.origin import Origin
from tests.git.helpers import assert_clean, git
from tests.kit import ANTHROPIC_KEY
from tests.sync.machines import all_objects


@pytest.fixture
def pair(world):
    """Two machines that both have one memory."""
    one = world.machine()
    memory = one.store.remember("Staging listens on port 80.", title="Staging port", tags=["ops"])
    one.sync()
    return one, world.machine(), memory.id


@pytest.fixture
def impatient(monkeypatch):
    """A commit does not wait for the user's git."""
    commit = journal.commit
    monkeypatch.setattr(journal, "commit", lambda runtime, store_dir, patience=0: commit(runtime, store_dir))


def by_gitmem(machine):
    machine.sync()


def by_plain_git(machine):
    machine.git("pull", check=False)
    merges.finish(machine.store)
    machine.git("push", "--no-verify")  # The check for secrets starts Python, and has its own test.


@pytest.fixture(params=[by_gitmem, by_plain_git])
def converge(request):
    def converge(one, two):
        for machine in (one, two, one):
            request.param(machine)
            assert_clean(machine.root)
        assert one.git("rev-parse", "HEAD") == two.git("rev-parse", "HEAD")

    return converge


def test_two_stores_that_each_began_alone_merge(world):
    one, two = world.machine(connected=False), world.machine(connected=False)
    first, second = one.store.remember("Written on one"), two.store.remember("Written on two")

    remote.adopt(one.store, world.remote)
    report = remote.adopt(two.store, world.remote)

    assert [[file.path for file in files] for files in (report.received, report.sent)] == [[first.key], [second.key]]
    assert two.texts() == ["Written on one", "Written on two"]


def test_tags_merge_as_sets(pair, converge):
    one, two, id = pair
    one.store.update(id, tags=["ops", "web"])
    two.store.update(id, tags=["db"])
    converge(one, two)
    assert sorted(one.store.get(id).tags) == ["db", "web"]


def test_a_true_clash_keeps_both_texts_and_is_disputed(pair, converge):
    one, two, id = pair
    one.store.update(id, "Staging listens on port 8080.")
    two.store.update(id, "Staging listens on port 9090.")

    converge(one, two)

    memory = one.store.get(id)
    assert memory.as_json()["disputed"] and "8080" in memory.content and "9090" in memory.content


def test_a_sync_names_what_became_disputed(pair):
    one, two, id = pair
    one.store.update(id, "Staging listens on port 8080.")
    one.store.remember("Undisputed")
    one.sync()
    key = two.store.update(id, "Staging listens on port 9090.").key
    assert two.sync().disputed == [key]


@pytest.mark.parametrize("editor", [0, 1])
def test_an_edit_beats_a_forget(pair, converge, editor):
    *machines, id = pair
    machines[editor].store.update(id, "Staging listens on port 8080.")
    machines[1 - editor].store.forget(id)
    unrelated = machines[1 - editor].store.remember("Staging listens on port 81.", title="Staging port", tags=["ops"])

    converge(*machines)

    assert machines[0].texts() == ["Staging listens on port 8080.", unrelated.content]


def test_a_forget_beats_gitmems_own_upkeep(pair, converge):
    one, two, id = pair
    one.store.forget(id)
    two.store.update(id, files=["main.py"], repeated=["s1"])
    converge(one, two)
    assert two.texts() == []


@pytest.mark.parametrize("mover", [0, 1])
def test_an_edit_follows_a_memory_that_was_moved_and_edited(pair, converge, mover):
    *machines, id = pair
    machines[mover].store.update(id, type="decision", tags=["moved"])
    machines[1 - mover].store.update(id, "Staging listens on port 8080.")

    converge(*machines)

    [memory] = machines[0].store.memories()
    assert (memory.type, memory.tags, memory.content) == ("decision", ("moved",), "Staging listens on port 8080.")


def test_a_forgotten_memory_stays_gone_when_an_old_clone_syncs(pair, converge):
    one, two, id = pair
    one.store.forget(id)
    two.store.remember("Something else")
    converge(one, two)
    assert two.texts() == ["Something else"]


def test_a_merge_that_the_user_is_settling_is_left_alone_and_loses_no_write(pair, impatient):
    one, two, id = pair
    one.store.forget(id)
    one.sync()
    path = two.store.update(id, "Staging listens on port 8080.").path
    two.git("pull", check=False)
    path.write_text("Settled by hand.\n")

    merges.finish(two.store)
    two.store.remember("Written during the merge")

    assert (two.root / ".git/MERGE_HEAD").exists()
    two.git("commit", "--all", "--no-edit")
    two.sync()
    one.sync()
    assert one.texts() == ["Settled by hand.", "Written during the merge"]


def test_what_the_user_staged_during_a_stopped_merge_is_not_lost(pair):
    one, two, id = pair
    one.store.forget(id)
    one.sync()
    two.store.update(id, "Staging listens on port 8080.")
    (draft := two.root / "draft.txt").write_text("Written before the pull\n")
    two.git("pull", check=False)
    two.git("add", draft.name)

    merges.finish(two.store)

    assert "A  draft.txt" in two.git("status", "--porcelain") and draft.exists()


def test_a_write_to_a_file_that_a_stopped_pull_brought_does_not_hold_the_merge_up(pair, impatient):
    one, two, id = pair
    one.store.forget(id)
    brought = one.store.remember("Prices are in cents")
    one.sync()
    two.store.update(id, "Staging listens on port 8080.")
    two.git("pull", check=False)
    two.store.update(brought.id, "Prices are in whole cents")

    merges.finish(two.store)

    assert two.texts() == ["Prices are in whole cents", "Staging listens on port 8080."]
    assert_clean(two.root)


def test_a_write_during_a_rebase_outlives_its_abort(pair, impatient):
    one, two, id = pair
    one.store.forget(id)
    one.sync()
    two.store.update(id, "Staging listens on port 8080.")
    two.git("pull", "--rebase", check=False)
    two.store.remember("Written during the rebase")

    two.git("rebase", "--abort")
    two.sync()
    one.sync()

    assert one.texts() == ["Staging listens on port 8080.", "Written during the rebase"]


def test_a_pull_whose_driver_is_missing_is_merged_again(pair):
    one, two, id = pair
    one.store.update(id, tags=["web"])
    one.sync()
    two.store.update(id, "Staging listens on port 8080.")
    two.git("-c", "merge.gitmem.driver=false", "pull", check=False)

    merges.finish(two.store)

    assert (two.store.get(id).tags, two.texts()) == (("web",), ["Staging listens on port 8080."])
    assert_clean(two.root)


def test_a_lost_race_is_retried(pair, monkeypatch):
    one, two, _ = pair
    one.store.remember("The winner")
    two.store.remember("The loser")
    push = Origin.push

    def overtaken(*arguments, **options):
        one.git("push")
        return push(*arguments, **options)

    monkeypatch.setattr(Origin, "push", overtaken)
    two.sync()

    assert two.git("rev-parse", "HEAD") == two.git("ls-remote", "origin", "main").split()[0]
    assert {"The winner", "The loser"} < set(two.texts())


def test_a_held_back_edit_is_neither_overwritten_nor_copied_into_git(pair):
    one, two, id = pair
    (path := two.store.get(id).path).write_text(f"Log in with {ANTHROPIC_KEY}\n")
    two.store.remember("Needs a merge")
    one.store.remember("Also needs a merge")
    one.sync()
    two.sync()
    one.store.update(id, "Staging listens on port 8080.")
    one.sync()

    with pytest.raises(GitmemError, match="uncommitted edit"):
        two.sync()

    assert ANTHROPIC_KEY in path.read_text()
    assert ANTHROPIC_KEY.encode() not in all_objects(two.root)


@pytest.mark.parametrize("place", ["file", "message"])
def test_a_secret_committed_with_plain_git_is_not_pushed_even_from_history(world, pair, place):
    one, _, id = pair
    one.store.get(id).path.write_text(f"Log in with {ANTHROPIC_KEY if place == 'file' else 'your key'}\n")
    one.git("commit", "--all", "--message", f"Use {ANTHROPIC_KEY}" if place == "message" else "Edit")
    one.git("revert", "--no-edit", "HEAD")

    with pytest.raises(Refused, match="holds a secret") as refusal:
        one.sync()

    with pytest.raises(AssertionError, match="holds a secret"):
        one.git("push", "origin", "main" if place == "file" else "main:another")

    assert ANTHROPIC_KEY not in str(refusal.value)
    assert ANTHROPIC_KEY.encode() not in all_objects(world.remote)


def test_a_wrong_url_is_refused_before_anything_changes(world):
    machine, team = world.machine(), world.bare("team")
    git(machine.store.store_dir("other").git.root, "push", team, "main")
    before = all_objects(machine.root)

    code = world.project("blog", "git@example.com:acme/blog.git")
    causes = {team: "is a team store", code: "not a gitmem store", ".": "project's own", "../missing": "not be reached"}
    for url, cause in causes.items():
        with pytest.raises(GitmemError, match=cause):
            remote.adopt(machine.store, str(url))

    assert (machine.git("remote", "get-url", "origin"), all_objects(machine.root)) == (world.remote, before)


@pytest.mark.parametrize("branch", ["main", "master"])
def test_a_code_repository_set_by_hand_gets_nothing(world, branch):
    machine = world.machine(connected=False)
    git(world.shop, "push", world.remote, f"main:{branch}")
    machine.git("remote", "add", "origin", world.remote)
    with pytest.raises(GitmemError, match="not a gitmem store"):
        machine.sync()
    assert b"gitmem" not in all_objects(world.remote)


def test_a_remote_made_with_a_readme_is_taken_in(world):
    git(world.shop, "mv", "main.py", "README.md")
    git(world.shop, "commit", "--amend", "--no-edit")
    git(world.shop, "push", world.remote, "main")

    one, two = world.machine(), world.machine()

    assert one.git("rev-parse", "HEAD") == two.git("rev-parse", "HEAD")
    assert (two.root / "README.md").read_text().endswith("shop")
    assert_clean(two.root)


def test_the_background_syncs_only_a_remote_that_was_adopted(world):
    adopted, by_hand = world.machine(), world.machine(connected=False)
    by_hand.git("remote", "add", "origin", world.remote)
    for machine, text in ((adopted, "Goes out"), (by_hand, "Stays here")):
        machine.store.remember(text)
        background.tick(machine.store)
    assert world.machine().texts() == ["Goes out"]


def test_a_sync_that_keeps_failing_is_told_until_it_works(world):
    machine = world.machine()
    machine.store.remember("Waiting")
    (world.folder / "remote.git").rename(world.folder / "away")
    for _ in range(3):
        assert status.trouble(machine.store) == []
        background.tick(machine.store)

    assert "failed 3 times in a row" in status.trouble(machine.store)[0]
    (world.folder / "away").rename(world.remote)
    machine.sync()
    assert status.trouble(machine.store) == []


def test_being_offline_is_told_only_after_a_day(world):
    store = world.machine().store
    states = status.states(store, store.personal)
    now = states.load().tried
    states.update(failures=50, failing_since=now, error="Could not resolve host: example.com")
    assert status.trouble(store) == []
    states.update(failing_since=now - 2 * 86400)
    assert "first 2d ago" in status.trouble(store)[0]


def test_a_file_past_the_size_limit_that_a_pull_brings_is_named_and_not_shown(pair):
    one, two, id = pair
    one.store.get(id).path.write_text("Staging " * 600_000)
    one.git("commit", "--all", "--message", "Too large")
    one.git("push")

    assert len(two.sync().received) == 1

    assert "larger than 4 MB" in two.store.problems()[0].cause
    assert diffs.diff(two.store)[0].patch.endswith("+[4,800,000 bytes, too large to show]")
