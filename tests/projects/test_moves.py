"""Memories move only when that is certain, or when the user says so."""

import shutil
import uuid

import pytest

from gitmem.errors import GitmemError, Refused
from gitmem.project import locate
from gitmem.project.remotes import Remote
from gitmem.state.notices import Notices
from gitmem.state.projects import Checkouts, NameOwners


@pytest.fixture
def at(gitmem):
    """The store as a folder sees it, with certain moves made."""
    with gitmem.open() as store:

        def open_at(folder):
            here = store.acting(cwd=folder)
            here.projects.follow()
            return here

        yield open_at


def texts(store):
    return sorted(memory.content for memory in store.memories())


def notices(store):
    return " ".join(notice.text for notice in Notices(store._memories.database).waiting(store.repo).values())


def started(gitmem, name, remote=None):
    folder = gitmem.new_project(name, remote)
    gitmem.git("commit", "-q", "--allow-empty", "-m", f"Start {uuid.uuid4()}", cwd=folder)
    return folder


def set_origin(gitmem, folder, name):
    gitmem.git("config", "remote.origin.url", f"git@github.com:{name}.git", cwd=folder)


def test_memories_follow_a_folder_that_is_renamed_and_gains_git_and_a_remote(gitmem, at):
    (folder := gitmem.user_home / "young").mkdir()
    (folder / "notes.txt").write_text("")
    at(folder).remember("Born plain")
    at(folder).remember("hush", secret=True)
    at(folder).projects.group("all")
    folder = folder.rename(folder.with_name("older"))
    assert texts(at(folder)) == ["Born plain"]
    gitmem.git("init", "-q", cwd=folder)
    set_origin(gitmem, folder, "acme/young")

    with gitmem.open(cwd=folder) as store:
        before = sorted(gitmem.root.rglob("*.md"))
        assert (store.repo, texts(store)) == ("acme--young", ["Born plain"])
        assert sorted(gitmem.root.rglob("*.md")) == before
    store = at(folder)
    assert [memory.repo for memory in store.memories()] == ["acme--young"]
    assert [hit.memory.repo for hit in store.search("hush", secret=True)] == ["acme--young"]
    assert store.projects.groups() == {"all": ["acme--young"]} and not notices(store)
    gitmem.assert_clean()


def test_a_copy_with_a_new_remote_neither_takes_nor_reads_the_originals(gitmem, at):
    original = started(gitmem, "payroll", "git@github.com:acme/payroll.git")
    at(original).remember("Layoffs in March")
    copy = shutil.copytree(original, gitmem.user_home / "oss")
    at(copy)
    set_origin(gitmem, copy, "me/oss")
    assert (texts(at(copy)), texts(at(original))) == ([], ["Layoffs in March"])
    assert "gitmem project move acme--payroll" in notices(at(copy))


def test_a_changed_remote_reads_its_earlier_memories_until_the_user_decides(gitmem, at):
    folder = started(gitmem, "app", "git@github.com:acme/first.git")
    memory = at(folder).remember("Tea is at five")
    set_origin(gitmem, folder, "acme/second")
    assert texts(at(folder)) == ["Tea is at five"] and memory.path.exists()
    assert "gitmem project move acme--first" in notices(at(folder))
    with pytest.raises(Refused):
        at(folder).acting(agent=True).projects.move("acme--first")
    assert at(folder).projects.separate() == ["acme--first"]
    assert texts(at(folder)) == [] and not notices(at(folder))

    assert "--yes" in gitmem.fails("project", "move", "acme/first", cwd=folder)
    assert gitmem("project", "move", "acme/first", "-y", cwd=folder) == "Moved 1 memory to acme--second.\n"
    stale = started(gitmem, "stale", "git@github.com:acme/first.git")
    assert (at(stale).repo, texts(at(stale))) == ("acme--second", ["Tea is at five"])
    at(stale).projects.separate()
    assert (at(stale).repo, texts(at(stale))) == ("acme--first", [])
    gitmem.assert_clean()


@pytest.mark.parametrize(("first", "remote"), [("plain", "git@x.test:o/b"), ("git", "git@x.test:o/b"), ("git", None)])
def test_a_stranger_in_a_reused_folder_inherits_nothing(gitmem, at, first, remote):
    folder = gitmem.user_home / "app"
    started(gitmem, "app") if first == "git" else folder.mkdir()
    memory = at(folder).remember("About the first")
    shutil.rmtree(folder)
    started(gitmem, "app", remote)
    assert texts(at(folder)) == [] and memory.path.exists()
    assert f"gitmem project move {memory.repo}" in notices(at(folder))
    assert at(folder).projects.move(memory.repo) == 1 and texts(at(folder)) == ["About the first"]


def test_a_project_that_made_way_for_another_keeps_its_memories(gitmem, at):
    folder = started(gitmem, "app")
    at(folder).remember("About the first")
    aside = folder.rename(folder.with_name("app-old"))
    at(started(gitmem, "app")).remember("About the second")
    assert (texts(at(aside)), texts(at(folder))) == (["About the first"], ["About the second"])


def test_a_file_that_is_held_back_is_not_moved_into_git(gitmem, at):
    gitmem.write("old/fact/good.md", "Fine")
    held = gitmem.write("old/fact/bad.md", "DB_PASSWORD=" + "hunter2" * 2)
    assert at(gitmem.project).projects.move("old") == 1
    assert held.exists() and "git" not in gitmem.traces_of("hunter2")


@pytest.mark.parametrize("url", ["git@work:acme/shop.git", "ssh://me.github.com/acme/shop", "gh:acme/shop", "a:shop"])
def test_aliases_of_one_remote_are_one_repo(gitmem, at, url):
    at(gitmem.project).remember("The queue is called parcels")
    (ssh := gitmem.user_home / ".ssh").mkdir()
    (ssh / "config").write_text("Host w* !work\n HostName other.test\nHost *\nInclude ~/.ssh/more*\n")
    (ssh / "more").write_text('Host work *.github.com # mine\r\n\tHostname="ssh.github.com"\r\n')
    gitmem.git("config", "--global", "url.git@github.com:.insteadOf", "gh:")
    gitmem.git("config", "--global", "url.git@work:acme/.insteadOf", "a:")
    gitmem.git("config", "--global", "url.https://mirror.test/hub/.insteadOf", "git@github.com:")
    assert texts(at(gitmem.new_project("again", url))) == ["The queue is called parcels"]
    assert at(gitmem.project).repo == "acme--shop"


@pytest.mark.parametrize(("first", "second"), [("github.com", "work"), ("work", "github.com")])
def test_repos_that_an_alias_had_split_come_together(gitmem, at, first, second):
    split = Remote(second, "acme--app").name_on_second_host
    gitmem.write("acme--app/.origin", f"{first}\n")
    gitmem.write("acme--app/fact/one.md", "One")
    gitmem.write(f"{split}/fact/two.md", "Two")
    (gitmem.user_home / ".ssh").mkdir()
    (gitmem.user_home / ".ssh/config").write_text("Host work\nHostName github.com\n")
    for host in (second, first):
        store = at(gitmem.new_project(host, f"git@{host}:acme/app.git"))
        assert (store.repo, texts(store)) == ("acme--app", ["One", "Two"])


def test_a_dotfiles_repository_owns_only_what_it_tracks(gitmem, at):
    home = gitmem.user_home
    for name in ("a", "b", ".config/nvim"):
        (home / name).mkdir(parents=True)
    (home / ".config/nvim/init.lua").write_text("")
    gitmem.git("init", "-q", cwd=home)
    gitmem.git("add", ".config", cwd=home)
    at(home / "a").remember("Only for a", secret=True)
    assert len({at(home / name).repo for name in ("a", "b", ".")}) == 3
    assert at(home / ".config/nvim").repo == at(home).repo
    assert ".gitmem" not in gitmem.git("status", "--porcelain", cwd=home)


def test_what_version_1_knew_of_projects_still_holds(gitmem, at):
    home, database = gitmem.user_home, at(gitmem.project)._memories.database
    gitmem.git("init", "-q", cwd=home)
    (home / "plain").mkdir()
    young = started(gitmem, "young")
    went_along = started(gitmem, "along", "git@github.com:acme/before.git")
    rows = {home: ("dots", "dots"), young: (locate(young).name,) * 2, went_along: ("acme--before", "acme--after")}
    commit = gitmem.git("rev-parse", "HEAD", cwd=young).strip()
    released = {"host:acme--after": ["gitlab.com"]}
    for folder, (name, repo) in rows.items():
        released[f"project:{folder}"] = {"name": name, "repo": repo, "commit": commit, "chosen": False, "remote": ""}
        gitmem.write(f"{repo}/fact/{folder.name}.md", f"In {folder.name}")
    for table in (Checkouts, NameOwners):
        table(database).carry_over(released)
    set_origin(gitmem, young, "acme/young")

    assert [(memory.repo, memory.content) for memory in at(young).memories()] == [("acme--young", "In young")]
    assert texts(at(went_along)) == ["In along"]
    assert texts(at(home / "plain")) == [f"In {home.name}"] and "separate" in notices(at(home / "plain"))
    assert at(home / "plain").projects.current().earlier == []
    assert at(gitmem.new_project("rival", "git@github.com:acme/after.git")).repo != "acme--after"


@pytest.mark.parametrize("pattern", ["acme/api", "backend", "~/backend"])
def test_a_group_shares_memories_and_exclusions_win(gitmem, at, pattern):
    api = gitmem.new_project("backend", "git@github.com:acme/api.git")
    at(api).remember("Prices are in cents")
    with pytest.raises(Refused):
        at(api).acting(agent=True).projects.group("shop")
    at(gitmem.project).projects.group("shop", ["acme/api", "acme/shop"])
    assert texts(at(gitmem.project).acting(agent=True)) == ["Prices are in cents"]
    assert texts(at(gitmem.new_project("other"))) == []
    assert at(gitmem.project).remember("Buttons are green").repo == "acme--shop"
    gitmem.configure(groups={"shop": ["acme--api", "acme--shop"]}, excludedProjects=[pattern])
    assert (texts(at(gitmem.project)), texts(at(api))) == (["Buttons are green"], ["Prices are in cents"])


def test_groups_by_command(gitmem, at):
    gitmem.new_project("api", "git@github.com:acme/api.git")
    assert gitmem("project", "group", "Shop", ".", "../api") == "Group shop: acme--api, acme--shop\n"
    assert gitmem.json("project")["groups"] == {"shop": ["acme--api", "acme--shop"]}
    projects = at(gitmem.project).projects
    with pytest.raises(GitmemError, match="acme--apii is unknown"):
        projects.group("shop", ["acme/apii"])
    with pytest.raises(GitmemError, match="not in the group"):
        projects.ungroup("shop", ["typo"])
    assert projects.ungroup("shop", ["acme/api"]) == ["acme--shop"]
    assert projects.ungroup("shop") == [] and projects.groups() == {}
