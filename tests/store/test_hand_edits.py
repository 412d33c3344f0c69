import os
import subprocess

import pytest

from tests.kit import ANTHROPIC_KEY, Agent, eventually


def test_the_very_next_search_sees_any_kind_of_save(either):
    path = either.write("acme--shop/fact/a.md", "alpha")
    assert either.found("alpha") == ["alpha"]

    times = path.stat()
    path.write_text("bravo")
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert either.found("alpha bravo") == ["bravo"]

    either.write("acme--shop/fact/.a.md.swp", "swap")
    either.write("acme--shop/fact/a.md~", "swap")
    either.write("acme--shop/fact/a.tmp", "charlie").replace(path)
    assert either.found("bravo charlie swap") == ["charlie"]

    path.parent.rename(path.parent.with_name("lesson"))
    assert [hit["type"] for hit in either.json("search", "charlie")] == ["lesson"]

    either("index")
    either.git("checkout", "-q", "-b", "side")
    either.git("rm", "-qr", "memories/acme--shop/lesson/a.md")
    either.git("commit", "-qm", "Drop")
    assert either.found("charlie") == []
    either.git("checkout", "-q", "main")
    assert either.found("charlie") == ["charlie"]


def test_the_worker_commits_an_edit_once_it_settles(gitmem):
    path = gitmem.remember("Staging is on 8080")["path"]
    with open(path, "a") as file:
        file.write("And on 9090.\n")
    eventually(lambda: gitmem.git("log", "-1", "--format=%s") == "Edit: Staging is on 8080\n")
    eventually(lambda: gitmem.git("--no-optional-locks", "status", "--porcelain") == "")


def test_indexing_changes_no_byte_of_a_thousand_notes(gitmem, store):
    store.index()
    notes = {
        gitmem.write(f"acme--shop/idea/Note {n}.md", data := f"\ufeffnote {n}\r\n".encode()): data for n in range(1000)
    }
    store.index()
    assert len(store.cards()) == 1000 and all(path.read_bytes() == data for path, data in notes.items())
    gitmem.assert_clean()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"---\ntitle: x\nzebra", ":1: the front matter is never closed"),
        (b"<<<<<<< a\nzebra\n=======\n>>>>>>> b\n", ":1: it holds git conflict markers"),
        (b"zebra \xe9", ":1: it is not UTF-8"),
        (f"zebra\n{ANTHROPIC_KEY}".encode(), ":2: it holds a secret"),
    ],
)
def test_one_bad_file_is_named_and_left_alone_and_the_rest_work(gitmem, store, data, cause):
    store.remember("A good zebra")
    path = gitmem.write("acme--shop/fact/bad.md", data)
    store.index()

    assert [hit.memory.content for hit in store.search("zebra")] == ["A good zebra"]
    assert str(store.problems()[0]).startswith(f"{path}{cause}")
    assert path.read_bytes() == data and "bad.md" not in gitmem.git("ls-tree", "-r", "HEAD")
    assert set(gitmem.traces_of(ANTHROPIC_KEY[13:])) <= {"store/memories/acme--shop/fact/bad.md"}

    store.forget("bad")
    assert not store.problems() and "git" not in gitmem.traces_of(ANTHROPIC_KEY[13:])
    assert store.restore("bad").path.read_bytes() == data


def test_no_symlink_is_followed(gitmem, store):
    store.remember("Anything")
    (outside := gitmem.user_home / "outside/fact").mkdir(parents=True)
    (outside / "x.md").write_text("confidential")
    (gitmem.root / "memories/acme--shop/fact/link.md").symlink_to(outside / "x.md")
    (gitmem.root / "memories/acme--shop/linked").symlink_to(outside)
    (gitmem.root / "memories/_global").symlink_to(outside.parent)
    store.index()
    assert not store.search("confidential", everywhere=True) and gitmem.traces_of("confidential") == [
        "store/memories/acme--shop/fact/link.md"
    ]
    assert len(store.problems()) == 3 and all("symbolic link" in problem.cause for problem in store.problems())


def test_deleting_a_file_is_a_forget_and_moving_one_is_not(gitmem, store):
    gone, moved = store.remember("Gone soon"), store.remember("Moved soon")
    gone.path.unlink()
    gitmem.write(f"acme--shop/lesson/{moved.id}.md", moved.path.read_bytes())
    moved.path.unlink()
    store.index()
    assert gitmem.git("log", "-2", "--format=%s").splitlines() == ["Forget: Gone soon", "Move: Moved soon"]
    assert [memory.id for memory in store.forgotten()] == [gone.id]


@pytest.mark.parametrize(("answer", "left"), [("forget", 0), ("restore", 21)])
def test_a_mass_deletion_waits_for_the_user(gitmem, store, answer, left):
    store.index()
    paths = [gitmem.write(f"acme--shop/fact/n{n}.md", f"note {n}") for n in range(21)]
    store.index()
    for path in paths:
        path.unlink()
    store.index()
    assert gitmem.git("ls-tree", "-r", "HEAD").count("fact/") == 21
    assert "21 memory files were deleted" in Agent(gitmem).hook("SessionStart")["systemMessage"]

    assert "21 memories" in gitmem(answer, "--deleted")
    assert len(gitmem.json("list")) == left and not gitmem.json("status")["warnings"]
    gitmem.assert_clean()


def test_the_cache_can_be_deleted_or_damaged_at_any_time(either):
    either.remember("Survives anything")
    either("index")
    either.stop()
    for path in (either.home / "cache").rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert either.found("survives") == ["Survives anything"]
    either("index", "--rebuild")
    assert either.found("survives") == ["Survives anything"]


def test_a_file_past_the_size_limit_is_never_archived_in_part(gitmem):
    path = gitmem.write("acme--shop/fact/big.md", text := "zebra " * 1_000_000)
    assert "larger than 4 MB" in gitmem.fails("forget", "big")
    assert path.read_text() == text


def test_a_very_deep_folder_is_named_and_the_rest_is_found(either):
    either.remember("Staging is on 8080")
    folder = either.root / "memories/acme--shop/fact"
    subprocess.run(["mkdir", "-p", "a/" * 1200], cwd=folder, check=True)
    try:
        assert either.found("staging") == ["Staging is on 8080"]
        assert "fact/a/a/a" in either("status")
        assert either.remember("Production is on 443")
    finally:
        subprocess.run(["rm", "-r", "a"], cwd=folder, check=True)


def test_two_names_that_a_disk_takes_for_one_do_not_overwrite_each_other(gitmem, store, monkeypatch):
    store.index()
    upper = gitmem.write("acme--shop/fact/API.md", "upper")
    gitmem.write("acme--shop/fact/api.md", "lower")
    store.index()
    monkeypatch.setattr("gitmem.git.worktree.ignores_case", lambda root: True)
    upper.write_text("lower")  # as git leaves it on such a disk
    store.index()
    assert gitmem.git("show", "HEAD:memories/acme--shop/fact/API.md") == "upper"
    assert "takes its name and another's for the same" in store.problems()[0].cause
