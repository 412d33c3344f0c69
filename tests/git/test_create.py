from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath

import pytest

from gitmem.errors import GitmemError
from gitmem.git import config
from gitmem.git.skeleton import FIRST_COMMITS
from tests.git.helpers import assert_clean, git, key, put, save


@pytest.mark.parametrize("kind", FIRST_COMMITS)
def test_stores_of_a_kind_start_alike_without_the_git_program(create, monkeypatch, kind):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        one, two = create("one", kind), create("two", kind)

    assert one.head() == two.head()
    assert git(one.root, "rev-list", "--max-parents=0", "HEAD") == FIRST_COMMITS[kind]
    assert git(one.root, "ls-tree", FIRST_COMMITS[kind]) == ""
    assert_clean(one.root)


def test_many_may_create_one_store_at_once(create):
    with ThreadPoolExecutor(6) as pool:
        repositories = list(pool.map(lambda _: create(), range(6)))
    assert_clean(repositories[0].root)


def test_notes_written_before_the_store_are_kept(create, tmp_path):
    put(tmp_path / "store", key("early"), b"early")
    assert create().differences() == [key("early")]


@pytest.mark.parametrize("pushed", [False, True])
def test_a_clone_of_a_remote_whose_head_is_master_is_adopted(create, repository, tmp_path, pushed):
    git(tmp_path, "init", "--bare", "--initial-branch=master", "remote")
    if pushed:
        save(repository, {key("a"): b"a"})
        git(repository.root, "push", "../remote", "main")
    git(tmp_path, "clone", "remote", "clone")

    clone = create("clone")

    assert (clone.head(), clone.branch()) == (repository.head(), "refs/heads/main")
    assert_clean(clone.root)


def test_what_is_not_our_store_is_refused_untouched(create, repository, tmp_path):
    git(tmp_path, "init", "code")
    git(tmp_path / "code", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "Start")
    put(tmp_path, "documents/tax.pdf", b"")
    settings = (tmp_path / "code/.git/config").read_bytes()

    for name, kind, cause in [("code", "personal", "not a gitmem"), ("documents", "team", "tax.pdf")]:
        with pytest.raises(GitmemError, match=cause):
            create(name, kind)
    with pytest.raises(GitmemError, match="is a personal store"):
        create("store", "team")
    save(repository, {"store.json": b'{"format": 2, "kind": "personal"}'})
    with pytest.raises(GitmemError, match="upgrade"):
        create()
    assert (tmp_path / "code/.git/config").read_bytes() == settings


def test_two_stores_pull_and_push_whatever_the_global_settings(create, tmp_path, gitconfig):
    (tmp_path / "ignore").write_text("build\n")
    gitconfig.write_text(
        "[commit]\ngpgsign = true\n[pull]\nrebase = true\nff = only\n[user]\nuseConfigOnly = true\n"
        f"[core]\nautocrlf = true\nexcludesFile = {tmp_path}/ignore\n[feature]\nmanyFiles = true\n"
    )
    git(tmp_path, "init", "--bare", "remote")
    one, two = create("one"), create("two")
    for repository, data in ((one, b"unix\n"), (two, b"windows\r\n")):
        git(repository.root, "remote", "add", "origin", "../remote")
        save(repository, {key(repository.root.name, "build"): data})

    for repository, command in ((one, "push"), (two, "pull"), (two, "push"), (one, "pull")):
        git(repository.root, command)

    assert (one.root / key("two", "build")).read_bytes() == b"windows\r\n"
    assert (two.root / key("one", "build")).read_bytes() == b"unix\n"
    assert_clean(one.root)


def test_the_stand_in_identity_gives_way_to_the_users(create, repository, gitconfig):
    assert repository.author() == ""
    gitconfig.write_text("[user]\nname = Zoë O'Neil\nemail = zoe@example.com\n", encoding="utf-8")

    save(create(), {key("a"): b"a"})

    assert git(repository.root, "log", "-1", "--format=%an %ae") == "Zoë O'Neil zoe@example.com"
    assert git(repository.root, "config", "user.name") == repository.author() == "Zoë O'Neil"


@pytest.mark.parametrize("own", [False, True])
def test_the_first_pre_push_hook_is_replaced_and_the_users_own_is_not(create, repository, own):
    first = (Path(__file__).parents[1] / "sync/first-pre-push").read_bytes() + (b"make lint\n" if own else b"")
    (repository.git_dir / "hooks/pre-push").write_bytes(first)
    assert ((create().git_dir / "hooks/pre-push").read_bytes() == first) is own


def test_the_driver_is_named_so_that_sh_finds_it_on_windows(repository, monkeypatch):
    monkeypatch.setattr(config, "executable", lambda: PureWindowsPath(r"C:\Program Files\gitmem.exe"))
    config.apply(repository.git_dir, "personal")
    assert (
        git(repository.root, "config", "merge.gitmem.driver") == "'C:/Program Files/gitmem.exe' merge-driver %O %A %B"
    )
