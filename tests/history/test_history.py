import platform
import random
import time

import pytest

from gitmem.errors import GitmemError, NotFound, Refused
from gitmem.git import log
from gitmem.history import diffs, revisions, undo
from gitmem.memory.key import Key
from tests.git.helpers import assert_clean
from tests.history.test_purge import add_turn


@pytest.fixture
def machine(world):
    return world.machine(connected=False)


@pytest.fixture
def store(machine):
    return machine.store


def subjects(store, *arguments, **options):
    return [entry.change.message.subject for entry in revisions.entries(store, *arguments, **options)]


def test_the_log_of_a_memory_follows_moves_and_outlives_it(store):
    id = store.remember("Port 80", title="Port").id
    store.remember("Unrelated")
    store.update(id, type="decision")
    store.get(id).path.write_text("---\ntitle: Port\n---\nPort 8080\n")
    store.forget(id, "moved house")

    assert subjects(store, id[-6:]) == ["Forget: Port", "Edit: Port", "Update: Port", "Remember: Port"]
    assert revisions.entries(store, id, limit=1)[0].change.message.body == "moved house"


def test_the_log_shows_this_project_and_global_unless_asked(store):
    store.remember("Here")
    store.remember("Everywhere", everywhere=True)
    store.acting(repo="other").remember("Elsewhere")

    assert subjects(store) == ["Remember: Everywhere", "Remember: Here"]
    assert len(subjects(store, everywhere=True)) == 3
    with pytest.raises(Refused):
        subjects(store.acting(agent=True), everywhere=True)


def test_diff_shows_the_last_change_a_range_or_a_session(store):
    id = store.remember("Port 80", title="Port").id
    for text in ("Port 8080", "Port 9090"):
        store.acting(session="s1").update(id, text)

    def changed(differences):
        return [line for found in differences for line in found.patch.split("\n") if line[1:5] == "Port"]

    assert changed(diffs.diff(store)) == ["-Port 8080", "+Port 9090"]
    assert changed(diffs.diff(store, session="s1")) == ["-Port 80", "+Port 9090"]
    assert changed(diffs.diff(store, id, old="HEAD~2", new="HEAD~1")) == ["-Port 80", "+Port 8080"]
    with pytest.raises(NotFound):
        diffs.diff(store, id, old="--output=x")


def test_restoring_a_revision_gives_back_its_bytes(machine, store):
    memory = store.remember("Port 80")
    original, first = memory.path.read_bytes(), machine.git("rev-parse", "--short", "HEAD")
    store.update(memory.id, "Port 8080", type="decision")
    store.forget(memory.id)

    with pytest.raises(NotFound, match="HEAD~1"):
        revisions.restore_to(store, memory.id, "HEAD")
    assert revisions.restore_to(store, memory.id, first).path.read_bytes() == original
    assert_clean(machine.root)


def test_each_undo_goes_one_change_further_back(machine, store):
    id = store.remember("Port 80").id
    store.update(id, "Port 8080", type="decision")
    store.remember("Port 9090", supersedes=[id])
    store.acting(session="s1").remember("A turn", type="session")

    for expected in ([("decision", "Port 8080")], [("fact", "Port 80")], []):
        undo.last_change(store)
        assert [(m.type, m.content) for m in store.memories(types=["fact", "decision"])] == expected

    with pytest.raises(NotFound):
        undo.last_change(store)
    assert_clean(machine.root)


def test_a_file_without_a_date_comes_back_dated_today(machine, store):
    made = store.remember("Anything")
    made.path.with_name("release.md").write_text("Release with make ship\n")
    store.forget("release")

    undo.last_change(store)

    [card] = store.cards_with("id", "release")
    assert card.created >= made.created.timestamp()


def test_an_undone_import_can_be_made_again_but_what_was_forgotten_stays_gone(machine, store):
    lines = [b'{"id": "cents", "content": "Prices are in cents"}', b'{"id": "utc", "content": "Times are in UTC"}']
    store.import_lines(lines)
    undo.last_change(store)
    assert machine.texts() == []

    assert store.import_lines(lines).added == 2
    store.forget("utc")
    store.import_lines(lines)

    assert machine.texts() == ["Prices are in cents"]


def test_undo_leaves_another_machines_change_alone(world):
    one, two = world.machine(), world.machine()
    one.store.remember("From one")
    two.store.remember("From two")
    two.sync()
    one.sync()
    undo.last_change(one.store)
    assert one.texts() == ["From two"]


def test_undoing_a_session_skips_what_changed_since(machine, store):
    edited, forgotten = store.remember("Before"), store.remember("Forgotten by the session")
    agent = store.acting(session="session-1")
    agent.update(edited.id, "After")
    agent.forget(forgotten.id)
    agent.remember("Learned")
    corrected = agent.remember("Half right")
    corrected.path.write_text("Corrected by hand\n")
    store.acting(session="session-2").remember("Another session's")

    with pytest.raises(GitmemError, match="starts 2 sessions"):
        undo.session(store, "session")
    undone = undo.session(store, "session-1")

    assert [left.id for left in undone.skipped] == [corrected.id]
    assert machine.texts() == ["Another session's", "Before", "Corrected by hand", "Forgotten by the session"]
    assert undo.session(store, "session-1")[1:3] == ([], [])


def test_the_log_leaves_out_session_records_unless_asked_and_names_the_machine(store):
    store.remember("Port 80")
    for number in range(3):
        store.remember(f"Turn {number}", type="session")

    [revision] = revisions.entries(store, limit=1)

    assert revision.change.message.subject == "Remember: Port 80"
    assert revision.as_json()["machine"] == platform.node().partition(".")[0]
    assert len(subjects(store, sessions=True)) == 4


def test_an_earlier_version_brings_its_type_and_leaves_the_pin(machine, store):
    id, first = store.remember("Port 80").id, machine.git("rev-parse", "HEAD")
    store.update(id, "Port 8080", type="decision", pinned=True)
    memory = revisions.restore_to(store, id, first)
    assert (memory.content, memory.type, memory.pinned) == ("Port 80", "fact", True)


def test_undoing_a_named_commit_leaves_later_undos_their_order(machine, store):
    store.remember("First")
    store.remember("Second")
    second = machine.git("rev-parse", "--short", "HEAD")
    store.remember("Third")

    undo.commit(store, second)
    assert machine.texts() == ["First", "Third"]
    for expected in (["First"], []):
        undo.last_change(store)
        assert machine.texts() == expected


def test_undo_knows_what_it_has_undone_after_a_purge_gave_commits_new_ids(machine, store):
    purged = store.remember("The zanzibar vault").id
    store.remember("First")
    store.forget(store.remember("Second").id)
    undo.last_change(store)
    undo.last_change(store)
    time.sleep(0.02)
    machine.api.history.purge(machine.api.history.plan_purge(purged))
    with pytest.raises(GitmemError, match=r"a purge, which cannot be undone.*Remember: First"):
        undo.last_change(store)


def test_undo_does_not_reach_past_a_secret_memory(machine, store):
    store.remember("Important")
    secret = store.remember("A typo", secret=True)
    with pytest.raises(GitmemError, match=secret.id):
        undo.last_change(store)
    time.sleep(0.02)  # File times advance in ticks.
    store.remember("Later")
    undo.last_change(store)
    assert machine.texts() == ["Important"]


def test_undoing_a_session_follows_what_moved_and_names_what_it_leaves(machine, store):
    agent = store.acting(session="s1", agent=True, source="codex")
    moved, confirmed = agent.remember("Moved later"), agent.remember("Confirmed later", type="belief")
    over_mcp = agent.acting(session="").remember("Saved over MCP")
    store.remember("The user's own")
    store.update(moved.id, type="decision")
    store.update(confirmed.id, type="fact", by=None)

    undone = undo.session(store, "s1")

    assert [memory.id for memory in undone.removed] == [moved.id]
    assert [left.id for left in undone.skipped] == [confirmed.id, over_mcp.id]
    undo.commit(store, undone.skipped[1].why.split("gitmem undo ")[1][:8])
    assert machine.texts() == ["Confirmed later", "The user's own"]


def test_a_long_diff_stops_showing_text_and_still_names_every_file(store, monkeypatch):
    monkeypatch.setattr(diffs, "MAX_DIFF_BYTES", 10)
    store.import_lines([b'{"content": "Prices are in cents"}', b'{"content": "Times are in UTC"}'])
    first, second = diffs.diff(store)
    assert "+Prices are in cents" in first.patch and "not shown" in second.patch and second.new_path


def test_what_is_known_of_removals_keeps_up_with_any_order_of_changes(store):
    chance, ids, gone = random.Random(7), [store.remember(f"Note {name}").id for name in "abc"], set()
    for _ in range(16):
        if (id := chance.choice(ids)) in gone:
            undo.commit(store, revisions.entries(store, id, limit=1)[0].change.commit)
            gone.remove(id)
        elif chance.random() < 0.4:
            store.update(id, type=chance.choice(["fact", "decision"]))
        else:
            store.forget(id, "wrong")
            gone.add(id)
        if chance.random() < 0.5:
            reasons = {Key.of(each.path).id: each.message.body for each in log.removed(store.personal.git)}
            assert reasons == dict.fromkeys(gone, "wrong")


def test_undo_brings_back_a_forgotten_turn_or_record_and_nothing_else(machine, store):
    store.remember("Unrelated")
    add_turn(store, "t1", "Fix the build", "Fixed.")
    before = add_turn(store, "t2", "Ship it", "Shipped.")
    machine.api.sessions.forget_turn(before.id, 2)
    store.forget(before.id)
    add_turn(store, "t1", "Other work", "Done.", session="s2")

    for _ in range(2):
        assert [memory.id for memory in undo.last_change(store).restored] == [before.id]

    assert store.get(before.id).content == before.content and "Unrelated" in machine.texts()
