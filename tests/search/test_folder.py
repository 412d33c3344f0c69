import threading
import time

import pytest

from gitmem.state.database import Database
from gitmem.store.folder import Folder
from gitmem.store.store_dir import StoreDir


@pytest.fixture
def folder(rules):
    return Folder(StoreDir("personal", rules.root), "shop", None, Database(rules.root / "state.db"))


def test_a_hook_that_cannot_wait_for_the_first_listing_knows_that_it_is_behind(folder, monkeypatch):
    scan, is_listing, may_end = folder.store_dir.scan, threading.Event(), threading.Event()

    def slow_scan(repo):
        is_listing.set()
        may_end.wait()
        return scan(repo)

    monkeypatch.setattr(folder.store_dir, "scan", slow_scan)
    (other := threading.Thread(target=folder.refresh)).start()
    is_listing.wait()
    folder.refresh(time.monotonic() + 0.001)
    meanwhile = len(folder.cards()), folder.is_behind
    may_end.set()
    other.join()
    assert (meanwhile, len(folder.cards()), folder.is_behind) == ((0, True), 6, False)


def test_lookups_follow_many_changes_in_one_step(rules, folder):
    def in_session(session):
        return sorted(card.id for card in folder.cards_with("session", session))

    for id, session in {"a": "s1", "b": "s1", "c": "s2", "d": "s3"}.items():
        rules.write(id, "Before", session=session)
    folder.refresh()
    assert in_session("s1") == ["a", "b"]
    rules.write("a", "Edited", session="s1")
    rules.write("c", "Moved over", session="s1")
    rules.write("e", "New", session="s4")
    rules.remove("b")
    folder.stale = True
    folder.refresh()
    assert list(map(in_session, ("s1", "s2", "s3", "s4"))) == [["a", "c"], [], ["d"], ["e"]]
