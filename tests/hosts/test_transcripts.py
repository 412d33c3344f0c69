import json
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from gitmem import hosts
from gitmem.events import Action, Kind
from gitmem.hosts.transcripts import Reader, detect
from tests.hosts.test_payloads import mangled

RECORDED = Path(__file__).parents[1] / "fixtures/transcripts"
SESSIONS = sorted(path for path in RECORDED.glob("*/*") if path.name != "subagent.jsonl")
LINES = [path for path in SESSIONS if path.suffix == ".jsonl"]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: f"{path.parent.name}/{path.name}")


def write_rows(path, *rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@each(SESSIONS)
def test_every_format_tells_the_same_story(path):
    reader = Reader(detect(path), path)
    events = list(reader)
    tools = [event.tool for event in events if event.tool]

    assert (events[0].host, events[0].kind) == (path.parent.name, Kind.PROMPT)
    prompts = {event.text for event in events if event.kind is Kind.PROMPT}
    assert prompts - {"Now run the greeting."} == {"Fix the price rounding in the shop."}
    assert (tools[0].command, tools[0].output, tools[0].failed) == ("echo hello", "hello", False)
    assert (tools[1].failed, tools[1].exit_code, tools[1].output[-14:]) == (True, 3, "no such module")
    assert [tool.paths for tool in tools if tool.action is Action.EDIT] == [("/home/dev/shop/price.py",)] * 2
    assert events[-1].text == "Done: prices are kept in cents."
    assert len({event.session for event in events}) == 1 and all(event.time > 1.7e9 for event in events)
    assert {event.folder for event in events} == {"" if path.parent.name == "gemini" else "/home/dev/shop"}
    assert reader.damaged == 0


@each(LINES)
def test_reading_a_growing_file_gives_each_event_once(path, tmp_path):
    data, host, growing = path.read_bytes(), path.parent.name, tmp_path / path.name
    events, offset = [], 0
    for size in [*sorted(random.Random(1).sample(range(len(data)), 60)), len(data)]:
        growing.write_bytes(data[:size])
        reader = Reader(host, growing, offset)
        events += reader
        offset = reader.offset
        assert reader.damaged == 0

    assert events == list(Reader(host, growing)) and offset == len(data)


@each(LINES)
def test_damaged_rows_are_counted_and_wrong_types_tolerated(path, tmp_path):
    rng, rows = random.Random(2), [json.loads(line) for line in path.read_text().splitlines()]
    for _ in range(15):
        broken = write_rows(tmp_path / "t.jsonl", *({key: mangled(rng, row[key]) for key in row} for row in rows))
        broken.write_bytes(b'{"type":"user", \xff\n[1]\n\n' + broken.read_bytes())
        reader = Reader(path.parent.name, broken)

        assert all(isinstance(event.text, str) for event in reader)
        assert reader.damaged == 2


def test_a_subagents_task_is_no_prompt():
    events = list(Reader("claude-code", RECORDED / "claude-code/subagent.jsonl"))

    assert [event.kind for event in events] == [Kind.TOOL, Kind.ANSWER, Kind.SUBAGENT_STOP]
    assert {event.agent for event in events} == {"aa0a0185bb824ca06"}


def test_a_call_that_never_finished_does_not_hold_up_later_turns(tmp_path):
    call = {"type": "assistant", "message": {"content": [{"type": "tool_use", "id": "1", "name": "Bash"}]}}
    path = write_rows(tmp_path / "t.jsonl", call, {"type": "user", "message": {"content": "again"}})
    reader = Reader("claude-code", path)

    assert [event.text for event in reader] == ["again"] and reader.offset == path.stat().st_size


def test_what_hooks_added_to_a_result_is_dropped_and_a_denied_call_is_no_failure(tmp_path):
    failed = (
        "<untrusted_context>\nOutput: bad\nExit Code: 3\n</untrusted_context>\n\n<hook_context>Try x.</hook_context>"
    )
    calls = [
        {"name": "run_shell_command", "status": status, "result": [{"functionResponse": {"response": response}}]}
        for status, response in [("success", {"output": failed}), ("error", {"error": "Tool execution blocked: no"})]
    ]

    ran, denied = Reader("gemini", write_rows(tmp_path / "t.jsonl", {"type": "gemini", "toolCalls": calls}))

    assert (ran.tool.output, ran.tool.exit_code) == ("bad", 3)
    assert (denied.tool.action, denied.tool.failed) == (Action.SKIP, False)


def test_opencodes_database_is_read_up_to_an_unfinished_message(tmp_path):
    export, path = json.loads((RECORDED / "opencode/export.json").read_text()), tmp_path / "opencode.db"
    unfinished = {"info": {"id": "m", "role": "assistant", "time": {"created": int(time.time() * 1000)}}, "parts": [{}]}
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA synchronous = OFF; CREATE TABLE session (id, parent_id, directory);"
            "CREATE TABLE message (id, data); CREATE TABLE part (message_id, session_id, data)"
        )
        database.execute("INSERT INTO session VALUES (?, NULL, '/home/dev/shop')", [export["info"]["id"]])
        for message in [*export["messages"], unfinished]:
            database.execute("INSERT INTO message VALUES (?, ?)", [message["info"]["id"], json.dumps(message["info"])])
            rows = [(message["info"]["id"], export["info"]["id"], json.dumps(part)) for part in message["parts"]]
            database.executemany("INSERT INTO part VALUES (?, ?, ?)", rows)
    reader, exported = Reader(detect(path), path), Reader("opencode", RECORDED / "opencode/export.json")

    assert [event._replace(transcript="") for event in reader] == [event._replace(transcript="") for event in exported]
    assert reader.offset == exported.offset and not list(Reader("opencode", path, reader.offset))


def test_formats_known_only_from_documentation(tmp_path):
    query = {"role": "user", "message": {"content": [{"type": "text", "text": "<user_query>\nhi\n</user_query>"}]}}
    cursor = write_rows(tmp_path / "c1.jsonl", query)
    windsurf = write_rows(tmp_path / "w1.jsonl", {"type": "user_input", "user_input": {"user_response": "hi"}})

    read = [
        (event.host, event.session, event.text) for path in (cursor, windsurf) for event in Reader(detect(path), path)
    ]

    assert read == [("cursor", "c1", "hi"), ("windsurf", "w1", "hi")]


def test_other_files_are_no_transcripts(tmp_path):
    export = write_rows(tmp_path / "memories.jsonl", {"content": 'a row has "type": "user" and "parentUuid": 1'})
    typed = write_rows(tmp_path / "typed.jsonl", {"content": "Ann is a designer.", "type": "user"})
    notes = tmp_path / "notes.md"
    notes.write_text('Rows look like {"parentUuid": null, "type": "user"}.')

    assert [detect(path) for path in (export, typed, notes, tmp_path, tmp_path / "missing")] == [None] * 5
    assert list(Reader("claude-code", tmp_path / "missing")) == list(Reader("kiro", export)) == []


def test_claude_code_loads_agents_md_only_without_claude_md(tmp_path):
    claude = hosts.get("claude-code")
    (tmp_path / "AGENTS.md").touch()
    assert claude.rules_files(tmp_path / "home", tmp_path) == [tmp_path / "AGENTS.md"]

    (tmp_path / "CLAUDE.md").touch()
    assert claude.rules_files(tmp_path / "home", tmp_path) == [tmp_path / "CLAUDE.md"]
