"""A home as the first release left it. Its last write is in the journal only, as after a crash."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gitmem import Store

FIXTURE = Path(__file__).parent.parent / "fixtures/released"


@pytest.fixture
def released(machines):
    machine = machines(GITMEM_WORKER="0", GITMEM_EPISODE_DAYS="36500")
    shutil.copytree(FIXTURE / "local", machine.home / "local")
    for bundle, folder in (("store", machine.root), ("crew", machine.home / "teams/crew")):
        machine.git("clone", "-q", "-b", "main", FIXTURE / f"{bundle}.bundle", folder, cwd=machine.home)
    with closing(sqlite3.connect(machine.home / "local/state.db")) as database:
        database.executescript((FIXTURE / "state.sql").read_text().replace("@HOME@", machine.user_home.as_posix()))
    return machine


def test_it_opens_whole(released):
    def found(text, **where):
        return [hit.memory for hit in store.search(text, **where)]

    with released.open() as store:
        assert store.index()
        assert found("cents")[0].pinned
        assert [memory.store for memory in found("mock")] == ["crew"]
        assert "hunter2Xy9" in found("vault", secret=True)[0].content
        assert "4412" in found("door", secret=True, forgotten=True)[0].content
        assert [memory.session for memory in found("zeppelin")] == ["first-session"]  # only the full prompt has it
        assert "test_walrus.py" in found("walrus", episodes=True)[0].content
        assert len(store.recall.injections(session="first-session")) == 2
        assert store.import_lines(['{"id": "use-npm-k3f9x2", "content": "Use npm"}']).forgotten == 1
        assert [memory.content for memory in found("staging")] == ["Staging is on port 8443"]
        assert released.git("log", "-1", "--format=%s") == "Remember: Staging is on port 8443\n"
        assert not store.problems()
    released.assert_clean()

    released("undo")  # It still knows the released commits for its own.
    assert not released.found("staging")


def test_its_journal_waits_for_its_own_store(released):
    with Store(env=released.env | {"GITMEM_STORE": str(released.user_home / "work")}, cwd=released.project) as other:
        other.index()
        assert not other.search("staging")
    with released.open() as store:
        store.index()
        assert store.search("staging")
