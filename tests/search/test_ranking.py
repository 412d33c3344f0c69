import time

import pytest

from gitmem.memory import record
from gitmem.search import ranking
from gitmem.search.query import Query

DAY = 86400


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("so which of the ports was it that our staging box is supposed to be listening on?", "port"),
        ("user id", "identifier"),
        ("get_user_by_id", "identifier"),
        ("C++", "cpp"),
        ("--no-verify", "flag"),
        ('"staging', "port"),
        ("staging? AND NOT NOT [a TO z] repo:x foo(*args, **kw)", "port"),
        ("migratoins", "migrations"),
        ("integr", "cents"),
        ("conven", "commits"),
        ("部署", "chinese"),
        ("resume", "accents"),
    ],
)
def test_queries_that_trip_other_engines(rules, query, expected):
    rules.write_all(
        identifier="Call getUserById only once",
        cpp="The codec is in C++",
        c="The driver is in C",
        flag="Never pass --no-verify",
        verify="Verify the backup",
        chinese="每次部署前先备份",
        accents="The résumé parser",
    )
    assert rules.find(query)[0] == expected


@pytest.mark.parametrize("query", ["", "   ", "*", "the of", "zeppelin"])
def test_no_hits(rules, query):
    assert rules.find(query) == []


def test_an_empty_index_finds_nothing(notes):
    assert notes.find("anything") == ranking.search([], Query("anything"), None) == []


def test_typos_are_guessed_for_a_search_but_never_for_an_injection(rules):
    assert rules.matches("migratoins")[0].terms == {"migrat"}
    assert rules.find("migratoins", strict=True) == []


def test_filters(notes):
    notes.write("old", "deploy old", days_old=30, tags="[Ops, db]")
    notes.write("new", "deploy new", "decision", days_old=1, tags="[ops]", session="s1")
    notes.write("expired", "deploy expired", expires="2020-01-01")
    assert set(notes.find("deploy")) == {"old", "new"}
    assert notes.find("deploy", types=("decision", "lesson")) == ["new"]
    assert notes.find("deploy", tags=("ops", "db")) == ["old"]
    assert notes.find("deploy", since=time.time() - 7 * DAY) == ["new"]
    assert notes.find("deploy", session="s1") == ["new"]
    assert notes.find("deploy", skip=lambda card: card.id == "new") == ["old"]
    assert notes.find("deploy", limit=0) == []


def test_a_filter_reaches_past_hundreds_of_better_matches(notes):
    for number in range(230):
        notes.write(f"n{number}", "deploy deploy")
    notes.write("weak", "one mention of deploy among many other unrelated words", "lesson")
    assert notes.find("deploy", types=("lesson",)) == ["weak"]


def test_only_the_indexes_given_are_searched_and_they_share_statistics(rules, other_notes):
    other_notes.write("same", "Staging listens on port 8443")
    assert rules.find("staging") == ["port"]
    first, second = ranking.search([rules.index, other_notes.index], Query("staging"), None)
    assert {first.card.id, second.card.id} == {"port", "same"}
    assert first.score == second.score


def test_a_record_matches_by_turn_and_by_its_local_prompt(notes):
    content = ""
    for number, answer in enumerate(["Renamed the module.", "Raised the pool size.", "Wrote the changelog."]):
        content = record.with_turn(content, record.Turn(f"t{number}", "2026-03-01T10:00:00Z", "A request", answer))
    notes.prompts["t1"] = "A request\nPgBouncer says too many clients"
    notes.write("record", content, "session", title="Spring cleaning")
    assert [match.section for match in notes.matches("changelog")] == [2]
    assert [match.section for match in notes.matches("pgbouncer")] == [1]
    assert notes.find("spring") == ["record"]


def test_an_answer_is_found_through_the_question_before_it(rules):
    rules.write("question", "Which queue do we pick?", session="s", created="2026-02-01T10:00:00Z")
    rules.write("answer", "RabbitMQ, for its routing.", session="s", created="2026-02-01T10:01:00Z")
    rules.write("stranger", "Lunch is at noon.", session="t", created="2026-02-01T10:02:00Z")
    assert rules.find("queue") == ["question", "answer"]
    assert rules.find("queue", strict=True) == ["question"]


def test_a_citation_brings_in_a_memory_from_either_end(rules):
    rules.write("runbook", "For an outage see [[fact/port#Staging|this]].")
    assert rules.find("outage") == ["runbook", "port"]
    assert rules.find("8443") == ["port", "runbook"]


@pytest.mark.parametrize("tie", [{"files": "[src/cart.py]"}, {"tags": "[cart]"}])
def test_something_shared_with_the_best_hit_lifts_a_weak_match_but_makes_no_match(rules, tie):
    rules.write("best", "Basket totals overflow", **tie)
    rules.write("tied", "Totals round down", **tie)
    rules.write("silent", "Nothing in common", **tie)
    for number in range(3):
        rules.write(f"loose{number}", "Totals round down")
    found = rules.find("basket totals overflow")
    assert found[:2] == ["best", "tied"]
    assert "silent" not in found


def test_dates_in_a_question_count(notes):
    notes.write("may", "The deploy failed", created="2026-05-12")
    notes.write("august", "The deploy failed", created="2026-08-12")
    notes.write("lately", "Rotated the keys", days_old=1)
    assert notes.find("which deploy failed in May?")[0] == "may"
    assert notes.find("which deploy failed on 12 August 2026?")[0] == "august"
    assert notes.find("what happened yesterday?")[0] == "lately"


def test_a_date_in_the_future_does_not_outrank_a_later_correction(notes):
    notes.write("future", "The port is 8080", created="2099-01-01")
    notes.write("today", "The port is 9090", days_old=0.01)
    assert notes.find("port") == ["today", "future"]


def test_old_unused_unimportant_memories_fade_and_pinned_ones_do_not(notes):
    notes.write("faded", "cache rule", days_old=900, importance=0.2)
    notes.write("old", "cache rule", days_old=900)
    notes.write("recent", "cache rule", days_old=1)
    notes.write("pinned", "cache rule", days_old=900, importance=0.1, pinned="true")
    assert notes.find("cache") == ["pinned", "recent", "old", "faded"]
    assert notes.find("cache", last_used={"faded": time.time()})[2:] == ["faded", "old"]


def test_fading_never_outweighs_a_clearly_better_match(rules):
    rules.write("faded", "Redis eviction policy is allkeys-lru", days_old=3000, importance=0)
    rules.write("pinned", "Redis runs in Docker", pinned="true")
    assert rules.find("redis eviction policy") == ["faded", "pinned"]


def test_the_reasons_add_up_to_the_score(rules):
    (match,) = rules.matches("staging port")
    reasons = dict(match.reasons)
    assert reasons.pop("standing") * sum(reasons.values()) == pytest.approx(match.score, rel=0.01)


def test_related_memories_share_a_matter_a_file_or_a_session(rules):
    memory = rules.write("self", "Staging port 8443 needs the VPN", files="[vpn.conf]", session="s")
    rules.write("file", "Rotate certificates yearly", files="[vpn.conf]")
    rules.write("session", "Lunch is at noon", session="s")
    found = [match.card.id for match in ranking.related([rules.index], memory, None)]
    assert (found[0], set(found)) == ("port", {"port", "file", "session"})


def test_session_records_can_be_left_out_or_asked_for_alone(notes):
    notes.write("rule", "Staging listens on port 8443")
    notes.write("record", "We moved staging", type="session")
    assert notes.find("staging", sessions=False) == notes.find("staging", types=("fact",)) == ["rule"]
    assert notes.find("staging", types=("session",)) == ["record"]
    assert len(notes.find("staging", types=("session", "fact"))) == 2
