import pytest

from gitmem.learn import renames

SOURCE = "MAX_CONNECTIONS = 20\n" + "".join(f"def step_{n}(): ...\n" for n in range(20))


@pytest.fixture
def memory(mine, shop, run_git):
    (shop / "pool.py").write_text(SOURCE)
    run_git(shop, "add", ".")
    run_git(shop, "commit", "-m", "Add a pool")
    return mine.remember("MAX_CONNECTIONS in pool.py is what the database allows")


def followed(store, memory):
    renames.follow(store)
    memory = store.get(memory.id)
    return memory.files, store.freshness(memory)


def test_committed_renames_are_followed_to_the_end(mine, shop, run_git, memory):
    for old, new in [("pool.py", "a.py"), ("a.py", "dé pôt.py")]:
        run_git(shop, "mv", old, new)
        run_git(shop, "commit", "-m", "Move")
    assert mine.freshness(memory) == "gone"
    assert followed(mine, memory) == (("dé pôt.py",), "fresh")


def test_a_staged_rename_is_followed(mine, shop, run_git, memory):
    run_git(shop, "mv", "pool.py", "db.py")
    assert followed(mine, memory) == (("db.py",), "fresh")


def test_a_plain_move_is_followed_and_an_edit_made_with_it_still_shows(mine, shop, run_git, memory):
    (shop / "pool.py").unlink()
    (shop / "other.py").write_text("unrelated = 1\n")
    (shop / "db.py").write_text(SOURCE.replace("MAX_CONNECTIONS", "LIMIT"))
    before = run_git(shop, "status", "--short")
    assert followed(mine, memory) == (("db.py",), "changed")
    assert run_git(shop, "status", "--short") == before


def test_switching_back_to_a_branch_without_the_rename(mine, shop, run_git, memory):
    run_git(shop, "switch", "-c", "feature")
    run_git(shop, "mv", "pool.py", "db.py")
    run_git(shop, "commit", "-m", "Move")
    assert followed(mine, memory) == (("db.py",), "fresh")
    run_git(shop, "switch", "main")
    assert followed(mine, memory) == (("pool.py",), "fresh")


def test_a_deleted_file_stays_gone(mine, shop, run_git, memory):
    run_git(shop, "rm", "pool.py")
    run_git(shop, "commit", "-m", "Remove")
    assert followed(mine, memory) == (("pool.py",), "gone")
