import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from gitmem import hosts
from gitmem.api.imports import Imports, Tally
from gitmem.memory import record
from tests.capture.kit import Session
from tests.kit import ANTHROPIC_KEY

RECORDED = Path(__file__).parents[1] / "fixtures/transcripts"
SESSIONS = sorted(path for path in RECORDED.glob("*/*") if path.name != "subagent.jsonl")


def rows(folder, *texts, session="s1", start=0, **extra):
    """Claude Code's rows for prompts and answers in turn, a second apart."""
    lines = []
    for number, text in enumerate(texts, start):
        role, when = ("user", "assistant")[number % 2], f"2026-03-01T10:{number // 60:02}:{number % 60:02}Z"
        message = {"role": role, "content": text, "stop_reason": "end_turn"}
        row = {"parentUuid": None, "cwd": str(folder), "sessionId": session, "type": role, "timestamp": when}
        lines.append(json.dumps(row | {"message": message} | extra) + "\n")
    return "".join(lines)


def turns(store):
    found = store.memories(types=["session"], everywhere=True)
    return [(turn.title, turn.text) for memory in found for turn in record.turns(memory.content)]


@pytest.mark.parametrize("path", SESSIONS, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_each_hosts_recording_becomes_one_record_once(gitmem, store, take, save, path):
    text = path.read_text().replace("/home/dev/shop", str(gitmem.project))
    save("old/.project_root", str(gitmem.project))
    file = save(f"old/chats/{path.name}", text)

    assert take(file.parent).sessions == 1
    head = gitmem.git("rev-parse", "HEAD")
    assert take(file).sessions == take(save(f"old/copy/{path.name}", text)).sessions == 0

    [session] = store.memories(types=["session"])
    assert (turns(store)[0][0], session.source) == ("Fix the price rounding in the shop.", path.parent.name)
    assert session.files == ("price.py",) and gitmem.git("rev-parse", "HEAD") == head and file.read_text() == text
    gitmem.assert_clean()


def test_a_growing_transcript_resumes_and_damaged_rows_are_counted(gitmem, store, take, save):
    first = rows(gitmem.project, "Go on", f"Set {ANTHROPIC_KEY}") + '{"type":"user", oops\n'
    second = rows(gitmem.project, "Go on", "Two", start=2)

    assert take(save("t.jsonl", first + second[:-30])).damaged == 1
    assert turns(store) == [("Go on", "Set [redacted]"), ("Go on", "(Cut off before the turn ended.)")]
    take(save("t.jsonl", first + second))

    assert turns(store) == [("Go on", "Set [redacted]"), ("Go on", "Two")]
    assert gitmem.traces_of(ANTHROPIC_KEY) == []


def test_a_subagents_result_joins_its_turn_in_one_commit(gitmem, store, take, save):
    main = rows(gitmem.project, "Look") + rows(gitmem.project, "Seen", "Why?", "So.", start=5)
    save(
        "p/s1/subagents/agent-a.jsonl", rows(gitmem.project, "Task", "Found it", start=2, isSidechain=True, agentId="a")
    )

    take(save("p/s1.jsonl", main))

    assert turns(store) == [("Look", "Seen\n\nSubagent: Found it"), ("Why?", "So.")]
    assert gitmem.git("log", "--format=%s").count("Session: ") == 1


def test_the_default_branch_is_looked_up_once_a_session(take, monkeypatch):
    asked = []
    monkeypatch.setattr("gitmem.project.default_branch", lambda found: asked.append(found) or "main")

    assert take(min((RECORDED / "claude-code").glob("*.jsonl"))).sessions == len(asked) == 1


def test_progress_is_told_within_a_file(store):
    imports, tally, steps = Imports(store), Tally(), []

    imports.run(tally, imports.find(tally, [min((RECORDED / "claude-code").glob("*.jsonl"))]), steps.append)

    assert max(steps) < sum(steps)


def test_a_session_that_hooks_captured_adds_nothing(gitmem, store, take, save):
    agent = Session(gitmem, store)
    agent.turn("Remember that invoices start at 7001", "Noted.")
    store.index()
    head = gitmem.git("rev-parse", "HEAD")

    tally = take(save("t.jsonl", rows(gitmem.project, "Worded otherwise", "Noted.", session=agent.session)))

    assert (tally.known, gitmem.git("rev-parse", "HEAD")) == (1, head)


def test_what_was_forgotten_stays_gone(gitmem, store, take, save):
    text = rows(gitmem.project, "Remember that invoices start at 7001", *(f"Line {n}" for n in range(121)))
    assert take(save("t.jsonl", text)).added == 1
    for card in store.cards():
        store.forget(card.id)

    assert take(save("copy.jsonl", text)).forgotten == 1
    take(save("t.jsonl", text + rows(gitmem.project, "More", "Yes", start=122)))

    assert store.cards() == []


def test_the_machine_is_searched_and_each_source_lands_in_its_own_repo(gitmem, store, take, save):
    blog, hush = gitmem.new_project("my.blog", "git@github.com:acme/blog.git"), gitmem.new_project("hush-hush")
    gitmem.configure(excludedProjects=["hush-hush"])
    for project in (blog, hush):
        folder = f".claude/projects/{re.sub('[^a-zA-Z0-9]', '-', str(project))}"
        save(f"{folder}/a.jsonl", rows(project, "Ask", "Answer", session=project.name))
        save(f"{folder}/memory/MEMORY.md", "# Memory\n- [Tone](tone.md) — how to write\n")
        save(
            f"{folder}/memory/tone.md", "---\nname: tone\ndescription: Tone\nmetadata:\n  type: feedback\n---\nBe brief"
        )
        save(f"{project.name}/AGENTS.md", "## Build\nRun hugo")
        save(f".codex/memories/rollout_summaries/{project.name}.md", f"thread_id: 1\ncwd: {project}\n\n# Feeds\nFixed")
    save(".codex/memories/memory_summary.md", "Works on hush-hush")
    save(".claude/CLAUDE.md", "Answer in English")

    tally = take()

    assert sorted((m.repo, m.type, m.title, m.source) for m in store.memories(everywhere=True)) == [
        ("_global", "preference", "Answer in English", "import"),
        ("acme--blog", "fact", "Build", "import"),
        ("acme--blog", "fact", "Feeds", "codex"),
        ("acme--blog", "preference", "Tone", "claude-code"),
        ("acme--blog", "session", "Ask", "claude-code"),
    ]
    assert tally.excluded and sorted(gitmem.traces_of("hush-hush")) == ["config.json", "local/config.last.json"]
    assert take().added == 0


def copilot_rows(session, *extra, **header):
    said = [
        ("session.start", {"sessionId": session, "version": 1, "producer": "copilot-agent", **header}),
        *extra,
        ("user.message", {"content": f"Mend {session}", "attachments": []}),
        ("assistant.message", {"content": "", "toolRequests": [{"toolCallId": "c", "name": "create_file"}]}),
        ("tool.execution_start", {"toolCallId": "c", "toolName": "create_file", "arguments": {"filePath": "a.py"}}),
        ("tool.execution_complete", {"toolCallId": "c", "success": True}),
        ("assistant.message", {"content": "Mended.", "toolRequests": []}),
    ]
    return "".join(json.dumps({"type": type, "data": data}) + "\n" for type, data in said)


def test_a_transcript_that_names_no_project_is_placed_by_what_lies_beside_it(gitmem, store, take, save):
    blog, hush = gitmem.new_project("Zoë's blog", "git@github.com:acme/blog.git"), gitmem.new_project("hush-hush")
    gitmem.configure(excludedProjects=["hush-hush"])
    storage = hosts.get("vscode").config_folder(gitmem.user_home, gitmem.env) / "workspaceStorage"
    for name, folder in {"editor": blog.as_uri(), "hidden": hush.as_uri(), "far": "vscode-remote://wsl/x"}.items():
        save(storage / name / "workspace.json", json.dumps({"folder": folder}))
        save(storage / name / "GitHub.copilot-chat/transcripts/a.jsonl", copilot_rows(name, vscodeVersion="1.137.0"))
    save(".copilot/session-state/older/events.jsonl", copilot_rows("older"))
    save(".copilot/session-state/older/workspace.yaml", f"id: older\ncwd: {blog}\n")
    trusted = ("session.info", {"message": f"Folder {blog} has been added to trusted folders."})
    save(".copilot/session-state/oldest.jsonl", copilot_rows("oldest", trusted))

    [warning] = take().warnings

    assert sorted((m.repo, m.title, m.source, m.files) for m in store.memories(everywhere=True)) == [
        ("acme--blog", "Mend editor", "vscode", ("a.py",)),
        ("acme--blog", "Mend older", "copilot", ()),
        ("acme--blog", "Mend oldest", "copilot", ()),
    ]
    assert "far" in warning and "may be an excluded one" in warning and take().warnings == [warning]
    assert gitmem.traces_of("Mend hidden") == [] and take(storage / "far", repo="far").sessions == 1


def fill_opencodes_database(path, folders, *messages):
    """Each message is its session, role and text."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE session (id, parent_id, directory); CREATE TABLE message (id, data);"
            "CREATE TABLE part (message_id, session_id, data)"
        )
        database.executemany("INSERT INTO session VALUES (?, NULL, ?)", [(id, str(f)) for id, f in folders.items()])
        for number, (session, role, text) in enumerate(messages):
            message = {"role": role, "finish": "stop", "time": {"created": 10**12, "completed": 10**12}}
            database.execute("INSERT INTO message VALUES (?, ?)", (number, json.dumps(message)))
            part = json.dumps({"type": "text", "text": text})
            database.execute("INSERT INTO part VALUES (?, ?, ?)", (number, session, part))


def test_a_fork_in_opencodes_database_is_stored_once(gitmem, store, take, save):
    shared = [("user", "Plan it"), ("assistant", "Planned.")]
    fork = [*shared, ("user", "Build it"), ("assistant", "Built.")]
    messages = [*(("ses_a", *each) for each in shared), *(("ses_b", *each) for each in fork)]
    fill_opencodes_database(
        path := save("opencode.db", ""), dict.fromkeys(("ses_a", "ses_b"), gitmem.project), *messages
    )

    take(path)

    assert sorted(turns(store)) == [("Build it", "Built."), ("Plan it", "Planned.")]


def test_the_sessions_before_the_damage_in_a_database_are_kept(gitmem, store, take, save):
    messages = [("ses_a", "user", "Plan it"), ("ses_a", "assistant", "Planned."), *[("ses_b", "user", "x" * 2000)] * 9]
    fill_opencodes_database(path := save("opencode.db", ""), {"ses_a": gitmem.project}, *messages)
    path.write_bytes(path.read_bytes()[:-4096] + b"\xff" * 4096)

    assert "malformed" in take(path).errors[0]
    assert turns(store) == [("Plan it", "Planned.")]


def test_opencodes_one_database_holds_many_projects(gitmem, store, take, save):
    folders = {"ses_a": gitmem.project, "ses_b": gitmem.new_project("hush")}
    gitmem.configure(excludedProjects=["hush"])
    messages = [(id, role, f"{role} {id}") for role in ("user", "assistant") for id in folders]
    fill_opencodes_database(save(".local/share/opencode/opencode.db", ""), folders, *messages)

    assert take().excluded == 1
    assert turns(store) == [("user ses_a", "assistant ses_a")] and gitmem.traces_of("ses_b") == []
    gitmem.configure()
    assert take().sessions == 1


def test_closing_lines_are_taken_from_the_main_agent_and_labelled_with_their_branch(gitmem, store, take, save):
    line = "Done.\n\nRemembered (rule): {}"
    main = rows(gitmem.project, "Why print?", line.format("Use logging, never print."), gitBranch="logs")
    side = rows(gitmem.project, "Task", line.format("Deploy on Fridays."), isSidechain=True, agentId="a")
    save("p/s1/subagents/agent-a.jsonl", side)

    take(save("p/s1.jsonl", main))

    [rule] = store.memories(types=["preference"])
    assert (rule.content, rule.extra["by"], rule.extra["branch"]) == ("Use logging, never print.", "agent", "logs")


def test_a_forks_copied_turns_are_stored_once(gitmem, store, take, save):
    shared = ("Plan it", "Planned.", "Go on", "Built.")
    save("p/a.jsonl", rows(gitmem.project, *shared))
    take(save("p/b.jsonl", rows(gitmem.project, *shared, "Go on", "Tested.", session="s2")).parent)

    def rollout(id, day, *texts, **header):
        payloads = [("session_meta", {"id": id, "cwd": str(gitmem.project)} | header)]
        kinds = ["user_message", "agent_message"] * 2
        payloads += [("event_msg", {"type": kind, "message": text}) for kind, text in zip(kinds, texts, strict=False)]
        stamp = f"2026-06-0{day}T10:00:00Z"
        lines = [json.dumps({"timestamp": stamp, "type": type, "payload": each}) + "\n" for type, each in payloads]
        return save(f"codex/rollout-{id}.jsonl", "".join(lines))

    rollout("one", 1, "Port it", "Ported.")
    take(rollout("two", 2, "Port it", "Ported.", "Ship it", "Shipped.", forked_from_id="one").parent)

    assert sorted(text for _, text in turns(store)) == ["Built.", "Planned.", "Ported.", "Shipped.", "Tested."]


def test_a_file_that_gives_nothing_says_why(gitmem, store, take, save):
    for id in "ab":
        save(f"p/agent-{id}.jsonl", rows(gitmem.project, "Warmup", "Ready.", session=id, isSidechain=True, agentId=id))
    newer = save("p/newer.jsonl", rows(gitmem.project, "An answer alone", start=1))

    housekeeping, unknown = sorted(take(newer.parent).warnings)

    assert "and 1 other file gave nothing: the host ran it for its own housekeeping" in housekeeping
    assert "newer.jsonl gave nothing: it has answers but no request" in unknown
    assert store.cards() == [] and take(newer.parent).warnings == [unknown]


def test_a_committed_history_comes_in_only_when_it_is_named(gitmem, store, take, save):
    log = save("shop/.aider.chat.history.md", "# aider chat started at 2026-03-01 10:00:00\n#### Round it\nRounded.\n")
    gitmem.git("add", log.name, cwd=gitmem.project)
    assert take().sessions == take(gitmem.project).sessions == 0
    assert take(log).sessions == 1 and turns(store) == [("Round it", "Rounded.")]

    gitmem.git("rm", "--cached", log.name, cwd=gitmem.project)
    log.write_text(log.read_text() + "#### Test it\nTested.\n")
    assert take().turns == 1


def test_a_turn_rewound_since_the_last_import_is_taken_back(gitmem, store, take, save):
    steps = [
        ("Plan", None),
        ("Planned.", "0"),
        ("Use Celery", "1"),
        ("Fine.", "2"),
        ("Use Celery 5", "1"),
        ("Ok.", "4"),
    ]
    lines = [rows(gitmem.project, text, start=at, uuid=str(at), parentUuid=up) for at, (text, up) in enumerate(steps)]
    take(save("t.jsonl", "".join(lines[:4])))
    take(save("t.jsonl", "".join(lines)))
    assert turns(store) == [("Plan", "Planned."), ("[rewound]", ""), ("Use Celery 5", "Ok.")]
