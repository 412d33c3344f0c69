import uuid
from pathlib import Path

import pytest

from gitmem import settings
from gitmem.errors import GitmemError
from gitmem.project import branch, default_branch, holds_repositories, is_excluded, locate, parse_remote, working_in
from gitmem.project.exclusion import as_name
from tests.kit import Agent


def repo_of(gitmem, folder):
    with gitmem.memories(cwd=folder) as store:
        return store.repo


def commit(gitmem, folder):
    gitmem.git("commit", "-q", "--allow-empty", "-m", f"Start {uuid.uuid4()}", cwd=folder)


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:acme/shop.git",
        "https://github.com/Acme/Shop",
        "https://user:tok@github.com/acme/shop.git/",
        "ssh://git@ssh.github.com:443/acme/shop.git",
        "github.com-work:acme/shop",
    ],
)
def test_spellings_of_one_remote_agree(url):
    assert parse_remote(url) == ("github.com", "acme--shop")


def test_same_named_projects_stay_apart(gitmem):
    folders = [
        gitmem.new_project("work/app"),
        gitmem.new_project("personal/app"),
        gitmem.new_project("a/app", "git@github.com:a/app.git"),
        gitmem.new_project("b/app", "git@github.com:b/app.git"),
        gitmem.new_project("c/app", "git@gitlab.com:a/app.git"),
    ]
    assert len({repo_of(gitmem, folder) for folder in folders}) == 5


def test_worktrees_subfolders_and_clones_share_a_repo(gitmem):
    commit(gitmem, gitmem.project)
    gitmem.git("worktree", "add", "-q", "../tree", cwd=gitmem.project)
    gitmem.git("clone", "-q", "shop", "copy", cwd=gitmem.user_home)
    (inner := gitmem.project / "src/deep").mkdir(parents=True)
    https = gitmem.new_project("again", "https://github.com/acme/shop")
    for folder in (gitmem.user_home / "tree", gitmem.user_home / "copy", inner, https):
        assert repo_of(gitmem, folder) == "acme--shop"
    gitmem.git("config", "gitmem.repo", "Chosen", cwd=https)
    assert repo_of(gitmem, https) == "chosen"


def test_another_project_in_the_same_folder_inherits_nothing(gitmem):
    commit(gitmem, gitmem.project)
    with gitmem.memories() as store:
        store.remember("About the shop")
    gitmem.project.rename(gitmem.user_home / "elsewhere")
    commit(gitmem, gitmem.new_project("shop", "git@github.com:other/thing.git"))
    with gitmem.memories() as store:
        assert not store.cards()


def test_a_project_sees_only_its_own_and_global_memories(gitmem):
    gitmem.remember("Deploy the shop with rsync", "--pin")
    gitmem.remember("Deploy only on weekdays", "--global")
    other = gitmem.new_project("other", "git@github.com:acme/other.git")
    agent = Agent(gitmem, other)
    assert gitmem.found("deploy", cwd=other) == ["Deploy only on weekdays"]
    assert "rsync" not in agent.start() + agent.ask("deploy the shop with rsync")
    assert len(gitmem.found("deploy", "--all", cwd=other)) == 2


def test_a_session_stays_in_its_project_when_the_agent_changes_folder(gitmem, agent):
    agent.start()
    (joined_late := agent.new_session()).ask("Fix the build")
    agent.cwd = joined_late.cwd = gitmem.new_project("vendored", "git@github.com:acme/vendored.git")
    joined_late.stop()
    agent.turn("Remember that the linter is called by make lint")
    assert {memory["repo"] for memory in gitmem.json("list", "--all")} == {"acme--shop"}


def test_a_payload_with_no_folder_goes_to_default(gitmem):
    gitmem("hook", "claude-code", "UserPromptSubmit", stdin='{"prompt": "Remember that builds need Java 21"}')
    gitmem("index")
    assert [memory["repo"] for memory in gitmem.json("list", "--all")] == ["default"]


@pytest.mark.parametrize("pattern", ["acme--payroll", "payroll", "~/payroll"])
def test_an_excluded_project_and_its_worktree_leave_no_trace(machines, pattern):
    gitmem = machines(GITMEM_EXCLUDED_PROJECTS=pattern)
    folder = gitmem.new_project("payroll", "git@github.com:acme/payroll.git")
    commit(gitmem, folder)
    gitmem.git("worktree", "add", "-q", "../tree", cwd=folder)
    for cwd in (folder, gitmem.user_home / "tree"):
        agent = Agent(gitmem, cwd)
        agent.start()
        agent.run("cat salaries", "salaries")
        agent.cwd = gitmem.project
        agent.turn("Remember that salaries are paid monthly")
    assert "excluded" in gitmem.fails("remember", "salaries", cwd=folder)
    gitmem.stop()
    assert gitmem.traces_of("salaries") == gitmem.traces_of("payroll") == []


def test_an_excluded_project_takes_no_import_but_can_still_forget(gitmem, store):
    memory = store.remember("From before")
    gitmem.configure(excludedProjects=["acme--shop"])
    intake = store.acting(cwd=None).import_lines([b'{"repo": "acme--shop", "content": "New"}'])
    store.forget(memory.id)
    assert "excluded" in intake.errors[0] and not store.cards(everywhere=True)


def test_a_session_in_a_folder_of_repositories_works_in_one_of_them(gitmem):
    api = gitmem.new_project("work/api")
    gitmem.new_project("work/api/vendor/lib")
    gitmem.new_project("work/.cache/tool")
    top = str(api.parent)
    assert working_in(top, ["README.md", "api/vendor/lib/x.py"], gitmem.env) == str(api)
    assert working_in(top, [top, ".cache/tool/a", str(gitmem.project)], gitmem.env) == ""
    assert working_in(str(api), ["vendor/lib/x.py"], gitmem.env) == ""
    folders = (api.parent, api, gitmem.user_home / "absent")
    assert [holds_repositories(locate(folder)) for folder in folders] == [True, False, False]


def test_an_exclusion_holds_in_any_spelling_that_the_disk_takes_for_it(gitmem, monkeypatch):
    folder = gitmem.new_project("Work/Cafe\u0301")
    assert is_excluded(folder, ["CAFÉ"], gitmem.env)
    assert is_excluded(gitmem.user_home / "Gone/Secret/src", ["~/gone/secret"], gitmem.env)
    (gitmem.user_home / "work/café").mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr(Path, "samefile", lambda one, other: as_name(str(one)) == as_name(str(other)))
    assert is_excluded(folder / "src", ["~/work/café"], gitmem.env)
    assert not is_excluded(gitmem.project, ["~/work/café"], gitmem.env)


@pytest.mark.parametrize("options", [[], ["--ref-format=reftable"]])
def test_branches(gitmem, options):
    folder = gitmem.user_home / "app"
    gitmem.git("init", "-q", "-b", "trunk", *options, folder, cwd=gitmem.user_home, check=False)
    if not folder.exists():
        pytest.skip("this git is older than 2.45")
    commit(gitmem, folder)
    gitmem.git("worktree", "add", "-q", "-b", "fix/a", "../tree", cwd=folder)
    tree = locate(gitmem.user_home / "tree")
    assert (branch(tree), default_branch(tree), branch(locate(folder))) == ("fix/a", "trunk", "trunk")
    gitmem.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live", cwd=folder)
    gitmem.git("checkout", "-q", "--detach", cwd=folder)
    assert (branch(locate(folder)), default_branch(tree)) == ("", "live")


def test_exclusions_may_be_given_as_json_and_broken_json_is_refused():
    assert settings.convert("excluded_projects", '["~/a,b", "shop"]', "It") == ("~/a,b", "shop")
    with pytest.raises(GitmemError, match="no brackets"):
        settings.convert("excluded_projects", "[~/secret]", "It")
