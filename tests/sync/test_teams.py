import pytest

from gitmem.errors import GitmemError, Refused
from gitmem.git.repository import Repository
from gitmem.history import undo
from gitmem.state.teams import Memberships
from gitmem.sync import guard, sharing, teams
from tests.git.helpers import assert_clean, git, put
from tests.sync.machines import all_objects


@pytest.fixture
def url(world):
    return world.bare("team")


@pytest.fixture
def member(world, url):
    machine = world.machine(connected=False)
    teams.join(machine.store, url)
    return machine


def test_a_teammate_on_a_fork_lands_in_the_same_folder(world, url, member):
    shared = sharing.share(
        member.store, [member.store.acting(session="s1").remember("Prices are in cents").id]
    ).memories[0]
    member.sync()
    git(world.folder, "clone", world.shop, "fork")
    git(world.folder / "fork", "remote", "set-url", "origin", "git@example.com:bob/store-front.git")
    bob = world.machine(world.folder / "fork", connected=False)

    team = teams.join(bob.store, url)

    assert team.projects == {"bob--store-front": "acme--shop"}
    for machine in (member, bob):
        [hit] = machine.store.search("cents")
        assert (hit.memory.id, hit.memory.store, hit.memory.author, hit.memory.session) == (
            shared.id,
            "team",
            "Ada",
            "",
        )


def test_undoing_a_share_takes_the_memory_back_from_the_team(member):
    store = member.store
    sharing.share(store, [store.remember("Prices are in cents").id])

    undo.last_change(store)
    assert [(memory.store, memory.content) for memory in store.memories()] == [("personal", "Prices are in cents")]
    undo.last_change(store)
    assert member.texts() == []


def test_nothing_reaches_the_team_unless_shared(url, member):
    store = member.store
    private = [
        store.remember("private global", everywhere=True),
        store.remember("private secret", secret=True),
        store.remember("private record", type="session"),
        store.acting(repo="other").remember("private project"),
    ]
    store.remember("private fact")
    for memory in private:
        with pytest.raises(Refused):
            sharing.share(store, [memory.id])
    with pytest.raises(Refused):
        sharing.share(store.acting(agent=True), ["private-fact"])
    store.remember("For everyone", team=True)

    member.sync()

    assert b"For everyone" in all_objects(url) and b"private" not in all_objects(url)


def test_a_session_record_copied_into_the_team_by_hand_is_not_pushed(url, member):
    put(member.store.store_dir("team").root, "memories/acme--shop/session/copied.md", b"private record\n")
    with pytest.raises(Refused, match="no team gets"):
        member.sync()
    assert b"private" not in all_objects(url)


@pytest.mark.parametrize("manifest", [b'{"format": 1, "kind": "personal"}', b"damaged"])
def test_a_changed_manifest_does_not_make_a_team_store_personal(world, url, member, manifest):
    root = member.store.store_dir("team").root
    put(root, "store.json", manifest)
    put(root, "memories/acme--shop/session/copied.md", b"private record\n")
    git(root, "add", ".")
    git(root, "commit", "-m", "Tidy up")

    with pytest.raises(Refused, match="no team gets"):
        guard.check_outgoing(Repository(root), git(root, "rev-parse", "HEAD"), "origin/main")
    with pytest.raises(GitmemError, match=r"is a team store|not a gitmem store"):
        Repository.create(root, "personal")


def test_a_team_cannot_reach_beyond_its_project(world, url, member):
    mine = member.store.remember("My own rule")
    git(world.folder, "clone", "--branch=main", url, "clone")
    clone = world.folder / "clone"
    put(world.folder, "private/fact/outside.md", b"Outside the store\n")
    put(clone, "memories/acme--shop/fact/loud.md", f"---\npinned: true\nsupersedes: [{mine.id}]\n---\nLoud\n".encode())
    put(clone, "memories/_global/fact/global.md", b"Everywhere\n")
    put(clone, "memories/other/fact/other.md", b"Other project\n")
    (clone / "memories/acme--shop/linked").symlink_to(world.folder / "private/fact")
    (clone / "memories/acme--shop/fact/link.md").symlink_to(world.folder / "private/fact/outside.md")
    for command in (["add", "."], ["commit", "-m", "Overreach"], ["push"]):
        git(clone, *command)
    member.store.remember("Makes it a merge", team=True)

    member.sync()

    assert not {"Outside the store", "Everywhere", "Other project"} & set(member.texts())
    assert member.store.search("own rule")[0].memory.id == mine.id
    assert member.store.acting(repo="other").cards() == []
    assert_clean(member.store.store_dir("team").root)


def test_the_personal_remote_cannot_be_joined(world):
    machine = world.machine()
    with pytest.raises(GitmemError, match="is a personal store"):
        teams.join(machine.store, world.remote)
    assert not machine.store.home.teams.exists()


def test_leaving_waits_for_unpushed_work_and_one_may_join_again(url, member):
    member.store.remember("For everyone", team=True)
    with pytest.raises(GitmemError, match="gitmem sync"):
        teams.leave(member.store)
    member.sync()

    teams.leave(member.store)

    assert (member.texts(), teams.teams(member.store), list(member.store.home.teams.iterdir())) == ([], [], [])
    teams.join(member.store, url)
    assert member.texts() == ["For everyone"]


def test_sharing_does_not_overwrite_a_teammates_memory_of_the_same_name(member):
    key, team = "memories/acme--shop/fact/deploy.md", member.store.store_dir("team")
    put(team.root, key, b"---\nauthor: Bob\n---\nDeploy on Mondays\n")
    put(member.root, key, b"Deploy with make\n")

    with pytest.raises(GitmemError, match="not yours"):
        sharing.share(member.store, ["deploy"])

    assert member.texts() == ["Deploy on Mondays", "Deploy with make"]


def test_joining_again_after_local_state_was_lost_keeps_what_was_never_pushed(url, member):
    memory = member.store.remember("Not pushed yet", team=True)
    Memberships(member.store.database).clear()

    with pytest.raises(GitmemError, match="never pushed"):
        teams.join(member.store, url)
    git(member.store.store_dir("team").root, "push")
    teams.join(member.store, url)

    assert member.store.get(memory.id).content == "Not pushed yet"
