import errno
import itertools
import os
import random
import threading
import time
from contextlib import suppress

import pytest

from gitmem.errors import Busy, GitmemError
from gitmem.git.message import Message
from gitmem.git.repository import Repository
from tests.git.helpers import assert_clean, git, key, put, save


def test_random_commits_give_the_trees_that_git_would(repository):
    dice, present = random.Random(1), set()
    # Names around `/` in sort order, and of every length that pads an index entry differently.
    names = ["a", "a-b", "a.b", "a0", "a b", "é", *("x" * length for length in range(1, 9))]
    for round in range(40):
        changes = dict.fromkeys(dice.sample(sorted(present), min(len(present), dice.randrange(3))))
        for _ in range(dice.choice([1, 2, 45])):
            changes[key(dice.choice(names), dice.choice(names[:5]), dice.choice(names[:3]))] = dice.randbytes(5)
        save(repository, changes)
        present = {path for path in present | set(changes) if changes.get(path, True)}
        if round % 8 == 0:
            git(repository.root, "gc", "--quiet")
        assert git(repository.root, "write-tree") == git(repository.root, "rev-parse", "HEAD^{tree}")

    assert set(git(repository.root, "ls-files", "*/*.md").split("\n")) == present
    assert repository.differences() == []
    assert_clean(repository.root)


def test_no_change_means_no_commit(repository):
    save(repository, {key("a"): b"a"})
    assert repository.commit_each([({key("a"): b"a", key("never"): None}, Message("Again"))]) is None
    assert repository.read(repository.blob_id(key("a"))) == b"a"


def test_a_folder_may_take_the_place_of_a_file(repository):
    save(repository, {"memories/shop": b"a file"})
    (repository.root / "memories/shop").unlink()
    save(repository, {key("a"): b"a"})
    assert_clean(repository.root)


@pytest.mark.parametrize("path", ["memories/../x.md", "memories/.GIT/x.md", "/x.md", "memories/a/b/.x.md.swp"])
def test_paths_that_git_cannot_keep_are_refused(repository, path):
    with pytest.raises(GitmemError, match="rename it"):
        repository.commit_each([({path: b"x"}, Message("Bad"))])


def test_what_the_user_staged_stays_staged(repository):
    for name, flag in (("staged", "--"), ("intended", "--intent-to-add")):
        put(repository.root, key(name), b"theirs")
        git(repository.root, "add", flag, key(name))

    save(repository, {key("ours"): b"ours"})

    assert git(repository.root, "status", "--porcelain") == f" A {key('intended')}\nA  {key('staged')}"


def test_a_file_newer_than_the_bytes_given_still_shows_as_changed(repository):
    put(repository.root, key("a"), b"new")
    os.utime(repository.root / key("a"), (1, 1))

    repository.commit_each([({key("a"): b"old"}, Message("Late"))])

    assert git(repository.root, "status", "--porcelain") == f" M {key('a')}"
    assert repository.differences() == [key("a")]


def test_a_same_size_edit_within_the_second_is_not_hidden_by_a_later_commit(repository):
    save(repository, {key("a"): b"8080"})
    time.sleep(0.02)
    put(repository.root, key("a"), b"9090")
    time.sleep(1)
    save(repository, {key("b"): b"b"})
    assert git(repository.root, "status", "--porcelain") == f" M {key('a')}"


def test_differences_are_regular_files_reached_through_no_link(repository, tmp_path):
    root = repository.root
    save(repository, {key("same"): b"1", key("edited"): b"1", key("gone"): b"1"})
    for path, data in {key("edited"): b"2", key("gone"): None, key("new"): b"", key("new") + "~": b""}.items():
        put(root, path, data)
    put(tmp_path, "outside/fact/private.md", b"private")
    (root / "memories/linked").symlink_to(tmp_path / "outside")
    (root / key("link")).symlink_to(tmp_path / "outside/fact/private.md")
    expected = [key("edited"), key("gone"), key("new")]

    assert repository.differences() == expected
    assert repository.differences([*expected, key("same"), key("link"), key("private", "linked")]) == expected


@pytest.mark.parametrize("damage", ["--index-version=4", "--split-index", "truncate", "delete"])
def test_an_index_in_another_form_is_rewritten(repository, damage):
    save(repository, {key("a" * 150): b"a"})
    index = repository.git_dir / "index"
    if damage == "truncate":
        index.write_bytes(index.read_bytes()[:200])
    elif damage == "delete":
        index.unlink()
    else:
        git(repository.root, "-c", "core.splitIndex=true", "update-index", damage)

    save(repository, {key("b"): b"b"})

    assert_clean(repository.root)


@pytest.mark.parametrize("marker", ["MERGE_HEAD", "rebase-merge", "index.lock", "refs/heads/main.lock", "FETCH_HEAD"])
def test_the_users_git_is_waited_for(repository, marker):
    (repository.git_dir / marker).touch()
    repository.repair()

    with pytest.raises(Busy):
        save(repository, {key("a"): b"a"})

    (repository.git_dir / marker).unlink()
    assert repository.busy() is None


def test_nothing_is_committed_on_a_detached_head(repository):
    git(repository.root, "checkout", "--detach")
    assert repository.busy() == "no branch is checked out"


def fail_at(step, failure, patch):
    """Make the given call, among those that change the disk, fail."""
    calls = itertools.count()
    for name in ("fsync", "link", "replace", "unlink"):
        real = getattr(os, name)
        patch.setattr(os, name, lambda *args, real=real: failure() if next(calls) == step else real(*args))


def full_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("failure", [lambda: os._exit(9), full_disk], ids=["killed", "full disk"])
def test_a_commit_cut_short_at_any_step_leaves_nothing_to_mend(repository, monkeypatch, failure):
    for step in itertools.count():
        if not (child := os.fork()):
            try:
                fail_at(step, failure, monkeypatch)
                save(repository, {key(f"n{step}"): b"%d" % step})
                os._exit(0)
            finally:
                os._exit(1)
        _, status = os.waitpid(child, 0)
        reopened = Repository(repository.root)
        assert reopened.busy() is None
        reopened.repair()
        assert git(repository.root, "diff", "--cached", "--name-only") == ""
        save(reopened, {key(f"n{step}"): b"%d" % step})
        if status == 0:
            break

    assert step > 15
    assert_clean(repository.root)


def test_no_commit_is_lost_beside_a_person_who_commits_and_collects(repository):
    theirs = []

    def person():
        for number in range(25):
            put(repository.root, path := key(f"hand{number}"), b"by hand")
            git(repository.root, "add", path, check=False)
            if git(repository.root, "commit", "-m", f"Hand {number}", check=False).startswith("["):
                theirs.append(f"Hand {number}")
            if number % 10 == 0:
                git(repository.root, "gc", "--quiet", check=False)

    thread, ours = threading.Thread(target=person), []
    thread.start()
    for number in itertools.takewhile(lambda _: thread.is_alive(), itertools.count()):
        with suppress(Busy):
            save(repository, {key(f"n{number}"): b"ours"}, f"Ours {number}")
            ours.append(f"Ours {number}")
        time.sleep(0.01)

    assert ours and theirs
    assert set(ours + theirs) <= set(git(repository.root, "log", "--format=%s").split("\n"))
    assert git(repository.root, "fsck", "--no-dangling") == ""


@pytest.mark.parametrize("form", ["--no-sparse-index", "--sparse-index"])
def test_what_a_sparse_checkout_leaves_out_is_not_missing(repository, form):
    save(repository, {key("a"): b"a", key("b"): b"b", key("c", "other"): b"c"})
    git(repository.root, "sparse-checkout", "set", "--cone", form, "memories/shop")
    put(repository.root, key("b"), None)
    assert not (repository.root / key("c", "other")).exists()
    assert repository.differences() == repository.differences([key("b"), key("c", "other")]) == [key("b")]
    save(repository, {key("b"): b"new"})
    assert repository.blob_id(key("c", "other")) and git(repository.root, "status", "--porcelain") == ""


@pytest.mark.parametrize("new", [key("Café"), key("cafe\u0301"), key("café", type="Fact")])
def test_a_rename_that_the_disk_takes_for_none_commits_one_name(repository, monkeypatch, new):
    monkeypatch.setattr("gitmem.git.worktree.ignores_case", lambda root: True)
    save(repository, {key("café"): b"a", key("other"): b"b"})
    put(repository.root, key("café"), None)
    put(repository.root, new, b"a")
    repository.commit_each([({key("café"): b"a", new: b"a"}, Message("As such a disk shows it"))])
    assert not repository.blob_id(key("café")) and repository.blob_id(key("other"))
    assert_clean(repository.root)


def test_a_commit_waits_for_an_index_that_windows_will_not_replace(repository, monkeypatch):
    replace, refusals = os.replace, [3]

    def refusing(source, target):
        if os.path.basename(target) == "index" and refusals[0]:
            refusals[0] -= 1
            error = PermissionError(errno.EACCES, "in use")
            error.winerror = 5
            raise error
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    assert save(repository, {key("a"): b"a"})
    monkeypatch.setattr("gitmem.files._READER_PATIENCE", 0)
    refusals[0] = 1000
    with pytest.raises(Busy):
        save(repository, {key("b"): b"b"})
    assert not list(repository.git_dir.rglob("*.lock"))
    refusals[0] = 0
    assert save(repository, {key("b"): b"b"})
    assert_clean(repository.root)


def test_a_shallow_clone_is_a_store(repository, create, tmp_path):
    save(repository, {key("a"): b"a"})
    git(tmp_path, "clone", "--depth=1", repository.root.as_uri(), "shallow")
    with pytest.raises(GitmemError, match="not a team one"):
        create("shallow", "team")
    assert save(create("shallow"), {key("b"): b"b"})


def test_maintenance_packs_only_when_due(repository):
    save(repository, {key("first"): b"first"})
    repository.maintain()
    assert "packs: 0" in git(repository.root, "count-objects", "-v")
    for number in range(55):
        save(repository, {key(f"n{number}"): b"%d" % number})

    repository.maintain()

    assert git(repository.root, "count-objects", "-v").startswith("count: 0\n")
    assert (repository.git_dir / "objects/info/commit-graphs").is_dir()
    assert repository.read(repository.blob_id(key("first"))) == b"first"
    assert_clean(repository.root)


def test_folders_nested_without_end_are_passed_over(repository):
    blob = git(repository.root, "hash-object", "-w", "store.json")
    git(repository.root, "update-index", "--add", "--cacheinfo", f"100644,{blob},memories/{'a/' * 1100}deep.md")
    git(repository.root, "commit", "-m", "Deep")
    put(repository.root, key("a"), b"a")
    assert repository.differences() == [key("a")]
