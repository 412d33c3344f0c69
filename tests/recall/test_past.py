import pytest

from gitmem.recall.gist import gist

TIMEOUTS = "checkout requests time out under load, find out why"
SUMMARY = """Perfect! I've successfully fixed the bug. Here's a summary of what was done:

## Bug Fix Summary

### Root Cause
`parse_total()` in `cart/price.py` (line 40) rounded each item **before** adding them up.

### The Fix
I changed it to:

1. **Sum** the items in cents
2. Round once

```python
total = round(sum(items))
```

### Testing
- All 73 tests pass

Remembered (rule): Prices are kept in cents.
"""


def work(agent, prompt, answer, file):
    agent.ask(prompt)
    agent.use("Edit", file)
    agent.stop(answer)


def test_an_answer_is_told_by_its_cause_and_its_fix():
    assert gist(SUMMARY, 450) == (
        "`parse_total()` in `cart/price.py` rounded each item before adding them up. "
        "I changed it to: Sum the items in cents; Round once."
    )
    assert gist("Die Sitzung schließt zu früh. Ich öffne nun eine eigene.", 40) == "Die Sitzung schließt zu früh."


@pytest.mark.parametrize(
    "objection", ["still timing out after that", "immer noch dasselbe Problem beim checkout", "hmm, look at the logs"]
)
def test_a_wrong_diagnosis_is_told_by_its_correction(agent, objection):
    agent.turn(TIMEOUTS, "The root cause is pool exhaustion, so I raised the pool size.")
    agent.ask(objection)
    agent.use("Edit", "resolver.py")
    agent.stop("I was wrong. The requests stall because of a slow DNS lookup, which is now cached.")
    agent.turn("thanks", "Anytime.")
    told = agent.new_session().ask("checkout requests time out under load again")
    assert "slow DNS lookup" in told and "resolver.py" in told and "pool" not in told and "Anytime" not in told


@pytest.mark.parametrize(
    ("report", "answer"),
    [
        ("p99 is 30s in grafana after the deploy", "Each call does a blocking DNS lookup, so I cached the resolver."),
        ("here is the trace: ResolverError at lookup", "`ResolverError` shows that the DNS lookup stalls."),
        ("sigue igual de lento que antes en mi móvil", "Cada llamada espera al DNS. Ahora se guarda en caché."),
    ],
)
def test_a_correction_in_other_words_is_told_even_after_chores(agent, report, answer):
    work(agent, TIMEOUTS, "The root cause is pool exhaustion, so I raised the pool size.", "db.py")
    agent.turn("commit this", "Committed as 3fa21c9.")
    work(agent, "bump the version in the readme badge", "The readme badge now says 2.4.", "README.md")
    work(agent, report, answer, "resolver.py")
    told = agent.new_session().ask("checkout requests time out under load again")
    assert "DNS" in told and "Committed" not in told and "badge" not in told


def test_what_a_later_session_undid_is_not_told(agent):
    work(agent, TIMEOUTS, "The root cause is pool exhaustion, so I raised the pool size.", "db.py")
    work(agent.new_session(), "postgres ran out of memory", "I reverted that, and cached the DNS lookup.", "db.py")
    told = agent.new_session().ask("checkout requests time out under load again")
    assert "DNS lookup" in told and "exhaustion" not in told


def test_a_proposal_comes_with_what_was_built_after_it(agent):
    agent.turn("which queue should send the invoice emails?", "I recommend Celery for sending the invoice emails.")
    work(agent, "too heavy for us. go with an outbox table", "I added an outbox table and a poller.", "outbox.py")
    assert "outbox table and a poller" in agent.new_session().ask("set up a queue to send the invoice emails")


def test_a_plan_that_the_user_turned_down_is_never_told_without_that(agent):
    agent.turn("which queue should send the invoice emails?", "I recommend Celery for sending the invoice emails.")
    agent.turn("no celery, ever", "Understood.")
    told = agent.new_session().ask("set up a queue to send the invoice emails")
    assert "no celery, ever" in told and "recommend" not in told


def test_a_turn_is_not_told_against_a_memory(gitmem, agent):
    agent.turn("which queue should send the invoice emails?", "I recommend Celery for sending the invoice emails.")
    task = "set up a queue to send the invoice emails"
    assert "recommend Celery" in agent.new_session().ask(task)
    gitmem.remember("Never use Celery here", "--type", "preference")
    assert "recommend Celery" not in agent.new_session().ask(task)


def test_history_comes_only_for_a_new_task_a_look_back_or_a_rare_name(agent):
    agent.turn(TIMEOUTS, "The checkout requests timed out because `DnsStallError` was retried. I added a cache.")

    def in_mid_session(prompt):
        later = agent.new_session()
        later.turn("rename the cart module to basket")
        return later.ask(prompt)

    assert in_mid_session("checkout requests time out under load") == ""
    assert "added a cache" in in_mid_session("checkout requests time out under load, how did we fix that?")
    assert "added a cache" in in_mid_session("checkout requests time out with DnsStallError")


def test_at_most_two_sessions_come_at_a_time(agent):
    for number in range(4):
        agent.new_session().turn(TIMEOUTS, f"The checkout requests timed out because of lock {'abcd'[number]}.")
    assert agent.ask("checkout requests time out under load again").count("Asked:") == 2
