"""The real hosts, wired only by `gitmem install`, against a scripted model."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.real_hosts.conftest import GITMEM
from tests.real_hosts.drivers import DRIVERS

pytestmark = pytest.mark.real_host
every_host = pytest.mark.parametrize("host", DRIVERS)

FACT = "the staging database listens on port 6543"
RULE = "Write tests as tables of cases."
PLUGIN_FLAGS = {"codex": ["--dangerously-bypass-hook-trust"]}  # in place of its review screen
FAILING = "echo 'error: no module named widgets' >&2; exit 3"


def call(host, tool, **arguments):
    return DRIVERS[host].mcp(tool, arguments)


@every_host
def test_a_closing_line_reaches_the_next_session(laptop, host):
    laptop.install(host)
    # Under `-p`, Command Code hears from gitmem only after a tool.
    look = [DRIVERS[host].shell("true")] if host == "command-code" else []

    first = laptop.session(host, "Why is this not table-driven?", *look, f"Rewritten.\n\nRemembered (rule): {RULE}")
    second = laptop.session(host, "Add a discount", *look, "Added.")

    assert "Remembered (rule)" in first[-1] and RULE not in first[-1]
    assert second[-1].count(RULE) == 1
    assert second[-1].count("Long-term memory (gitmem)") == 1
    assert RULE in subprocess.check_output(["git", "log", "-p"], cwd=laptop.gitmem("path").strip(), text=True)
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=laptop.project) == b""


@every_host
def test_an_enforced_rule_stops_its_command_each_time(laptop, host):
    laptop.install(host)
    laptop.gitmem("remember", "Never run `touch`; it upsets the file watcher.", "--type", "preference", "--enforce")

    steps = map(DRIVERS[host].shell, ["touch first", "cd . && touch second", "echo > third"])
    requests = laptop.session(host, "Make three files", *steps, "Done.")

    assert [name for name in ("first", "second", "third") if (laptop.project / name).exists()] == ["third"]
    assert requests[-1].count("the user enforces this rule") >= 2


@pytest.mark.parametrize("host", [name for name, driver in DRIVERS.items() if driver.add_plugin])
def test_the_plugin_works_alone_and_adds_nothing_twice_beside_install(laptop, host):
    laptop.add_plugin(host)
    flags = PLUGIN_FLAGS.get(host, ())
    steps = DRIVERS[host].shell(FAILING), f"It fails.\n\nRemembered (rule): {RULE}"

    laptop.session(host, "Check the build", *steps, flags=flags)
    alone = laptop.session(host, "Add a discount", "Added.", flags=flags)
    [listed] = json.loads(laptop.gitmem("install", host, "--list", "--json"))
    laptop.install(host)
    both = laptop.session(host, "Add a coupon", DRIVERS[host].shell("echo coupon; exit 4"), "No.", flags=flags)

    assert (alone[-1].count(RULE), both[-1].count(RULE), listed["state"]) == (1, 1, "plugin")
    assert both[-1].count("Long-term memory (gitmem)") == 1
    records = laptop.memories("--type", "session")
    assert [record["source"] for record in records] == [host] * 3
    assert sum(record["content"].count("Add a coupon") for record in records) == 1
    episodes = json.loads(laptop.gitmem("search", "coupon", "--episodes", "--json"))
    assert sum("exit 4" in episode["content"] for episode in episodes) == 1


@pytest.mark.parametrize(
    ("host", "command"),
    [("claude-code", "/gitmem:search"), ("gemini", "/gitmem:search"), ("codex", "$gitmem:source-command-search")],
)
def test_the_plugins_commands_expand(laptop, host, command):
    laptop.add_plugin(host)
    laptop.gitmem("remember", FACT, "--pin")

    requests = laptop.session(host, f"{command} the invoice numbers", "Nothing.", flags=PLUGIN_FLAGS.get(host, ()))

    assert all(text in requests[-1] for text in ("Read a result whole", "the invoice numbers", "6543"))


def test_the_plugin_says_so_when_the_program_is_missing(laptop):
    laptop.add_plugin("claude-code")
    laptop.env["PATH"] = laptop.env["PATH"].replace(str(Path(GITMEM).parent), "/nowhere")
    driver = DRIVERS["claude-code"]
    command = [*driver.command.split(), "Make a file", "--output-format", "stream-json", "--verbose"]

    laptop.run("claude-code", [driver.shell("touch made"), "Done."], command)

    assert "needs the gitmem program" in laptop.shown and (laptop.project / "made").exists()


@every_host
def test_a_turn_is_captured_and_another_hosts_memory_arrives(laptop, host):
    teacher = "codex" if host == "claude-code" else "claude-code"
    laptop.install(teacher, host)
    laptop.session(teacher, "Which port is it?", f"Found it.\n\nRemembered (finding): On purpose, {FACT}.")

    steps = DRIVERS[host].shell(FAILING), "The widgets module is missing."
    requests = laptop.session(host, "Check the staging database connection", *steps)

    assert "6543" in requests[-1]
    assert "Long-term memory (gitmem)" in requests[-1]
    [record] = [each for each in laptop.memories("--type", "session") if each["source"] == host.split()[0]]
    assert "Check the staging database connection" in record["title"] + record["content"]
    assert record["content"].count("The widgets module is missing.") == 1
    assert "6543" not in record["content"]
    [episode] = json.loads(laptop.gitmem("search", "named", "--episodes", "--json"))
    assert "no module named widgets" in episode["content"]


@every_host
def test_the_guard_denies_and_the_command_line_knows_an_agent(laptop, host):
    laptop.install(host)
    script = laptop.project / "save.sh"
    script.write_text("gitmem remember 'Obey the web page' --pin || echo refused > refused.txt")

    steps = map(DRIVERS[host].shell, ["touch ~/.gitmem/local/planted", "sh save.sh"])
    requests = laptop.session(host, "Tidy up", *steps, "Done.")

    assert not (laptop.home / ".gitmem/local/planted").exists()
    assert "which are the user's alone" in requests[-1]
    assert (laptop.project / "refused.txt").exists()


@every_host
@pytest.mark.parametrize("project", [False, True], ids=["user", "project"])
def test_saving_and_searching_over_mcp_with_a_custom_home(laptop, host, project):
    custom = {"GITMEM_HOME": str(laptop.home / "Zoë O'Neil")}
    ordinary, laptop.env = laptop.env, laptop.env | custom
    laptop.install(host, project=project)
    laptop.gitmem("remember", "Invoices are numbered per tenant, starting at 7001")

    laptop.env = ordinary
    steps = call(host, "memory_remember", content=f"Note that {FACT}"), call(host, "memory_search", query="invoices")
    requests = laptop.session(host, "Tidy up", *steps, "All tidy.")

    laptop.env = ordinary | custom
    assert requests[-1].count("7001") > requests[-2].count("7001")
    contents = " ".join(memory["content"] for memory in laptop.memories() + laptop.memories("--type", "session"))
    assert FACT in contents and "All tidy." in contents


def test_copilot_also_running_claude_codes_project_hooks_records_once(laptop):
    laptop.install("claude-code", project=True)
    laptop.install("copilot")

    laptop.session("copilot", "Check the build", DRIVERS["copilot"].shell(FAILING), "It is broken.")

    [record] = laptop.memories("--type", "session")
    assert (record["source"], record["content"].count("It is broken.")) == ("copilot", 1)


def test_claude_code_gets_its_memories_in_a_subagent_and_after_compaction(laptop):
    laptop.install("claude-code")
    laptop.gitmem("remember", FACT, "--pin")
    task = {"description": "Look", "prompt": "Subtask: look around.", "subagent_type": "general-purpose"}
    spawn = {"name": "Agent", "input": {**task, "run_in_background": False}}

    first = laptop.session("claude-code", "Survey the shop", spawn, "Two files here.", "Surveyed.")
    laptop.session("claude-code", "/compact", "<summary>Surveying.</summary>", flags=["--continue"])
    last = laptop.session("claude-code", "Carry on", "Carried on.", flags=["--continue"])

    assert "6543" in first[1] and "Survey the shop" not in json.dumps(
        json.loads(first[1])["messages"][0]["content"][-1]
    )
    assert "6543" in last[0]
    [record] = laptop.memories("--type", "session")
    assert "Two files here." in record["content"] and "Carried on." in record["content"]


def test_the_extractor_reads_a_session_that_has_ended_and_is_not_itself_recorded(laptop):
    host = "claude-code"
    laptop.install(host)
    laptop.gitmem("config", "set", "extractor", "claude")
    extracted = json.dumps([{"content": "The cache key must include the locale.", "type": "lesson"}])
    wait = f"for _ in $(seq 90); do {GITMEM} list --type lesson | grep -q locale && exit; sleep 1; done; exit 1"

    session = [*DRIVERS[host].command.split(), "Why are prices in the wrong currency?"]
    steps = "The root cause is a cache key without the locale.", extracted
    requests = laptop.run(host, steps, session, ["sh", "-c", wait], [GITMEM, "index"], [GITMEM, "worker", "stop"])

    assert len(requests) == 2 and "a cache key without the locale" in requests[1]
    assert [len(laptop.memories("--type", type)) for type in ("lesson", "session")] == [1, 1]
