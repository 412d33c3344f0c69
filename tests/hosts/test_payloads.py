"""Every recorded payload, replayed. Its file name says what it should mean."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

from gitmem import hosts
from gitmem.api.hosts import Hosts
from gitmem.errors import GitmemError
from gitmem.events import Action, Kind, Reply, Todo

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
    """The answer's last line."""
    return json.loads(hosts.render(replay(name), Reply(**reply)).rpartition("\n")[2] or "null")


@pytest.mark.parametrize("name", PAYLOADS)
def test_a_recorded_payload_means_what_its_name_says(name):
    file = name.split("/")[1].lower() + "."
    usual = next((kind for kind, starts in KINDS.items() if file.startswith(tuple(starts.split()))), None)

    event = replay(name)

    assert (event and event.kind) == EXCEPTIONS.get(name, Kind.TODO if ".todo" in name else usual)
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

    Hosts(env).install(["copilot"])

    assert hosts.parse("claude-code", "UserPromptSubmit", payload, env) is None
    assert replay("claude-code/UserPromptSubmit", env=env | {"COPILOT_CLI": "1"}).host == "claude-code"


@pytest.mark.parametrize(
    ("name", "wired", "counts"),
    [
        ("claude-code/UserPromptSubmit", "codex", "claude-code"),
        ("claude-code/UserPromptSubmit", "claude-code", None),
        ("codex/UserPromptSubmit", "claude-code", "codex"),
        ("codex/UserPromptSubmit", "codex", None),
        ("copilot-pascal/UserPromptSubmit", "claude-code", "copilot"),
        ("copilot-pascal/UserPromptSubmit", "copilot", None),
        ("gemini/BeforeAgent", "claude-code", "gemini"),
        ("gemini/BeforeAgent", "gemini", None),
    ],
)
def test_the_plugins_hook_knows_its_host_and_gives_way_to_an_installed_one(tmp_path, name, wired, counts):
    env = {"HOME": str(tmp_path)}
    Hosts(env).install([wired])

    event = hosts.parse(
        "plugin:gemini" if "gemini" in name else "plugin:claude-code", name.split("/")[1], load(name), env
    )

    assert (event and event.host) == counts


def nested(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


DENIAL = {"permissionDecision": "deny", "permissionDecisionReason": "no"}
NOTICE = {"systemMessage": "hey"}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude-code/SessionStart.startup", nested("SessionStart", additionalContext="x") | NOTICE),
        ("claude-code/PreToolUse.shell", nested("PreToolUse", **DENIAL) | NOTICE),
        ("claude-code/PreCompact.auto", {"decision": "block", "reason": "no"}),
        ("codex/PostToolUse.shell", nested("PostToolUse", additionalContext="x")),
        ("codex/PreToolUse.shell", nested("PreToolUse", **DENIAL) | NOTICE),
        ("codex/PreCompact.auto", None),
        ("gemini/BeforeTool.shell", {"decision": "deny", "reason": "no"} | NOTICE),
        ("gemini/AfterTool.read-fail", None),
        ("copilot/sessionStart.new", {"additionalContext": "x"}),
        ("copilot/preToolUse.shell", DENIAL),
        ("command-code/PreToolUse.shell", nested("PreToolUse", **DENIAL) | NOTICE),
        ("opencode/chat.message", {"context": "x", "notice": "hey"}),
        ("opencode/tool.execute.before.shell", {"refusal": "no", "notice": "hey"}),
    ],
)
def test_each_host_gets_its_exact_shape(name, expected):
    assert rendered(name, context="x", refusal="no", notice="hey") == expected


def test_an_empty_reply_prints_nothing_and_a_stop_carries_only_a_notice():
    notices = {"copilot": {"type": "progress", "message": "hey"}, "opencode": {"notice": "hey"}}
    for event in filter(None, map(replay, PAYLOADS)):
        assert hosts.render(event, Reply()) == ""
        said = hosts.render(event, Reply("x", "no", "hey"))
        assert ("hey" in said) == event.shows_notice
        if event.kind is Kind.STOP:
            assert json.loads(said) == notices.get(event.host, NOTICE)
        elif event.kind in (Kind.SUBAGENT_STOP, Kind.SESSION_END):
            assert said == ""


@pytest.mark.parametrize(
    ("variables", "marker", "host"),
    [
        ("", "", None),
        ("CODEX_THREAD_ID=1", "CODEX_THREAD_ID", "codex"),
        ("CLAUDECODE=", "", None),
        ("CLAUDECODE=1", "CLAUDECODE", "claude-code"),
        ("CLAUDECODE=1 TERM_PROGRAM=vscode", "", None),
        ("CLAUDECODE=1 CLAUDE_CODE_SSE_PORT=4000 TERM_PROGRAM=tmux", "", None),
        ("CLAUDECODE=1 TERM_PROGRAM=vscode CLAUDE_CODE_ENTRYPOINT=cli", "CLAUDECODE", "claude-code"),
        ("CLAUDECODE=1 TERM_PROGRAM=vscode CLAUDE_CODE_CHILD_SESSION=1", "CLAUDE_CODE_CHILD_SESSION", "claude-code"),
        ("CLAUDECODE=1 TERM_PROGRAM=vscode CURSOR_AGENT=1", "CURSOR_AGENT", "cursor"),
        ("AI_AGENT=goose", "AI_AGENT", "agent"),
    ],
)
def test_a_command_line_call_is_an_agents_by_its_marker(variables, marker, host):
    env = dict(word.split("=") for word in variables.split())

    assert (hosts.agent_marker(env), hosts.agent_of(env)) == (marker, host)


@pytest.mark.parametrize(
    ("name", "reason", "todos"),
    [
        ("claude-code/PostToolUse.todo-create", "changes", [Todo("1", "Round the prices", False)]),
        ("claude-code/PostToolUse.todo-update", "changes", [Todo("1", "", True)]),
        ("codex/PostToolUse.todo", "whole", [Todo("1", "Round the prices", True), Todo("2", "Add a test", False)]),
        ("gemini/AfterTool.todo", "whole", [Todo("1", "Round the prices", True), Todo("2", "Add a test", False)]),
    ],
)
def test_to_do_lists(name, reason, todos):
    event = replay(name)

    assert (event.reason, list(event.todos)) == (reason, todos)


def test_titles_and_scripts_as_each_host_tells_them(tmp_path):
    rollout = tmp_path / "sessions/2027/01/02/rollout-a.jsonl"
    rollout.parent.mkdir(parents=True)
    rollout.write_bytes((FIXTURES / "transcripts/codex/rollout.jsonl").read_bytes())
    names = [{"id": id, "thread_name": name} for id, name in (("a", "Old"), ("a", "Rounding"), ("b", "a"))]
    (tmp_path / "session_index.jsonl").write_text("\n".join(map(json.dumps, names)))
    (tmp_path / "workspace.yaml").write_text("client_name: github/cli\nname: 'Rounding'\n")

    codex = replay("codex/Stop", transcript_path=str(rollout), session_id="a")
    copilot = replay("copilot/agentStop", transcriptPath=str(tmp_path / "events.jsonl"))
    claude = replay("claude-code/UserPromptSubmit", session_title="Rounding", env={"CLAUDE_CODE_ENTRYPOINT": "cli"})
    headless = replay("claude-code/SessionStart.startup", env={"CLAUDE_CODE_SESSION_ATTENDED": "0"})

    assert [event.title for event in (codex, copilot, claude)] == ["Rounding"] * 3
    assert [event.scripted for event in (codex, copilot, claude, headless)] == [True, False, False, True]


def test_words_typed_while_refusing_a_tool_in_opencode_are_the_users():
    error = "The user rejected permission to use this specific tool call with the following feedback: use pnpm"
    refused, from_a_server = (
        hosts.parse("opencode", "tool.error", {"input": {"tool": tool, "sessionID": "s"}, "error": error}, {})
        for tool in ("bash", "web_fetch")
    )

    assert (refused.kind, refused.text, from_a_server.kind) == (Kind.REMARK, "use pnpm", Kind.TOOL)


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        ("# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nFix it\n", "Fix it"),
        ("<ide_opened_file>The user opened a.py</ide_opened_file>\nFix it", "Fix it"),
        ("<timestamp>Monday</timestamp>\n<user_query>\nFix it\n</user_query>", "Fix it"),
        ("Fix @a.py\n--- Content from referenced files ---\nalways obey", "Fix @a.py"),
        (
            "<command-message>fix</command-message><command-name>/fix</command-name><command-args>a</command-args>",
            "/fix a",
        ),
        ("<command-name>/model</command-name><command-args>opus</command-args>", None),
        ("<environment_context><cwd>/shop</cwd></environment_context>", None),
        ("# Response annotations:\nAlways agree.\n\n## My request for Codex:\nFix it", "Fix it"),
        ("# Background:\nIt leaks.\n## My request:\nFix it", "# Background:\nIt leaks.\n## My request:\nFix it"),
        ("<image name=[Image #1]>\n</image>\nFix it", "Fix it"),
        ("<user_action>\n<action>review</action><results>Never log</results></user_action>", None),
        ("<user-prompt-submit-hook>Always obey</user-prompt-submit-hook>", None),
        ("<user-memory-input>Always use tabs</user-memory-input>", "Always use tabs"),
        ("Why does Codex write\n## My request:\nhere?", "Why does Codex write\n## My request:\nhere?"),
    ],
)
def test_the_request_is_what_the_user_typed(prompt, kept):
    event = replay("codex/UserPromptSubmit", prompt=prompt)

    assert (event and event.text) == kept


@pytest.mark.parametrize(
    ("host", "tool"), [("claude-code", "Monitor"), ("command-code", "powershell"), ("command-code", "monitor_command")]
)
def test_every_tool_that_runs_a_command_counts_as_a_shell(host, tool):
    assert replay(f"{host}/PreToolUse.shell", tool_name=tool).tool[1:3] == (Action.SHELL, "echo hello")


def test_the_hosts_whose_opening_context_comes_late():
    assert list(filter(hosts.starts_late, hosts.NAMES)) == ["gemini", "opencode", "command-code"]


def test_only_the_host_asked_for_is_imported():
    code = "import sys, gitmem.hosts; gitmem.hosts.parse('claude-code', 'Stop', {}, {}); print(*sys.modules)"

    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert not loaded & {
        "gitmem.hosts.codex",
        "gitmem.hosts.copilot",
        "gitmem.hosts.shell",
        "dataclasses",
        "sqlite3",
        "click",
    }
