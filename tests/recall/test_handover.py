import shutil

import pytest

from gitmem.capture import replay
from gitmem.recall import handover
from tests.capture.kit import Session


@pytest.fixture
def git(gitmem):
    def run(*args, cwd=gitmem.project):
        return gitmem.git(*args, cwd=cwd)

    run("commit", "--allow-empty", "-qm", "Start")
    return run


def told(store, cwd=None, full=False):
    newcomer = store.acting(cwd=cwd or store.caller.cwd, session="new")
    found = (handover.in_full if full else handover.for_start)(newcomer)
    return found.text if found else ""


def test_each_worktree_is_told_its_own_work_and_never_the_thanks(gitmem, store, git):
    git("worktree", "add", "-qb", "vat", other := gitmem.user_home / "shop-vat")
    here, there = Session(gitmem, store), Session(gitmem, store, other, host="codex")
    here.turn("Fix the price rounding", "Prices are kept in cents now. Shall I migrate the old rows?")
    here.turn("thanks", "Anytime.")
    there.turn("Add VAT to invoices", "The rate is read from the settings.")

    assert (
        told(store)
        == "Task: Fix the price rounding\nAnswer: Prices are kept in cents now. Shall I migrate the old rows?"
    )
    assert told(store, other).startswith("Task: Add VAT to invoices\n")
    assert "Add VAT" in Session(gitmem, store, other).start()
    git("checkout", "-qb", "fresh")
    assert told(store) == ""


def test_the_work_is_told_behind_a_chore_and_without_what_was_taken_back(gitmem, store):
    session = Session(gitmem, store)
    session.turn("Find out why the total is off", "The cause is float rounding.")
    session.turn("no, look again", "I was wrong. The coupon is applied twice.")
    session.turn("Commit it", "Done.\n\nRemembered (rule): Sign commits. Always.")
    for text in (told(store), told(store, full=True)):
        assert "applied twice" in text and "Done." in text and "rounding" not in text and "Always" not in text


def test_a_session_killed_in_its_first_turn_is_handed_over_also_on_another_machine(gitmem, store, machines):
    killed = Session(gitmem, store)
    killed.ask("Port the exporter to CSV")
    killed.todos(Writer="completed", Tests="in_progress")
    killed.use("Edit", "export.py")
    state = "Task: Port the exporter to CSV\nTicked off: Writer\nLeft to do: Tests\nFiles edited: export.py\n"
    assert told(store).startswith(f"{state}The last turn was cut off, or is still running")

    (asker := Session(gitmem, store)).clock = 5
    asker.turn("How do I list branches?", "With git branch.")
    assert told(store).startswith(state)

    replay.write_open_turns(store.runtime, gitmem.env)
    with (laptop := machines("laptop")).memories() as there:
        shutil.copytree(gitmem.root / "memories", there.personal.root / "memories", dirs_exist_ok=True)
        assert told(there, laptop.project).startswith(f"{state}The last turn was cut off (")

    killed.stop("It writes CSV now.")
    assert "cut off" not in killed.turns()[0][1].lower() and len(killed.turns()) == 1


def test_a_session_that_continues_keeps_the_task(gitmem, store):
    first, second = Session(gitmem, store), Session(gitmem, store)
    first.turn("Port the exporter to CSV", "The writer is in place.")
    second.clock = 5
    assert "The writer is in place." in second.turn("Where were we?", "The tests are written too.")
    assert told(store) == "Task: Port the exporter to CSV\nAnswer: The tests are written too."
    assert "The writer is in place.\n" in told(store, full=True)


def test_only_a_plain_wish_to_go_on_counts():
    assert all(map(handover.asks_to_continue, ["continue", "k. continue.", "Pick up where we left off", "mach weiter"]))
    assert not any(map(handover.asks_to_continue, ["continue is skipped in this loop", "resume the upload on errors"]))


def test_an_edit_by_another_live_session_is_told_once(gitmem, store):
    first, second, third = (Session(gitmem, store) for _ in range(3))
    first.ask("Fix the price rounding")
    first.use("Edit", "price.py")
    assert "edited price.py just now" in second.use("Read", "price.py")
    assert second.use("Read", "price.py") == second.use("Read", "tax.py") == first.use("Read", "price.py") == ""
    first.hook("SessionEnd")
    assert third.use("Read", "price.py") == ""


def test_what_a_branch_taught_is_labelled_until_it_is_merged(gitmem, store, git):
    def label():
        [finding] = store.memories(types=["insight"])
        return handover.unmerged(store, finding)

    git("checkout", "-qb", "vat")
    Session(gitmem, store).turn("Why is it off?", "Remembered (finding): Rates are cached until a restart.")
    assert label() == ""
    git("checkout", "-q", "main")
    assert label() == "vat"
    git("checkout", "-q", "vat")
    git("commit", "--allow-empty", "-qm", "Add VAT")
    git("checkout", "-q", "main")
    assert label() == "vat"
    git("merge", "-q", "vat")
    assert label() == ""
