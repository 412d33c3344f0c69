import pytest

from gitmem.learn import renames

SOURCE = "MAX_CONNECTIONS = 20\n" + "".join(f"def step_{n}(): ...\n" for n in range(20))


@pytest.fixture
def shop(gitmem):
    return gitmem.project


@pytest.fixture
def run_git(gitmem):
    return lambda folder, *arguments: gitmem.git(*arguments, cwd=folder)


@pytest.fixture
def memory(store, shop, run_git):
    (shop / "pool.py").write_text(SOURCE)
    run_git(shop, "add", ".")
    run_git(shop, "commit", "-m", "Add a pool")
    return store.remember("MAX_CONNECTIONS in pool.py is what the database allows")


def followed(store, memory):
    renames.follow(store)
    memory = store.get(memory.id)
    return memory.files, store.freshness(memory)


def test_committed_renames_are_followed_to_the_end(store, shop, run_git, memory):
    for old, new in [("pool.py", "a.py"), ("a.py", "dé pôt.py")]:
        run_git(shop, "mv", old, new)
        run_git(shop, "commit", "-m", "Move")
    assert store.freshness(memory) == "gone"
    assert followed(store, memory) == (("dé pôt.py",), "fresh")


def test_a_staged_rename_is_followed(store, shop, run_git, memory):
    run_git(shop, "mv", "pool.py", "db.py")
    assert followed(store, memory) == (("db.py",), "fresh")


@pytest.mark.parametrize(
    ("made", "expected"),
    [
        ({"db.py": SOURCE}, "db.py"),
        ({"db.py": SOURCE + "more"}, "pool.py"),
        ({"a.py": SOURCE, "b.py": SOURCE}, "pool.py"),
    ],
)
def test_a_plain_move_is_followed_only_to_the_one_file_with_the_same_bytes(
    store, shop, run_git, memory, made, expected
):
    (shop / "pool.py").unlink()
    for name, text in made.items():
        (shop / name).write_text(text)
    before = run_git(shop, "status", "--short")
    assert followed(store, memory)[0] == (expected,)
    assert run_git(shop, "status", "--short") == before


def test_a_file_that_is_only_alike_is_followed_if_it_bears_the_memory_out(gitmem, store, shop, run_git, memory):
    vague = store.remember("Take care with this one", files=["pool.py"])
    run_git(shop, "mv", "pool.py", "db.py")
    (shop / "db.py").write_text(SOURCE + "import os\n")
    run_git(shop, "commit", "-am", "Move")
    assert (followed(store, memory), followed(store, vague)) == ((("db.py",), "fresh"), (("pool.py",), "gone"))

    with gitmem.open() as user:
        (item,) = user.review.items()
        user.review.decide(item, "keep")
    assert (item.reason, store.get(vague.id).files) == ("pool.py seems to be db.py now", ("db.py",))


def test_switching_back_to_a_branch_without_the_rename(store, shop, run_git, memory):
    run_git(shop, "switch", "-c", "feature")
    run_git(shop, "mv", "pool.py", "db.py")
    run_git(shop, "commit", "-m", "Move")
    assert followed(store, memory) == (("db.py",), "fresh")
    run_git(shop, "switch", "main")
    assert followed(store, memory) == (("pool.py",), "fresh")


def test_a_deleted_file_stays_gone(store, shop, run_git, memory):
    run_git(shop, "rm", "pool.py")
    run_git(shop, "commit", "-m", "Remove")
    assert followed(store, memory) == (("pool.py",), "gone")
