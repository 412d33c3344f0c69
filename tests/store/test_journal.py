"""The journal puts back what was lost before it left this store, and nothing else."""

import shutil

import pytest

from gitmem import Store
from gitmem.errors import GitmemError


@pytest.fixture
def remote(gitmem, store):
    gitmem.git("init", "-q", "--bare", "-b", "main", remote := gitmem.user_home / "remote.git", cwd=gitmem.user_home)
    store.remember("First")
    gitmem.git("remote", "add", "origin", remote)
    gitmem.git("push", "-q", "origin", "main")
    return remote


def titles(store):
    store.index()
    return sorted(card.title for card in store.cards())


def test_a_write_that_was_never_pushed_survives_a_reset(gitmem, store, remote):
    store.remember("Acknowledged")
    gitmem.git("reset", "-q", "--hard", "origin/main")
    assert titles(store) == ["Acknowledged", "First"]
    gitmem.assert_clean()


@pytest.mark.parametrize("then", [(), ("push", "-qf", "origin", "main")])
def test_a_write_that_was_pushed_and_taken_out_stays_out(gitmem, store, remote, then):
    store.remember("The vault code")
    gitmem.git("push", "-q", "origin", "main")
    gitmem.git("reset", "-q", "--hard", "HEAD~1")
    gitmem.git(*then or ["status"])
    assert titles(store) == ["First"]


def test_a_write_that_was_scrubbed_before_any_push_stays_out(gitmem, store, remote):
    store.remember("The vault code")
    gitmem.git("reset", "-q", "--hard", "HEAD~1")
    gitmem.git("reflog", "expire", "--expire=now", "--all")
    gitmem.git("gc", "-q", "--prune=now")
    assert titles(store) == ["First"]


@pytest.mark.parametrize("other", ["elsewhere", "new", "clone", "older copy"])
def test_another_store_gets_none_of_this_ones_writes(gitmem, store, remote, other):
    shutil.copytree(gitmem.root, copy := gitmem.user_home / "copy")
    store.remember("The dentist is on Tuesday")
    env = gitmem.env
    if other == "elsewhere":
        env = env | {"GITMEM_STORE": str(gitmem.user_home / "work")}
    else:
        shutil.rmtree(gitmem.root)
    if other == "clone":
        gitmem.git("clone", "-q", remote, gitmem.root, cwd=gitmem.home)
    if other == "older copy":
        copy.rename(gitmem.root)

    # The same process goes on, as a worker would.
    second = Store.on(store.runtime, store.caller._replace(env=env))
    second.remember("Standup is at ten")

    assert "The dentist is on Tuesday" not in titles(second)
    assert "dentist" not in gitmem.git("log", "--all", "-p", cwd=second.files.path())


def test_a_sparse_checkout_is_no_deletion(gitmem, store):
    diary = store.acting(repo="diary").remember("Dentist on Friday")
    store.remember("Prices in cents")
    gitmem.git("sparse-checkout", "set", "memories/acme--shop")
    store.remember("Tax is included")
    store.index()
    assert not diary.path.exists() and diary.key in gitmem.git("ls-tree", "-r", "HEAD")


def test_a_store_that_cannot_take_a_commit_refuses_before_writing(gitmem, store):
    store.remember("First")
    gitmem.git("config", "extensions.objectFormat", "sha256")
    with gitmem.open() as reopened, pytest.raises(GitmemError, match="sha256"):
        reopened.remember("A zebra")
    assert not list(gitmem.root.rglob("a-zebra*"))


def test_a_commit_that_fails_is_no_refusal_and_is_made_later(gitmem):
    with gitmem.open() as store:
        store.remember("First")
        (obstacle := gitmem.root / ".git/gitmem-ref").mkdir()
        memory = store.remember("A zebra")
        assert memory.path.exists() and "gitmem-ref" in store.waiting().cause
        obstacle.rmdir()
        assert store.index() and not store.waiting().writes
    gitmem.assert_clean()


def test_a_refusal_names_the_link_that_caused_it(gitmem, store):
    store.remember("First")
    (folder := gitmem.root / "memories/acme--shop").rename(gitmem.user_home / "vault")
    folder.symlink_to(gitmem.user_home / "vault")
    with gitmem.open() as reopened:
        with pytest.raises(GitmemError, match=f"{folder} is a symbolic link"):
            reopened.remember("A zebra")
        assert [problem.path for problem in reopened.problems()] == [folder]
