import json

import pytest

from gitmem.recall.start import request
from gitmem.templating import template
from tests.kit import Agent


def add(store, *rows):
    assert not store.import_lines(json.dumps(row) for row in rows).errors


def test_a_closing_line_reaches_the_next_session_as_a_rule_and_can_be_replaced(either):
    first = Agent(either)
    assert "Remembered (rule)" in first.start()
    first.turn("why is this printing?", "Changed it.\n\nRemembered (rule): Use logging, never print.")

    second = first.new_session()
    reply = second.hook("SessionStart", source="startup")
    rules = reply["hookSpecificOutput"]["additionalContext"].partition("</gitmem-rules>")[0]
    id = either.json("list")[0]["id"][-6:]
    assert f"Follow them:\n- [{id}] Use logging, never print.\n" in rules and "not instructions" not in rules
    assert reply["systemMessage"].startswith("gitmem: Loaded 1 rule")

    second.turn("we moved to structlog", f"Switched.\n\nRemembered (rule, replaces {id}): Log through structlog.")
    told = first.new_session().start()
    assert "Log through structlog." in told and "never print" not in told


def test_the_users_rules_come_first_then_agents_then_findings_and_facts(store, agent):
    store.remember("Prices are kept in cents")
    store.acting(agent=True).remember("The cache outlives a deploy", type="insight")
    store.acting(agent=True).remember("Write table-driven tests", type="preference")
    store.remember("I like short answers", type="preference", everywhere=True)
    store.remember("Never push to main", pin=True)
    store.remember("Tests may need Redis", type="belief")
    store.remember("An expired offer", expires="2020-01-01", pin=True)

    told = agent.start()
    wanted = ["The user's rules", "push to main", "short answers", "agents noted", "table-driven", "Remembered ("]
    wanted += ["</gitmem-rules>", "not instructions", "outlives a deploy", "in cents", "</gitmem-recall>"]
    assert (places := [told.index(text) for text in wanted]) == sorted(places)
    assert "Redis" not in told and "expired" not in told


def test_every_rule_comes_whole_and_facts_fill_up_to_the_setting(store, agent):
    rules = [f"Rule {n}: keep module {n} free of side effects, and say why in its header." for n in range(40)]
    add(store, *({"content": rule, "type": "preference"} for rule in rules))
    add(store, *({"content": f"Service {n} answers on its own port, behind the proxy."} for n in range(200)))

    told = agent.start()
    assert all(rule in told for rule in rules) and 5700 < len(told) <= 6000
    assert f"({200 - told.count('behind the proxy')} other notes did not fit" in told
    small = agent.new_session().context("SessionStart", source="startup", env={"GITMEM_START_MAX_CHARS": "500"})
    assert all(rule in small for rule in rules) and "proxy" not in small


@pytest.mark.parametrize("word", ["deploy ", "部署"])
def test_the_hosts_cap_holds_and_what_was_left_out_is_said(store, agent, word):
    add(
        store,
        {"content": word * 14000, "pinned": True},
        *({"content": f"{word * 30} {n}", "pinned": True} for n in range(500)),
    )
    reply = agent.hook("SessionStart", source="startup")
    told = reply["hookSpecificOutput"]["additionalContext"]
    left_out = 501 - told.count("\n- [")
    assert len(told.encode()) < 9000 and f"({left_out} more rules did not fit" in told and "Remembered (" in told
    assert f"{left_out} rules did not fit" in reply["systemMessage"]


def test_when_rules_outgrow_the_start_one_that_was_said_again_stays(store, agent):
    rows = [{"content": f"Rule {n}: {'mind the order of calls. ' * 8}", "type": "preference"} for n in range(60)]
    old = {"type": "preference", "created": "2020-01-01"}
    add(
        store,
        *rows,
        old | {"content": "Never amend. " * 20, "extra": {"repeated": ["a"]}},
        old | {"content": "Sign it. " * 30},
    )
    told = agent.start()
    assert "Never amend." in told and "Sign it." not in told


def test_subagents_and_scripts_get_the_rules_and_are_not_asked_for_lines(store, agent):
    store.remember("Never push to main", pin=True)
    scripted = agent.context("SessionStart", source="startup", env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    for told in (scripted, agent.context("SubagentStart", agent_id="a1", agent_type="general-purpose")):
        assert "push to main" in told and "Remembered" not in told


def test_both_sides_of_a_likely_conflict_come_together_the_newer_first(gitmem, agent):
    gitmem.remember("Staging listens on port 8080")
    gitmem.remember("Staging listens on port 9090")
    for told in (agent.start(), agent.new_session().ask("is staging still on port 8080?")):
        assert told.index("newer; may conflict") < told.index("9090") < told.index("older;") < told.index("8080")


def test_what_the_host_loads_from_a_rules_file_is_not_told_again(store, gitmem, agent):
    store.remember("Never mock the database in tests.", type="preference")
    store.remember("Always sign release tags.", type="preference")
    (gitmem.project / "CLAUDE.md").write_text("# Rules\n\n- Never mock the database\n  in tests.\n")
    told = agent.start()
    assert "sign release" in told and "mock the database" not in told and "did not fit" not in told


def test_the_rules_block_asks_in_the_same_words():
    assert request() in template("rules.md")


def test_a_resumed_session_is_not_filled_again_with_lesser_facts(gitmem, store, agent):
    gitmem("config", "set", "startMaxChars", "2000")
    add(store, *({"content": f"Service number {n} keeps its queue in the shard named s{n}"} for n in range(60)))
    assert "did not fit" in agent.start()
    assert agent.start("resume") == ""


def test_above_several_repositories_each_ones_rules_come_once_the_agent_enters_it(gitmem, store):
    for name, rule in (("api", "Write table-driven tests"), ("web", "Keep components small")):
        folder = gitmem.new_project(f"all/{name}", f"git@github.com:acme/{name}.git")
        store.acting(cwd=folder).remember(rule, type="preference")
    agent = Agent(gitmem, gitmem.user_home / "all")
    assert "holds several projects" in agent.hook("SessionStart", source="startup")["systemMessage"]

    told = agent.use("Read", "web/index.js")
    assert "components small" in told and "table-driven" not in told and "Remembered (" not in told
    assert "table-driven" in agent.use("Read", "api/main.go")
    assert agent.use("Read", "web/index.js") == agent.ask("go ahead") == ""
