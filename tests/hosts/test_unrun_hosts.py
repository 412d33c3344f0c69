"""Cursor, VS Code, Windsurf and Kiro were never run: these payloads are written from their documentation."""

import json

from gitmem import hosts
from gitmem.events import Action, Kind, Reply

CURSOR = {"conversation_id": "c1", "cursor_version": "3.20", "workspace_roots": ["/shop"], "transcript_path": None}


def test_cursor():
    start = hosts.parse("cursor", "sessionStart", CURSOR, {})
    call = CURSOR | {"tool_name": "Shell", "tool_input": {"command": "make"}, "cwd": "/shop/src"}
    before = hosts.parse("cursor", "preToolUse", call, {})
    after = hosts.parse("cursor", "postToolUse", call | {"tool_output": '{"exitCode": 2, "stdout": "boom"}'}, {})
    edit = hosts.parse("cursor", "afterFileEdit", CURSOR | {"file_path": "/shop/a.py"}, {})

    assert (start.session, start.folder, hosts.render(start, Reply("x"))) == (
        "c1",
        "/shop",
        '{"additional_context": "x"}',
    )
    assert json.loads(hosts.render(before, Reply(refusal="no"))) == {"permission": "deny", "agent_message": "no"}
    assert (after.folder, after.tool.output, after.tool.failed, after.tool.exit_code) == ("/shop", "boom", True, 2)
    assert (edit.tool.action, edit.tool.paths) == (Action.EDIT, ("/shop/a.py",))


def test_cursor_and_devin_running_claude_codes_config(tmp_path):
    env = {"HOME": str(tmp_path)}
    cursor = CURSOR | {"hook_event_name": "beforeSubmitPrompt", "prompt": "hi"}
    devin = {"hook_event_name": "UserPromptSubmit", "session_id": "d1", "prompt": "hi"}

    assert hosts.parse("claude-code", "UserPromptSubmit", cursor, env).host == "cursor"
    assert (
        hosts.parse("claude-code", "UserPromptSubmit", devin, env | {"DEVIN_PROJECT_DIR": "/shop"}).host == "windsurf"
    )


def test_cursor_always_gets_leave_to_go_on(machines):
    gitmem = machines(GITMEM_WORKER="0")
    call = json.dumps(CURSOR | {"hook_event_name": "preToolUse", "tool_name": "Shell", "tool_input": {"command": "ls"}})

    def permission(host, stdin=call, **env):
        return json.loads(gitmem("hook", host, "preToolUse", stdin=stdin, env=env))["permission"]

    assert permission("claude-code") == permission("cursor", "{") == "allow"
    assert permission("claude-code", GITMEM_HOOKS_DISABLED="1") == "allow"
    assert permission("claude-code", call.replace('"ls"', '"gitmem config"')) == "deny"


def test_vscode_running_copilots_hooks():
    def parse(event, name, **fields):
        payload = {"hook_event_name": name, "session_id": "v1", "cwd": "/shop", "timestamp": "2027-01-04T10:00:00Z"}
        return hosts.parse("copilot", event, payload | fields, {})

    call = {"tool_name": "run_in_terminal", "tool_input": {"command": "make"}, "tool_use_id": "c1__vscode-17"}
    prompt, before = (
        parse("userPromptSubmitted", "UserPromptSubmit", prompt="hi"),
        parse("preToolUse", "PreToolUse", **call),
    )
    after = parse("postToolUse", "PostToolUse", **call, tool_response="boom\n\nCommand exited with code 2")
    edits = {"replacements": [{"filePath": "/shop/a.py"}, {"filePath": "/shop/b.py"}]}
    edit = parse("preToolUse", "PreToolUse", tool_name="multi_replace_string_in_file", tool_input=edits)

    assert (prompt.host, prompt.session, prompt.text) == ("vscode", "v1", "hi")
    assert json.loads(hosts.render(prompt, Reply("x")))["hookSpecificOutput"]["additionalContext"] == "x"
    assert json.loads(hosts.render(before, Reply(refusal="no")))["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert after.tool[1:] == (Action.SHELL, "make", (), "boom", True, 2, "c1")
    assert (edit.tool.action, edit.tool.paths) == (Action.EDIT, ("/shop/a.py", "/shop/b.py"))


def test_windsurf_cascade():
    def parse(name, **info):
        payload = {"agent_action_name": name, "trajectory_id": "t1", "tool_info": info}
        return hosts.parse("windsurf", "", payload, {"PWD": "/shop"})

    prompt = parse("pre_user_prompt", user_prompt="hi")

    assert (prompt.session, prompt.folder, prompt.text, hosts.render(prompt, Reply("x"))) == ("t1", "/shop", "hi", "")
    assert parse("post_run_command", command_line="make").tool[1:3] == (Action.SHELL, "make")
    assert parse("post_write_code", file_path="a.py").tool.paths == ("a.py",)
    assert parse("post_mcp_tool_use", mcp_server_name="gitmem", mcp_tool_name="memory_get") is None
    assert parse("post_cascade_response", response="Done.").text == "Done."


def test_windsurf_devin_local():
    call = {
        "tool_name": "exec",
        "tool_input": {"command": "make"},
        "tool_response": {"success": False, "output": "boom"},
    }
    before, after = (
        hosts.parse("windsurf", name, call, {"DEVIN_PROJECT_DIR": "/shop"}) for name in ("PreToolUse", "PostToolUse")
    )

    assert json.loads(hosts.render(before, Reply(refusal="no"))) == {"decision": "block", "reason": "no"}
    assert (after.folder, after.tool.failed, after.tool.output) == ("/shop", True, "boom")


def test_kiro_in_both_formats():
    starts = [hosts.parse("kiro", "", {"hook_event_name": name}, {}) for name in ("SessionStart", "agentSpawn")]
    response = {"success": True, "result": [{"exit_status": "2", "stderr": "boom"}]}
    call = {"tool_name": "execute_bash", "tool_input": {"command": "make"}, "tool_response": response}

    assert [(start.kind, hosts.render(start, Reply("x"))) for start in starts] == [(Kind.SESSION_START, "x")] * 2
    assert hosts.parse("kiro", "postToolUse", call, {}).tool[4:7] == ("boom", True, 2)
    assert hosts.parse("kiro", "UserPromptSubmit", {"prompt": ""}, {}) is None
