import shutil
import subprocess
import time

import pytest

from gitmem.errors import Conflict, GitmemError, Refused
from gitmem.learn import closing
from gitmem.memory.model import moment
from gitmem.review import consolidate, pairs, queue
from gitmem.state.injections import Repeats
from gitmem.state.prompts import Prompt, Prompts
from gitmem.store import drafts, writing


@pytest.fixture
def user(gitmem):
    with gitmem.open() as opened:
        yield opened


@pytest.fixture
def store(user):
    return user._memories


def note(store, content, days_ago=0, **fields):
    draft = drafts.new(store, content, created=moment(time.time() - days_ago * 86400), **fields)
    return writing.change(store, [draft], wait=False)[0]


def costs(user, item):
    return {choice.action: choice.cost for choice in user.review.choices(item)}


@pytest.fixture
def doubtful(gitmem, user, store):
    (gitmem.project / "pool.py").write_text("LIMIT = 20")
    (gitmem.project / "old.py").write_text("")
    note(store, "Nothing is wrong with this one")
    note(store, "Invoices are immutable", disputed="true")
    note(store, "Always use npm", 2)
    note(store, "Always use pnpm", 1)
    store.acting(agent=True).remember("Answers should be short", everywhere=True)
    note(store, "The user likes dark themes", type="belief", believed="preference")
    note(store, "LIMIT in pool.py is 20, as in old.py")
    note(store, "The nightly export job writes parquet files to the archive bucket", 2)
    note(store, "The nightly export job writes its parquet files into the cold archive bucket", 1)
    (gitmem.project / "pool.py").write_text("LIMIT = 50")
    (gitmem.project / "old.py").unlink()
    return {item.kind: item for item in user.review.items()}


def test_each_kind_of_doubt_is_queued_and_keeping_settles_it(user, doubtful):
    assert list(doubtful) == ["disputed", "conflict", "proposal", "belief", "stale", "duplicate"]
    assert doubtful["stale"].reason == "old.py is gone; pool.py no longer has 20"

    for item in doubtful.values():
        user.review.decide(item, "keep")

    kept = {kind: user.get(item.memory.id) for kind, item in doubtful.items()}
    assert (user.review.items(), len(user.cards())) == ([], 9)
    assert (kept["belief"].type, kept["proposal"].repo, kept["stale"].files) == (
        "preference",
        "acme--shop",
        ("pool.py",),
    )


def test_replacing_forgetting_and_granting_a_proposal(user, doubtful):
    with pytest.raises(Refused):
        user.acting(agent=True).review.decide(doubtful["proposal"], "share")
    for kind, action in {"conflict": "replace", "belief": "forget", "proposal": "share"}.items():
        user.review.decide(user.review.find(doubtful[kind].key), action)

    assert user.get(doubtful["proposal"].memory.id).repo == "_global"
    assert {memory.content for memory in user.forgotten()} == {"Always use npm", "The user likes dark themes"}
    with pytest.raises(Conflict):
        user.review.find(doubtful["belief"].key)


def test_an_agents_replacement_takes_the_pin_and_the_reach_of_the_old_rule_and_says_so(user, store):
    old = user.remember("Deploy from main.", pin=True, everywhere=True)
    line = f"Remembered (rule, replaces {old.id[-6:]}): Release by tag."
    (new,) = closing.take(store.acting(session="s1"), line, turn="t", time=time.time(), files=())
    (item,) = user.review.items()
    assert "pin" in costs(user, item)["replace"] and "every project" in costs(user, item)["replace"]

    user.review.decide(item, "replace")

    assert [(card.id, card.repo, card.pinned) for card in user.cards()] == [(new.id, "_global", True)]


def test_long_near_duplicates_come_with_a_diff(user, store):
    text = " ".join(f"Step {word} comes next." for word in "one two three four five six seven eight nine ten".split())
    note(store, text, 1)
    note(store, text.replace("five", "five, with care,"))
    assert "\n-Step five comes next.\n+Step five, with care, comes next.\n" in user.review.items()[0].diff


def test_outside_a_project_every_repo_is_reviewed(gitmem, store):
    note(store, "Likes tea", type="belief")
    note(store, "Likes owls", type="belief", repo="_global")
    with gitmem.open(cwd=gitmem.user_home) as outside:
        assert [outside.review.decide(item, "keep") for item in outside.review.items()] != []
    assert {(card.repo, card.type) for card in store.cards()} == {("acme--shop", "fact"), ("_global", "fact")}


@pytest.mark.parametrize(
    ("text", "answer", "commands"),
    [("Never run `git stash`.", "", None), ("Ship with care.", "make ship", ["make ship"])],
)
def test_a_rule_that_had_to_be_repeated_can_be_enforced(user, store, monkeypatch, text, answer, commands):
    rule = user.remember(text, type="preference")
    monkeypatch.setattr(Repeats, "counts", lambda _: {rule.id: 2})
    (item,) = user.review.items()
    assert "again 2 times" in item.reason and ("`git stash`" in costs(user, item)["enforce"]) == (not answer)
    if answer:
        with pytest.raises(GitmemError, match="give some text"):
            user.review.decide(item, "enforce")

    user.review.decide(item, "enforce", answer)

    assert (user.get(rule.id).extra["enforce"], user.get(rule.id).extra.get("commands")) == ("true", commands)


def test_what_was_typed_in_several_sessions_is_proposed_until_kept_or_dismissed(user, store):
    for number, again in enumerate(
        ["update the changelog as well", "Update changelog as well!", "update changelog, as well"]
    ):
        note(store, f"Session {number}", type="session", session=f"s{number}")
        for turn, text in enumerate([again, "Avoid mocks in unit tests.", "why do the unit tests hang?", "go on"]):
            Prompts(store.database).add(Prompt(f"s{number}", f"t{turn}", number, text, store.repo))
    changelog, mocks = user.review.items()
    assert (changelog.memory.content, "3 sessions" in changelog.reason) == ("update changelog, as well", True)

    user.review.decide(changelog, "edit", "Each change gets an entry in `NEWS`.")
    user.review.decide(mocks, "forget")

    assert user.review.items() == []
    assert [card.title for card in user.cards(types=["preference"])] == ["Each change gets an entry in `NEWS`."]


def test_rules_that_no_longer_fit_can_be_merged_scoped_or_kept(user, store):
    texts = ["Write tests for each bug fix.", "Validate request bodies.", "Log in JSON.", "Write tests first."]
    rules = [note(store, text, type="preference") for text in texts]
    merged, scoped, kept = queue.items(store, [rule.card() for rule in rules[:3]])

    user.review.decide(merged, "merge", "Write tests first, also for bug fixes.")
    user.review.decide(scoped, "scope", "src/api, *.{ts,tsx}, npm run api")
    user.review.decide(kept, "keep")

    now = user.get(rules[1].id)
    assert (now.files, now.extra["commands"]) == (("src/api/", "*.{ts,tsx}"), ["npm run api"])
    assert [memory.id for memory in user.forgotten()] == [rules[3].id]
    assert queue.items(store, [now.card(), rules[2].card()]) == []


def test_a_teammates_changes_come_as_diffs_to_accept_mute_or_keep(gitmem, user):
    subprocess.run(["git", "init", "-q", "--bare", remote := gitmem.user_home / "team.git"], env=gitmem.env, check=True)
    user.teams.join(str(remote))
    user.remember("Never mock the database", team=True, type="preference")
    user.sync.run("team")
    gitmem.git("clone", "-q", "-b", "main", remote, theirs := gitmem.user_home / "theirs")
    (old,) = theirs.glob("memories/*/preference/*.md")
    for name in ("Skip the hooks", "Tag each release"):
        old.with_name(f"{name[:3].lower()}.md").write_text(name)
    old.unlink()
    gitmem.git("add", "-A", cwd=theirs)
    gitmem.git("commit", "-m", "Change the rules", cwd=theirs)
    gitmem.git("push", "-q", cwd=theirs)
    user.sync.run("team")

    listed = gitmem("review")
    assert all(text in listed for text in ("Tester added it", "+Skip the hooks", "-Never mock the database")), listed
    items = {item.memory.content: item for item in user.review.items()}
    user.review.decide(items["Skip the hooks"], "mute")
    line = "Remembered (rule): Skip the hooks"
    (own,) = closing.take(user._memories, line, turn="t", time=time.time(), files=())
    assert user.forget(own).store == "personal"
    user.review.decide(items["Never mock the database"], "adopt")
    assert "+Tag each release" in gitmem("team", "accept", "--all")
    told = user.context()
    assert user.review.items() == [] and "Skip" not in told and "Never mock" in told and "Tag each" in told


def test_consolidating_is_one_commit_that_removes_nothing_on_a_guess(gitmem, store):
    note(store, "Prices are kept in cents", 3, tags=["money"], importance=0.9)
    fuller = note(store, "Prices are kept in cents.", 4, tags=["db"])
    note(store, "The freeze lasts until spring", expires="2020-01-01")
    untouched = [
        note(store, "Staging listens on port 8080", 3),
        note(store, "Staging listens on port 9090", 1),
        note(store, "The user likes dark themes", 200, type="belief"),
        note(store, "An old rule that is pinned", expires="2020-01-01", pinned=True),
        note(store, "Sign each commit", 2),
        note(store, "Sign each commit", type="preference"),
        note(store, "The billing service calls the ledger service", 2),
        note(store, "The ledger service calls the billing service", 1),
        *(note(store, f"The lucky number is {n}", n) for n in range(5)),
    ]
    writing.commit(store, store.personal)
    commits = int(gitmem.git("rev-list", "--count", "HEAD"))

    proposals = consolidate.propose(store)
    report = consolidate.write_report(store).read_text()
    consolidate.apply(store, proposals)

    assert sorted((each.certain, each.kind, each.memory.content) for each in proposals) == [
        (False, "expire", "The user likes dark themes"),
        (False, "supersede", "Staging listens on port 8080"),
        (True, "expire", "The freeze lasts until spring"),
        (True, "merge", "Prices are kept in cents"),
    ]
    assert "Stays: Staging listens on port 9090" in report.partition("## For you to decide")[2]
    assert int(gitmem.git("rev-list", "--count", "HEAD")) == commits + 1
    assert (store.get(fuller.id).tags, store.get(fuller.id).importance) == (("db", "money"), 0.9)
    assert all(store.get(memory.id).revision == memory.revision for memory in untouched)


def test_keeping_both_holds_whichever_of_the_two_says_so(user, store):
    newer = note(store, "Always use pnpm", 1)
    note(store, "Always use npm", 2, conflicts=[newer.id])
    user.review.decide(user.review.items()[0], "keep")
    assert user.review.items() == []


def test_a_later_look_reads_only_what_is_new_and_finds_what_a_first_would(user, store, doubtful, monkeypatch):
    store.update(doubtful["conflict"].memory, "Always answer in English")
    note(store, "Nothing is wrong with this one!")
    read, was_read = pairs._read, []
    monkeypatch.setattr(pairs, "_read", lambda folder, key: was_read.append(key) or read(folder, key))

    later = user.review.items()

    assert was_read and not any("nightly" in key for key in was_read)
    assert [item.kind for item in later if item.other] == ["duplicate", "duplicate"]
    shutil.rmtree(store.home.cache / "pairs")
    assert user.review.items() == later


def test_a_look_that_a_purge_overtakes_keeps_no_words(user, store, monkeypatch):
    note(store, "The launch is called zanzibar")
    read = pairs._read
    monkeypatch.setattr(pairs, "_read", lambda folder, key: store.runtime.drop_index() or read(folder, key))
    user.review.items()
    assert not any(b"zanzibar" in path.read_bytes() for path in store.home.cache.glob("pairs/*/*/*"))
