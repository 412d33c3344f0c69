import json
import shutil
from pathlib import Path

from gitmem.memory import record
from tests.capture.kit import Session
from tests.kit import ANTHROPIC_KEY, Agent

RECORDED = Path(__file__).parents[1] / "fixtures/transcripts/claude-code/session.jsonl"
CUT_OFF = "(Cut off before the turn ended.)"


def turns(gitmem):
    gitmem("index")
    [session] = gitmem.json("list", "--type", "session")
    return [(turn.title, turn.text) for turn in record.turns(session["content"])]


def episodes(gitmem, query):
    gitmem("index")
    return gitmem.found(query, "--episodes")


def test_a_turn_is_one_small_commit_and_tool_calls_are_none(gitmem, agent):
    agent.turn("Warm up")
    before = int(gitmem.git("rev-list", "--count", "HEAD"))
    agent.ask("Fix the rounding\n" + "x" * 200)
    for number in range(10):
        agent.run(f"ls {number}")
    agent.use("Edit", "src/price.py")
    agent.hook("SubagentStop", agent_id="a1", agent_type="Explore", last_assistant_message="Two callers.")
    agent.stop("y" * 5000 + " The end.")

    title, text = turns(gitmem)[1]
    assert len(title) == 120 and len(text) < 4100
    assert text.endswith("y The end.\n\nSubagent: Two callers.\n\nFiles edited: src/price.py")
    assert int(gitmem.git("rev-list", "--count", "HEAD")) == before + 1
    assert f"Session: {agent.session}" in gitmem.git("log", "-1")


def test_events_that_come_twice_are_recorded_once(gitmem, store):
    agent = Session(gitmem, store)
    for _ in range(2):
        agent.start("resume")
        agent.ask("Fix the rounding")
        agent.ask("Fix the rounding")
        agent.stop("Fixed.")
        agent.stop("Fixed.")
    assert agent.turns() == [("Fix the rounding", "Fixed.")]


def test_no_answer_is_lost_to_an_interruption_a_second_stop_or_the_sessions_end(gitmem, store):
    agent = Session(gitmem, store)
    agent.ask("First")
    agent.use("Edit", "a.py")
    agent.ask("Second")
    agent.stop("Started a task.")
    agent.ask("<task-notification>\n<result>x</result>")
    agent.stop("The task is done.")
    agent.ask("Third")
    agent.hook("SessionEnd", reason="other")
    assert agent.turns() == [
        ("First", f"{CUT_OFF}\n\nFiles edited: a.py"),
        ("Second", "Started a task.\n\nThe task is done."),
        ("Third", CUT_OFF),
    ]
    assert agent.record().extra["ended"]


def test_episodes_are_local_cut_to_size_and_skip_housekeeping(gitmem, agent):
    agent.run("make build", "noise\n" * 4_000_000 + "\x1b[31mlinker\x00 exploded\ud83d", exit_code=3)
    agent.hook("PostToolUse", tool_name="TodoWrite", tool_input={"todos": ["linker"]})
    agent.hook("Notification", message="Waiting for permission")

    [failure] = episodes(gitmem, "linker")
    assert failure.startswith("Bash: make build\nfailed with exit code 3\n") and failure.endswith(
        "linker exploded\ufffd"
    )
    assert len(failure) <= 1500 and episodes(gitmem, "permission") == ["notification: Waiting for permission"]
    assert gitmem.found("linker") == [] and "git" not in gitmem.traces_of("linker")


def test_a_failure_that_no_hook_reported_is_read_from_the_transcript_once(gitmem, store):
    agent = Session(gitmem, store)
    shutil.copy(RECORDED, agent.transcript)
    agent.ask("Now run the greeting.")
    agent.hook("Stop")
    agent.hook("Stop")
    assert len(store.search("module", episodes=True)) == 1
    assert agent.turns() == [("Now run the greeting.", "Done: prices are kept in cents.")]


def test_no_secret_is_written_anywhere_even_across_a_cut(either):
    agent = Agent(either)
    agent.ask(f"{'x ' * 3990}{ANTHROPIC_KEY}")
    agent.run(f"curl -H 'Authorization: Bearer {ANTHROPIC_KEY}'", f"{ANTHROPIC_KEY} {'y' * 1450}", exit_code=1)
    agent.run("cat notes", "<private>" + "my salary\n" * 20_000)
    agent.stop(f"{'z ' * 1990}{ANTHROPIC_KEY}")
    agent.turn("Remember that <private>my salary")
    either("hook", "claude-code", "Stop", stdin='{"broken": "' + ANTHROPIC_KEY)
    for piece in (ANTHROPIC_KEY[:18], ANTHROPIC_KEY[-18:], "salary"):
        assert either.traces_of(piece) == []


def test_a_record_broken_by_hand_is_left_alone_and_the_session_goes_on(gitmem, store):
    agent = Session(gitmem, store)
    agent.turn("First")
    store.index()
    (path := agent.record().path).write_text("---\nunclosed")
    agent.turn("Second")
    assert agent.turns() == [("Second", "Done.")] and path.read_text() == "---\nunclosed"


def test_the_kill_switch_and_debug_output(gitmem, agent):
    gitmem.remember("Staging listens on port 8080")
    assert agent.ask("Remember that staging listens on zebra ports", env={"GITMEM_HOOKS_DISABLED": "1"}) == ""
    payload = agent.payload("UserPromptSubmit", prompt="which port does staging listen on?")
    done = gitmem.run("hook", "claude-code", stdin=payload, env={"GITMEM_HOOK_DEBUG": "1"})
    assert "1 memories" in done.stderr and "8080" in json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert gitmem.traces_of("zebra") == []


def test_writes_that_keep_failing_are_told_at_the_next_start_and_nothing_is_lost(gitmem, agent):
    gitmem("init")
    (obstacle := gitmem.root / "memories/acme--shop").write_text("a file where a folder belongs")
    agent.turn("Fix the rounding")
    assert "Saving fails" in agent.new_session().hook("SessionStart")["systemMessage"]
    obstacle.unlink()
    assert turns(gitmem) == [("Fix the rounding", "Done.")]
    assert "Saving fails" not in agent.new_session().hook("SessionStart")["systemMessage"]
