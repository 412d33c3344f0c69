import json
import sys

import pytest

from gitmem.errors import GitmemError, Refused
from gitmem.memory import record
from gitmem.state.prompts import Prompt, Prompts
from gitmem.store import drafts, writing
from gitmem.sync import merges
from tests.git.helpers import assert_clean, git, put
from tests.kit import Agent
from tests.sync.machines import all_objects

TEXT = "The zanzibar vault opens with the blue key."


def erase(machine, ref):
    return machine.api.history.purge(machine.api.history.plan_purge(ref))


def traces(machine, word=b"zanzibar"):
    files = [path for path in machine.store.home.path.rglob("*") if path.is_file()]
    found = [path for path in files if word in path.read_bytes().lower() + bytes(path.name, "utf-8")]
    return found + ["git"] * (word in all_objects(machine.root).lower())


def add_turn(store, id, title, answer, session="s1", name=""):
    store = store.acting(session=session)
    old = next(store.memories(types=["session"], session=session), None)
    content = record.with_turn(old.content if old else "", record.Turn(id, "2027-01-02T10:00:00Z", title, answer))
    if old:
        draft = drafts.revised(store, old, content)
    else:
        draft = drafts.new(store, content, type="session", id=name or session, title=title)
    Prompts(store.database).add(Prompt(session, id, 0, title, store.repo))
    return writing.change(store, [draft], subject=f"Session: {title}")[0]


def test_every_version_and_quotation_goes_and_the_rest_stays(world):
    machine = world.machine(connected=False)
    store = machine.store
    store.remember("An older memory")
    untouched = machine.git("rev-parse", "HEAD")
    add_turn(store, "t1", f"Remember that {TEXT}", "Noted.")
    id = store.remember(TEXT).id
    store.update(id, "The zanzibar vault has a new lock now.", type="decision")
    add_turn(store, "t2", "Fix the build", "The build is fixed.")
    store.home.log(f"something about {id}")
    store.index()
    store.forget(id, "zanzibar is private")
    machine.git("gc", "--quiet")

    result = erase(machine, id)

    assert traces(machine) == []
    assert (result.turns, result.on_remote) == (1, False)
    assert [(turn.title, turn.text) for turn in record.turns(store.get("s1").content)] == [
        ("[purged]", ""),
        ("Fix the build", "The build is fixed."),
    ]
    assert untouched in machine.git("rev-list", "HEAD")
    assert store.index() and store.forgotten() == [] and store.search("older")
    assert_clean(machine.root)


def test_a_namesake_in_another_project_stays(world):
    machine = world.machine(connected=False)
    for repo, text in (("one", TEXT), ("two", "Run the linter first.")):
        (path := machine.root / f"memories/{repo}/fact/deploy-checks.md").parent.mkdir(parents=True)
        path.write_text(text)
    machine.store.index()

    erase(machine, "one/fact/deploy-checks")

    assert (traces(machine), path.read_text()) == ([], "Run the linter first.")


def test_a_name_chosen_by_hand_can_be_used_again_while_stale_edits_go(world):
    one, path = world.machine(), "memories/acme--shop/fact/deploy-checks.md"
    put(one.root, path, TEXT.encode())
    one.sync()
    stale = world.machine()
    put(stale.root, path, b"The zanzibar vault, edited.")
    erase(one, "deploy-checks")
    one.api.sync.rewrite_remote()
    put(one.root, path, b"Run the linter first.")

    for machine in (one, stale, one):
        machine.sync()
        assert (machine.texts(), traces(machine)) == (["Run the linter first."], [])


def test_quotations_go_in_the_projects_that_read_it_through_a_group(world):
    machine = world.machine(connected=False)
    id = machine.store.remember(TEXT).id
    add_turn(machine.store.acting(repo="acme--api"), "t1", "How does it open?", TEXT)
    machine.api.projects.group("shop", ["acme--shop", "acme--api"])
    erase(machine, id)
    assert traces(machine) == []


def test_a_purged_name_does_not_pass_for_the_start_of_another(world):
    machine = world.machine(connected=False)
    put(machine.root, "memories/acme--shop/fact/deploy.md", TEXT.encode())
    machine.store.remember("Deploy on Mondays")
    machine.store.index()
    erase(machine, "deploy")
    with pytest.raises(GitmemError, match="purged already"):
        erase(machine, "deploy")
    assert machine.api.history.purged_stores("deploy") == ["personal"]


def test_a_record_takes_its_prompts_along(world):
    machine = world.machine(connected=False)
    add_turn(machine.store, "t1", "zanzibar?", "Yes, zanzibar.")
    erase(machine, "s1")
    assert traces(machine) == []


def test_a_secret_memory_and_its_archived_copy_go(world):
    machine = world.machine(connected=False)
    head, id = machine.git("rev-parse", "HEAD"), machine.store.remember(TEXT, secret=True).id
    machine.store.forget(id)
    erase(machine, id)
    assert (traces(machine), machine.git("rev-parse", "HEAD")) == ([], head)


def test_what_is_out_of_reach_is_named(world):
    machine = world.machine(connected=False)
    memory, other = machine.store.remember(TEXT), machine.store.remember(f"See also: {TEXT}", title="Elsewhere")
    machine.git("tag", "--annotate", "--message", "Kept", "kept")

    unreached = " ".join(erase(machine, memory.id).unreached)

    assert other.key in unreached and "tag" in unreached


def test_gates_and_the_limits_on_agents_hold(world):
    machine = world.machine(connected=False)
    id = machine.store.remember(TEXT).id
    machine.store.home.config.write_text(
        json.dumps({"hooks": {"preForget": [{"command": f"{sys.executable} -c 1/0"}]}})
    )
    with pytest.raises(Refused, match="preForget"):
        erase(machine, id)
    with pytest.raises(Refused, match="agent"):
        machine.api.acting(agent=True).history.plan_purge(id)
    assert machine.texts() == [TEXT]


@pytest.fixture
def spread(world):
    """A memory that two machines and their remote have."""
    one = world.machine()
    add_turn(one.store, "t1", "Open the vault", f"Done. {TEXT}")
    id = one.store.remember(TEXT).id
    one.store.remember("Written after it")
    one.sync()
    return one, world.machine(), id


def assert_gone_everywhere(world):
    for machine in [*world.machines, *world.machines]:
        machine.sync()
        machine.store.index()
        assert traces(machine) == []
        assert_clean(machine.root)
    git(world.remote, "gc", "--quiet", "--prune=now")
    assert b"zanzibar" not in all_objects(world.remote)
    assert git(world.remote, "log", "main", "--format=%s").count("Remember: Written after it") == 1


def test_the_remote_is_rewritten_only_when_asked(world, spread):
    one, _, id = spread
    before = git(world.remote, "rev-parse", "main")
    assert erase(one, id).on_remote

    with pytest.raises(GitmemError, match="purge --remote"):
        one.sync()

    assert (traces(one), git(world.remote, "rev-parse", "main")) == ([], before)
    one.api.sync.rewrite_remote()
    assert_gone_everywhere(world)


def test_a_stale_clone_keeps_its_own_work_but_not_its_edit_of_the_purged(world, spread):
    one, stale, id = spread
    stale.store.remember("Pushed just before")
    stale.sync()
    stale.store.update(id, "The zanzibar vault was moved.", type="lesson")
    stale.store.remember("Not pushed yet")
    add_turn(stale.store, "t2", "Carry on", "Carried on.")

    erase(one, id)
    one.api.sync.rewrite_remote()

    assert_gone_everywhere(world)
    assert {"Pushed just before", "Not pushed yet"} < set(one.texts())
    assert "Carried on." in one.store.get("s1").content


def test_a_plain_pull_in_a_stale_clone_is_finished_without_reviving_anything(world, spread):
    one, stale, id = spread
    one.store.forget("written-after")
    erase(one, id)
    one.api.sync.rewrite_remote()

    stale.git("pull", check=False)
    merges.finish(stale.store)

    assert traces(stale) == []
    assert stale.git("rev-parse", "HEAD") == one.git("rev-parse", "HEAD")


def test_plain_git_cannot_push_it_back_and_a_clone_without_gitmem_is_mended(world, spread):
    one, stale, id = spread
    erase(one, id)
    one.api.sync.rewrite_remote()
    with pytest.raises(AssertionError, match="finishes this merge"):
        stale.git("pull")
    stale.git("commit", "--no-edit")

    with pytest.raises(AssertionError, match="purged memory"):
        stale.git("push")

    stale.git("push", "--no-verify")
    assert_gone_everywhere(world)


def test_two_clones_may_purge_different_memories_at_once(world, spread):
    one, two, id = spread
    second = one.store.remember("Another zanzibar secret to lose").id
    one.sync()
    two.sync()
    erase(one, second)
    erase(two, id)
    for machine in (one, two):
        machine.api.sync.rewrite_remote()
    assert_gone_everywhere(world)


def test_a_purged_memory_is_not_imported_again_but_may_be_said_again(world):
    machine = world.machine()
    id = machine.store.remember(TEXT).id
    exported = [line.encode() for line in machine.store.export_lines()]
    erase(machine, id)

    machine.store.import_lines(exported)
    assert machine.texts() == []
    machine.store.remember(TEXT)
    machine.sync()
    assert machine.texts() == [TEXT]


def test_a_file_past_the_size_limit_that_plain_git_committed_is_purged_on_every_clone(world):
    machine = world.machine()
    put(machine.root, "memories/acme--shop/fact/dump.md", TEXT.encode() + b" " * 4_200_000)
    machine.git("add", ".")
    machine.git("commit", "-m", "By hand")
    machine.git("push", "--no-verify")
    other = world.machine()

    erase(machine, "dump")
    machine.api.sync.rewrite_remote()
    other.sync()

    for each in (machine, other):
        assert traces(each) == []
        assert_clean(each.root)


def test_it_stays_within_the_projects_and_sessions_that_the_memory_touched(world):
    machine = world.machine(connected=False)
    store, blog = machine.store, machine.store.acting(repo="blog")
    add_turn(blog, "b1", "Add pagination", f"Keyset cursors. {TEXT}", session="blog")
    add_turn(store, "o1", "commit and push", "Pushed the logo.", session="other")
    add_turn(store, "t1", "How do I get in?", "I noted it.")
    add_turn(store, "t2", "Anything else?", "No.")
    draft = drafts.new(store.acting(session="s1"), f"{TEXT}\nCommit and push.", turn="t1")
    [memory] = writing.change(store, [draft])

    [plan] = machine.api.history.plan_purge(memory.id)
    assert list(plan.turns.values()) == ["How do I get in?"] and len(Prompts(store.database).all()) == 4
    unreached = machine.api.history.purge([plan]).unreached

    assert [prompt.turn for prompt in Prompts(store.database).all()] == ["b1", "o1", "t2"]
    assert "Pushed the logo." in store.get("other").content and "Keyset cursors" in blog.get("blog").content
    assert "blog/session/blog.md quotes it" in unreached[0]
    assert traces(machine, b"how do i get in") == []


def test_a_record_takes_nothing_from_other_sessions_that_said_the_same(world):
    machine = world.machine(connected=False)
    for session in ("s1", "s2"):
        add_turn(machine.store, f"{session}t", "Please commit and push everything now", "Pushed.", session=session)

    erase(machine, "s1")

    assert "commit and push" in machine.store.get("s2").content
    assert [prompt.session for prompt in Prompts(machine.store.database).all()] == ["s2"]
    assert "Session: Please commit" in machine.git("log")


def test_a_record_named_after_a_purged_turn_loses_that_name_on_every_clone(world):
    one = world.machine()
    add_turn(one.store, "t1", "Open the zanzibar vault", TEXT, name="2027-01-02-open-the-zanzibar-vault-k3f9x2")
    id = one.store.remember(TEXT).id
    one.store.remember("Written after it")
    one.sync()
    add_turn(world.machine().store, "t2", "Carry on", "Carried on.")

    erase(one, id)
    one.api.sync.rewrite_remote()

    assert_gone_everywhere(world)
    assert "Carried on." in one.store.get("session-2027-01-02-k3f9x2").content


def test_a_title_that_quotes_it_goes_and_takes_no_turn_along(world):
    machine = world.machine(connected=False)
    record = add_turn(machine.store, "t1", "Fix the build", "The build is fixed.")
    writing.change(machine.store, [drafts.revised(machine.store, record, title=TEXT)])

    erase(machine, machine.store.remember(TEXT).id)

    assert traces(machine) == [] and machine.store.get("s1").content == record.content


def test_a_turn_that_quotes_it_after_the_plan_was_shown_stops_the_purge(world):
    machine = world.machine(connected=False)
    plans = machine.api.history.plan_purge(machine.store.remember(TEXT).id)
    add_turn(machine.store, "t1", "Which key?", TEXT)
    with pytest.raises(GitmemError, match="nothing was erased"):
        machine.api.history.purge(plans)
    assert TEXT in machine.texts()


def test_fetching_first_finds_the_quotations_on_the_remote_and_sends_nothing(world, spread):
    one, two, id = spread
    add_turn(two.store, "t9", "Which key?", TEXT, session="s2")
    two.sync()
    one.store.update(id, f"{TEXT} The spare is under the gnome.")

    plans = one.api.history.plan_purge(id, fetch=True)

    assert b"gnome" not in all_objects(world.remote)
    one.api.history.purge(plans)
    one.api.sync.rewrite_remote()
    assert_gone_everywhere(world)


def test_a_quotation_that_arrives_only_after_the_purge_is_named(spread):
    one, two, id = spread
    add_turn(two.store, "t9", "Which key?", TEXT, session="s2")
    two.sync()
    erase(one, id)
    assert "session/s2.md quotes it" in one.api.sync.rewrite_remote().unreached[0]


def test_a_shared_memory_goes_from_the_team_and_from_the_personal_history(world):
    machine = world.machine(connected=False)
    machine.api.teams.join(world.bare("team"))
    machine.api.teams.share(id := machine.store.remember(TEXT).id)
    erase(machine, machine.api.remember(f"Never open {TEXT[4:18]}", commands=["make open"], enforce=True).id)
    erase(machine, id)
    assert traces(machine) == [] and b"zanzibar" not in all_objects(machine.store.store_dir("team").root)


def test_a_record_takes_along_what_others_were_told_before_it_was_written(machines):
    gitmem = machines(GITMEM_WORKER="0")
    first, second = Agent(gitmem), Agent(gitmem)
    first.hook("UserPromptSubmit", prompt="Open the zanzibar vault")
    assert "zanzibar" in str(second.hook("SessionStart", source="startup"))
    first.hook("Stop", last_assistant_message="It is open.")
    gitmem("purge", gitmem("list", "--type", "session", "--ids").strip(), "--yes")
    assert gitmem.traces_of("zanzibar") == []
