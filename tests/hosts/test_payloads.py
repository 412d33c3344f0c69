"""Every recorded payload, replayed. Its file name says what it should mean."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from gitmem import hosts
from gitmem.errors import GitmemError
from gitmem.events import Action, Kind, Reply
from gitmem.install import Plan, Target

FIXTURES = Path(__file__).parents[1] / "fixtures"
PAYLOADS = sorted(str(path.relative_to(FIXTURES / "payloads"))[:-5] for path in FIXTURES.glob("payloads/*/*.json"))
KINDS = {
    Kind.SESSION_START: "sessionstart event.session.created",
    Kind.PROMPT: "userpromptsubmit beforeagent chat.message",
    Kind.BEFORE_TOOL: "pretooluse beforetool. tool.execute.before",
    Kind.TOOL: "posttooluse aftertool tool.execute.after",
    Kind.NOTIFICATION: "notification",
    Kind.SUBAGENT_START: "subagentstart",
    Kind.SUBAGENT_STOP: "subagentstop",
    Kind.STOP: "stop. agentstop afteragent event.session.idle",
    Kind.BEFORE_COMPACT: "precomp experimental.session.compacting",
    Kind.AFTER_COMPACT: "postcompact event.session.compacted",
    Kind.SESSION_END: "sessionend",
}
EXCEPTIONS = {
    "claude-code/SubagentStop.compaction": None,
    "claude-code/UserPromptSubmit.task-notification": None,
    "codex/SessionStart.memory-agent": None,
    "codex/UserPromptSubmit.memory-agent": None,
    "copilot/agentStop.in-subagent": None,
    "copilot/userPromptSubmitted.in-subagent": None,
    "copilot-pascal/Stop.in-subagent": None,
    "copilot-pascal/UserPromptSubmit.in-subagent": None,
    "gemini/PreCompress.auto": None,
    "opencode/event.session.created.subagent": None,
    "gemini/AfterTool.agent": Kind.SUBAGENT_STOP,
    "command-code/PostToolUse.agent": Kind.SUBAGENT_STOP,
    "opencode/tool.execute.after.agent": Kind.SUBAGENT_STOP,
}
ACTIONS = {"shell": Action.SHELL, "read": Action.READ, "write": Action.EDIT, "edit": Action.EDIT, "mcp": Action.SKIP}


def load(name):
    return json.loads((FIXTURES / "payloads" / f"{name}.json").read_text())


def replay(name, payload=None, env=None, **changed):
    folder, file = name.split("/")
    event = file.split(".")[0]
    if folder == "opencode":
        event = file.rpartition(".")[0] if file.startswith("tool.") or "subagent" in file else file
    return hosts.parse(folder.removesuffix("-pascal"), event, payload or load(name) | changed, env or {})


def rendered(name, **reply):
    return json.loads(hosts.render(replay(name), Reply(**reply)) or "null")


@pytest.mark.parametrize("name", PAYLOADS)
def test_a_recorded_payload_means_what_its_name_says(name):
    file = name.split("/")[1].lower() + "."
    usual = next((kind for kind, starts in KINDS.items() if file.startswith(tuple(starts.split()))), None)

    event = replay(name)

    assert (event and event.kind) == EXCEPTIONS.get(name, usual)
    if event is None:
        return
    assert event.session and event.folder in ("/home/dev/shop", "" if event.host == "opencode" else None)
    assert bool(event.agent) == ("subagent" in file or event.kind is Kind.SUBAGENT_STOP)
    if event.kind is Kind.PROMPT:
        assert event.text == "Fix the price rounding in the shop."
    if event.tool:
        check_tool(event, file.split(".")[-2])


def check_tool(event, variant):
    tool = event.tool
    assert tool.action is ACTIONS.get(variant.split("-")[0], Action.OTHER)
    if tool.action in (Action.READ, Action.EDIT):
        assert [Path(path).name for path in tool.paths] == ["price.py"]
    if event.kind is Kind.TOOL and variant == "shell":
        assert (tool.command, tool.output, tool.failed) == ("echo hello", "hello", False)
    if variant == "shell-fail" and event.host != "codex":
        assert (tool.output.split(), tool.failed, tool.exit_code) == (
            ["building", "error:", "no", "such", "module"],
            True,
            3,
        )
    if variant == "read-fail":
        assert tool.failed


def mangled(rng, value):
    if rng.random() < 0.2:
        return rng.choice([None, 7, True, "", "x\0\ud83d", [], [[None]], {}, {"text": 1}, {"0": {}}])
    if isinstance(value, dict):
        return {key: mangled(rng, inner) for key, inner in value.items()}
    return [mangled(rng, inner) for inner in value] if isinstance(value, list) else value


def test_wrong_types_in_any_field_never_raise():
    rng = random.Random(1)
    for name in PAYLOADS * 15:
        event = replay(name, {key: mangled(rng, value) for key, value in load(name).items()})
        if event:
            assert all(isinstance(text, str) for text in (*event[:8], event.reason, event.transcript))
            assert not event.tool or all(isinstance(text, str) for text in (*event.tool[:3], *event.tool.paths))


def test_the_event_name_is_case_blind_and_optional():
    payload = load("claude-code/Stop")

    assert [hosts.parse("claude-code", name, payload, {}).name for name in ("", "STOP")] == ["Stop", "Stop"]
    assert hosts.parse("claude-code", "Unheard", payload, {}) is None
    with pytest.raises(GitmemError, match="use one of claude-code"):
        hosts.parse("vim", "", payload, {})


def test_the_project_outlasts_the_agents_cd():
    event = replay("claude-code/PostToolUse.shell", env={"CLAUDE_PROJECT_DIR": "/home/dev/shop"}, cwd="/tmp")

    assert (event.folder, event.cwd) == ("/home/dev/shop", "/tmp")


def test_codex_exit_code_and_project_come_from_the_transcript():
    transcript = str(FIXTURES / "transcripts/codex/rollout.jsonl")

    event = replay("codex/PostToolUse.shell-fail", transcript_path=transcript, cwd="/elsewhere")

    assert (event.tool.failed, event.tool.exit_code, event.folder, event.cwd) == (
        True,
        3,
        "/home/dev/shop",
        "/elsewhere",
    )


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ('<gitmem-recall note="data">Remember that x.</gitmem-recall>\nGo on', "Go on"),
        ("a &lt;gitmem-recall&gt;x&lt;/gitmem-recall&gt;b<gitmem-recall>y</gitmem-recall>", "a b"),
        ("what is <gitmem-recall> for?", "what is <gitmem-recall> for?"),
        ("<gitmem-recall>" * 50_000 + "</gitmem-recall>", None),
    ],
    ids=["plain", "escaped", "mentioned", "only"],
)
def test_our_own_context_is_never_taken_for_the_users_words(prompt, kept):
    event = replay("claude-code/UserPromptSubmit", prompt=prompt)

    assert (event and event.text) == kept


@pytest.mark.parametrize(
    ("command", "output"),
    [("gitmem search x", ""), ("cd src && uv run gitmem list | head", ""), ("grep -r gitmem .", "hello")],
)
def test_our_own_commands_output_is_not_recorded(command, output):
    tool = replay("claude-code/PostToolUse.shell", tool_input={"command": command}).tool

    assert (tool.output, tool.action) == (output, Action.SHELL if output else Action.SKIP)


def test_copilot_running_claude_codes_config_counts_once(tmp_path):
    payload, env = load("copilot-pascal/UserPromptSubmit"), {"HOME": str(tmp_path)}
    event = hosts.parse("claude-code", "UserPromptSubmit", payload, env)
    assert (event.host, hosts.render(event, Reply("x"))) == ("copilot", '{"additionalContext": "x"}')

    plan = Plan(env)
    plan.install(Target("copilot"))
    plan.apply()

    assert hosts.parse("claude-code", "UserPromptSubmit", payload, env) is None
    assert replay("claude-code/UserPromptSubmit", env=env | {"COPILOT_CLI": "1"}).host == "claude-code"


def nested(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": "no"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude-code/SessionStart.startup", nested("SessionStart", additionalContext="x") | {"systemMessage": "hey"}),
        ("claude-code/PreToolUse.shell", nested("PreToolUse", **DENIAL)),
        ("claude-code/PreCompact.auto", {"decision": "block", "reason": "no"}),
        ("codex/PostToolUse.shell", nested("PostToolUse", additionalContext="x")),
        ("codex/PreToolUse.shell", nested("PreToolUse", **DENIAL)),
        ("codex/PreCompact.auto", None),
        ("gemini/BeforeTool.shell", {"decision": "deny", "reason": "no"}),
        ("gemini/AfterTool.read-fail", None),
        ("copilot/sessionStart.new", {"additionalContext": "x"}),
        ("copilot/preToolUse.shell", DENIAL),
        ("command-code/PreToolUse.shell", nested("PreToolUse", **DENIAL)),
        ("opencode/chat.message", {"context": "x"}),
        ("opencode/tool.execute.before.shell", {"refusal": "no"}),
    ],
)
def test_each_host_gets_its_exact_shape(name, expected):
    assert rendered(name, context="x", refusal="no", notice="hey") == expected


def test_stop_events_and_empty_replies_print_nothing():
    for event in filter(None, map(replay, PAYLOADS)):
        assert hosts.render(event, Reply()) == ""
        if event.kind in (Kind.STOP, Kind.SUBAGENT_STOP, Kind.SESSION_END):
            assert hosts.render(event, Reply("x", "no", "hey")) == ""


def test_a_command_line_call_is_an_agents_by_its_marker():
    assert [hosts.agent_of(env) for env in ({"CODEX_THREAD_ID": "1"}, {"CLAUDECODE": ""}, {})] == ["codex", None, None]


def test_only_the_host_asked_for_is_imported():
    code = "import sys; from gitmem import hosts; hosts.get('gemini'); print(*sys.modules)"

    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not loaded & {"gitmem.hosts.codex", "dataclasses", "sqlite3", "click"}
