import random
import shutil
import time

import pytest

from gitmem.errors import Refused
from gitmem.memory.model import moment
from gitmem.review import consolidate, pairs, queue
from gitmem.store import drafts, writing


def note(store, content, days_ago=0, **fields):
    draft = drafts.new(store, content, created=moment(time.time() - days_ago * 86400), **fields)
    return writing.change(store, [draft])[0]


@pytest.fixture
def doubtful(mine, shop):
    (shop / "pool.py").write_text("LIMIT = 20")
    (shop / "old.py").write_text("")
    note(mine, "Nothing is wrong with this one")
    note(mine, "Invoices are immutable", disputed="true")
    note(mine, "Always use npm", 2)
    note(mine, "Always use pnpm", 1)
    mine.acting(agent=True).remember("Answers should be short", everywhere=True)
    note(mine, "The user likes dark themes", type="belief", believed="preference")
    note(mine, "LIMIT in pool.py is 20, as in old.py")
    note(mine, "The nightly export job writes parquet files to the archive bucket", 2)
    note(mine, "The nightly export job writes its parquet files into the cold archive bucket", 1)
    (shop / "pool.py").write_text("LIMIT = 50")
    (shop / "old.py").unlink()
    return {item.kind: item for item in queue.queue(mine)}


def test_each_kind_of_doubt_is_queued_and_keeping_settles_it(mine, doubtful):
    assert list(doubtful) == ["disputed", "conflict", "proposal", "belief", "stale", "duplicate"]
    assert doubtful["stale"].reason == "old.py is gone; pool.py no longer has 20"

    kept = {kind: queue.keep(mine, item) for kind, item in doubtful.items()}

    assert queue.queue(mine) == []
    assert len(mine.cards()) == 9
    assert (kept["belief"].type, kept["proposal"].repo) == ("preference", "acme--shop")
    assert kept["stale"].files == ("pool.py",)


def test_replacing_forgetting_and_granting_a_proposal(mine, doubtful):
    assert queue.replace(mine, doubtful["conflict"]).supersedes == (doubtful["conflict"].other.id,)
    queue.forget(mine, doubtful["belief"])
    assert queue.share(mine, doubtful["proposal"]).repo == "_global"
    assert {memory.content for memory in mine.forgotten()} == {"Always use npm", "The user likes dark themes"}


@pytest.mark.parametrize("action", [queue.keep, queue.forget, queue.replace, queue.share])
def test_an_agent_cannot_approve_its_own_proposal(mine, doubtful, action):
    with pytest.raises(Refused):
        action(mine.acting(agent=True), doubtful["proposal"])


def test_consolidating_is_one_commit_that_loses_no_claim(mine, run_git):
    note(mine, "Prices are kept in cents", 3, tags=["money"], importance=0.9)
    fuller = note(mine, "Prices are kept in cents.", 4, tags=["db"])
    note(mine, "Staging listens on port 8080", 3)
    note(mine, "Staging listens on port 9090", 1)
    note(mine, "The freeze lasts until spring", expires="2020-01-01")
    note(mine, "The user likes dark themes", 200, type="belief")
    untouched = [
        note(mine, "An old rule that is pinned", expires="2020-01-01", pinned=True),
        note(mine, "Always use npm", 5),
        note(mine.acting(agent=True), "Always use yarn"),
        note(mine, "The billing service calls the ledger service", 2),
        note(mine, "The ledger service calls the billing service", 1),
        *(note(mine, f"The lucky number is {n}", n) for n in range(5)),
    ]
    commits = int(run_git(mine.personal.root, "rev-list", "--count", "HEAD"))

    proposals = consolidate.propose(mine)
    report = consolidate.write_report(mine).read_text()
    consolidate.apply(mine, proposals)

    assert sorted((proposal.kind, proposal.memory.content) for proposal in proposals) == [
        ("expire", "The freeze lasts until spring"),
        ("expire", "The user likes dark themes"),
        ("merge", "Prices are kept in cents"),
        ("supersede", "Staging listens on port 8080"),
    ]
    assert "  - Stays: Staging listens on port 9090" in report
    assert int(run_git(mine.personal.root, "rev-list", "--count", "HEAD")) == commits + 1
    assert (mine.get(fuller.id).tags, mine.get(fuller.id).importance) == (("db", "money"), 0.9)
    assert all(mine.get(memory.id).revision == memory.revision for memory in untouched)
    assert consolidate.propose(mine) == []


def test_an_agents_memory_does_not_replace_one_of_the_users_that_will_expire(mine):
    note(mine, "Staging listens on port 8080", 3, expires="2999-01-01")
    note(mine.acting(agent=True), "Staging listens on port 9090")

    assert consolidate.propose(mine) == []
    assert [item.kind for item in queue.queue(mine)] == ["conflict"]


def test_after_any_change_the_queue_and_the_proposals_equal_those_of_a_cold_run(mine):
    def findings():
        found = [*queue.queue(mine), *consolidate.propose(mine)]
        return [each.as_json() for each in found]

    chance, folder, kinds = random.Random(5), mine.personal.root / "memories/acme--shop/fact", set()
    saved, aside = mine.home.cache / "pairs", mine.home.cache / "aside"
    folder.mkdir(parents=True)
    for _ in range(60):
        path = folder / f"note-{chance.randrange(14)}.md"
        service = chance.choice(["Staging", "Billing", "Gateway", "Search"])
        text = chance.choice(
            [f"{service} listens on port {chance.choice([80, 90])}", "Always use npm", "Always use bun"]
        )
        head = f"created: 2026-01-0{chance.randint(1, 5)}\ndistinct: note-{chance.randrange(14)}"
        path.unlink(missing_ok=True) if chance.random() < 0.2 else path.write_text(f"---\n{head}\n---\n{text}\n")
        warm = findings()
        saved.mkdir(exist_ok=True)
        saved.rename(aside)
        assert warm == findings()
        shutil.rmtree(saved, ignore_errors=True)
        aside.rename(saved)
        kinds |= {each["kind"] for each in warm}
    assert kinds == {"conflict", "duplicate", "merge", "supersede"}


def test_a_later_look_reads_only_what_is_new_and_survives_a_damaged_cache(mine, doubtful, monkeypatch):
    new, read, text_of = note(mine, "Ravens nest on cliffs"), [], pairs._text
    monkeypatch.setattr(pairs, "_text", lambda folder, key: read.append(key) or text_of(folder, key))

    assert queue.queue(mine) == list(doubtful.values())
    assert read == [new.key]

    (mine.home.cache / "pairs/personal/acme--shop").write_bytes(b"cut short")
    assert queue.queue(mine) == list(doubtful.values())


def test_keeping_both_holds_whichever_of_the_two_says_so(mine):
    newer = note(mine, "Always use pnpm", 1)
    note(mine, "Always use npm", 2, conflicts=[newer.id])

    queue.keep(mine, queue.queue(mine)[0])

    assert queue.queue(mine) == []
