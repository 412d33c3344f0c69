import sqlite3
from contextlib import closing

import pytest

from gitmem.errors import GitmemError
from gitmem.state.database import VERSION, Database
from gitmem.state.notices import Notices
from gitmem.state.prompts import Prompt, Prompts
from gitmem.state.teams import Memberships
from tests.kit import Agent


def told(store):
    return " ".join(notice.text for notice in Notices(store.database).waiting(store.repo).values())


def overwrite(path, offset, size):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"x" * size)


def test_a_newer_version_is_refused_untouched(gitmem):
    gitmem.open().close()
    with closing(sqlite3.connect(path := gitmem.home / "local/state.db")) as database:
        database.execute(f"PRAGMA user_version = {VERSION + 1}")
    before = path.read_bytes()
    with pytest.raises(GitmemError, match=r"state\.db was written by a newer gitmem"):
        gitmem.open()
    assert path.read_bytes() == before


def test_a_ruined_file_is_kept_and_the_next_session_says_so(machines):
    gitmem = machines(GITMEM_WORKER="0")
    with gitmem.open() as store:
        store.remember("Tea is at five")
    (gitmem.home / "teams/crew/.git").mkdir(parents=True)
    overwrite(path := gitmem.home / "local/state.db", 0, 8192)
    ruined = path.read_bytes()

    said = Agent(gitmem).hook("SessionStart", source="startup")["systemMessage"]

    [kept] = gitmem.home.glob("local/state.db.damaged-*[0-9]")
    assert kept.read_bytes() == ruined and str(kept) in said
    assert "team crew" in said and "gitmem team join" in said
    with gitmem.open() as store:
        store.remember("Lunch is at one")
        assert len(store.cards()) == 2
    gitmem.assert_clean()


@pytest.mark.parametrize("found_by", ["a query", "a check"])
def test_damage_to_one_table_costs_only_that_table(gitmem, found_by):
    with gitmem.memories() as store:
        Memberships(store.database).attach("crew", "acme--shop", "shop")
        Prompts(store.database).add(Prompt("session", "turn", 1, "Why?", "acme--shop"))
        [(page,)] = store.database.run("SELECT rootpage FROM sqlite_master WHERE name = 'prompts'")
    overwrite(path := gitmem.home / "local/state.db", (page - 1) * 4096, 4096)

    with gitmem.memories() as store, closing(Database(path)) as other_process:
        if found_by == "a check":
            store.database.verify()
        else:
            assert Prompts(store.database).all() == []
        assert store.teams() == {"crew": {"acme--shop": "shop"}}
        assert "was damaged" in told(store) and "team" not in told(store).replace(str(gitmem.home), "")
        other_process.reopen_if_replaced()
        assert Notices(other_process).waiting("")


def test_a_deleted_file_does_not_lose_a_team_silently(gitmem):
    (gitmem.home / "teams/crew/.git").mkdir(parents=True)
    with gitmem.memories() as store:
        assert "team crew" in told(store)
