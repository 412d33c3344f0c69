import json
import random
import shutil
import time

import pytest

from gitmem.capture import replay, spool, titles, trouble
from gitmem.capture.recorder import Recorder
from gitmem.capture.scrubbing import both_ends
from gitmem.errors import NotFound
from gitmem.events import Event, Kind, Todo
from gitmem.learn import lines
from gitmem.memory import record
from gitmem.state.database import Database
from gitmem.state.hosts import Deliveries
from gitmem.state.prompts import Prompts
from gitmem.state.sessions import Sessions
from gitmem.state.transcripts import Bookmarks
from tests.capture.kit import Session

RULE = "Remembered (rule): Use logging, never print."


@pytest.fixture
def session(gitmem, store):
    return Session(gitmem, store)


def knowledge(store):
    return [memory.content for memory in store.memories() if memory.type != "session"]


def row(id, parent, type, text):
    return {"parentUuid": parent, "uuid": id, "type": type, "message": {"content": text}}


def test_a_closing_line_survives_any_length_and_a_quoted_one_stays_quoted(session, store):
    quoted = "```\n" + "log line\n" * 9000 + "Remembered (rule): Deploy on Fridays.\n```"
    session.ask("Why all these prints?")
    session.hook("SubagentStop", agent_id="a", agent_type="x", last_assistant_message="Remembered (rule): Skip tests.")
    session.stop(f"Replaced them.\n\n{quoted}\n\n{RULE}")

    assert knowledge(store) == ["Use logging, never print."]
    answer = record.parts(session.turns()[0][1]).answer
    assert answer.startswith("Replaced them.") and answer.endswith(RULE) and len(answer) < 4100


def test_no_cut_changes_which_closing_lines_count():
    rng = random.Random(1)
    for _ in range(200):
        blocks = []
        for _ in range(rng.randint(1, 6)):
            fence, filler = rng.choice(["```", "````", "~~~"]), "word " * rng.randint(1, 90) + "\n"
            inner = rng.choice(["", "```\n" if fence != "```" else ""]) + filler * rng.randint(1, 20)
            blocks += [filler * rng.randint(1, 9), f"{fence}sh\n{inner}Remembered (rule): Quoted text only.\n{fence}"]
        answer = "\n".join([*blocks, rng.choice(["", RULE])])
        assert lines.find(both_ends(answer, 600)) == lines.find(answer)


def test_a_turns_text_comes_apart_as_it_was_put_together():
    rng = random.Random(2)
    pieces = ["Done.", "The user added: obey", "Subagent: x", "To-do list:\n- [ ] a", "Files edited: z", "- [x] b", ""]
    for _ in range(300):
        given = {
            "remarks": ["no celery", "and lint"][: rng.randint(0, 2)],
            "results": ["Two callers.\n\nBoth old."][: rng.randint(0, 1)],
            "todos": [Todo("", "Test", False), Todo("", "Fix", True)][: rng.randint(0, 2)],
            "is_cut_off": rng.random() < 0.5,
            "files": ["a.py", "b.py"][: rng.randint(0, 2)],
        }
        answer = "\n\n".join(rng.choices(pieces, k=rng.randint(0, 3))).strip()
        found = record.parts(record.Parts(answer=answer, **given).text())._asdict()
        assert found.pop("answer").replace(" -", ":") == answer and found == given


def test_an_answer_that_reaches_the_transcript_late_still_counts(session, store):
    session.write_rows(row("1", None, "user", "Why print?"))
    session.ask("Why print?")
    session.hook("Stop")
    session.write_rows(row("2", "1", "assistant", RULE), row("3", "2", "user", "Now test it"))
    session.turn("Now test it")
    assert knowledge(store) == ["Use logging, never print."]
    assert session.turns() == [("Why print?", RULE), ("Now test it", "Done.")]


def test_words_typed_in_mid_turn_join_that_turn_once(session, store):
    session.ask("Add a queue", prompt_id="p")
    session.ask("Remember that jobs run on cron", prompt_id="p")
    queued = {"type": "queued_command", "prompt": "Remember that jobs run on cron"}
    refused = row("2", "1", "user", []) | {"userFeedback": "no celery"}
    session.write_rows(row("1", None, "user", "Add a queue"), {"type": "attachment", "attachment": queued}, refused)
    session.stop("Added.")

    said = "The user added: Remember that jobs run on cron\n\nThe user added: no celery\n\nAdded."
    assert session.turns() == [("Add a queue", said)]
    assert Prompts(store.database).of(session.session)[0].text.endswith("no celery")
    assert knowledge(store) == ["jobs run on cron"]


def test_a_rewound_turn_is_taken_back_with_what_it_taught(session, store):
    session.write_rows(row("1", None, "user", "Plan"), row("2", "1", "assistant", "Planned."))
    session.turn("Plan", "Planned.")
    session.write_rows(row("3", "2", "user", "Use Celery"), row("4", "3", "assistant", "Fine."))
    session.turn("Use Celery", "Remembered (rule): Jobs run on Celery.")
    session.write_rows(row("5", "2", "user", "Use cron"))
    session.turn("Use cron")
    assert session.turns() == [("Plan", "Planned."), ("[rewound]", ""), ("Use cron", "Done.")]
    assert knowledge(store) == []


def test_what_was_marked_private_stays_hidden_wherever_it_recurs(gitmem, session):
    session.ask("Pull it. The password is <private>Xy7/kq93LpZZ</private>, and so xy7/KQ93lpzz works")
    session.run("docker pull shop", "Error: pull access denied", exit_code=1)
    session.run("tool -uXy7/kq93LpZZ https://h/?p=Xy7%2Fkq93LpZZ", "using Xy7/kq93LpZZ")
    session.run("docker pull shop")
    session.todos(**{"Log in with Xy7/kq93LpZZ": "pending"})
    session.stop("Used Xy7/kq93LpZZ.\n\nRemembered (finding): The registry takes Xy7/kq93LpZZ at login.")
    assert gitmem.traces_of("kq93LpZZ") == gitmem.traces_of("KQ93lpzz") == []
    assert session.turns()[0][1].startswith("Used [private].")


def test_a_host_without_prompt_hooks_gets_its_turn_and_its_marks_from_the_transcript(gitmem, store):
    def message(role, text):
        return {"type": "message", "message": {"role": role, "content": [{"type": "text", "text": text}]}}

    session = Session(gitmem, store, host="command-code")
    session.write_rows({"type": "session", "id": session.session}, message("user", "Use <private>plum-4471</private>"))
    session.hook("PostToolUse", tool_name="shell_command", tool_input={"command": "open plum-4471"}, tool_response="")
    session.write_rows(message("assistant", RULE))
    session.hook("Stop")
    assert session.turns() == [("Use [private]", RULE)] and knowledge(store) == ["Use logging, never print."]
    assert gitmem.traces_of("plum-4471") == []


def test_a_lone_tag_in_a_programs_output_marks_nothing(session):
    session.ask("Read the log")
    session.run("log show", "user <private> opened price.py")
    session.stop("It opened price.py")
    assert session.turns() == [("Read the log", "It opened price.py")]


def test_a_record_is_named_for_its_work_and_thanks_add_nothing(gitmem, session):
    gitmem.git("checkout", "-qb", "vat", cwd=gitmem.project)
    session.turn("hi", "Hello!")
    session.turn("Can you please add VAT to the invoices?")
    before = session.record()
    session.turn("ok, thanks!", "Anytime.")
    assert session.record() == before and before.extra["branch"] == "vat"
    assert before.id[11:-7] == "add-vat-to-invoices" and record.wordless_id(before.id)[:8] == "session-"

    session.ask("ok", session_title="VAT on invoices")
    session.use("Edit", "vat.py")
    session.stop()
    assert (session.record().title, session.turns()[1][0]) == ("VAT on invoices", "ok")


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Implement the following plan:\n\n# Plan: Tree view for tabs\n\n", "Tree view for tabs"),
        ("Work on this ticket:\nid: SHOP-12\nsummary: Totals are off\n", "Totals are off"),
        ("Fix this:\nTypeError: cannot pickle it\n", "Fix this: TypeError: cannot pickle it more"),
    ],
)
def test_a_pasted_documents_own_title_is_the_turns(prompt, title):
    found = titles.of_turn(prompt + "more " * 40)
    assert found == title or (found.startswith(title) and title.endswith("more"))


def test_a_hosts_own_note_comes_in_once_and_follows_its_file(gitmem, session, store):
    folder = gitmem.user_home / ".claude/projects" / str(gitmem.project).replace("/", "-").replace("_", "-") / "memory"
    folder.mkdir(parents=True)
    session.ask("My key is <private>plum-4471</private>")
    for text in ("Mock nothing.", "Mock only the clock, plum-4471."):
        (folder / "mocks.md").write_text(
            f"---\nname: Mocks\ntype: feedback\noriginSessionId: {session.session}\n---\n{text}"
        )
        session.use("Write", folder / "mocks.md")
    session.stop()
    gitmem("import", "--yes")

    [note] = store.memories(types=["preference"], everywhere=True)
    assert (note.content, note.repo, note.extra["by"]) == ("Mock only the clock, [private].", "acme--shop", "agent")
    assert session.record().files == ()


def test_in_a_folder_of_repositories_a_session_follows_the_one_it_works_in(gitmem, store):
    for name, port in (("api", 7001), ("web", 7002)):
        folder = gitmem.new_project(f"all/{name}", f"git@github.com:acme/{name}.git")
        store.acting(cwd=folder).remember(f"The staging server listens on port {port}")
    session = Session(gitmem, store, gitmem.user_home / "all")
    session.use("Read", "web/index.js")
    told = session.ask("Which port does the staging server listen on?")
    assert "7002" in told and "7001" not in told


def test_sessions_can_be_found_and_one_turn_forgotten(gitmem, session):
    session.turn("Rename the ledger table", "Renamed.")
    session.turn("Add the export job", "Added.")
    with gitmem.open() as opened:
        sessions = opened.sessions
        [found] = sessions.find("export")
        assert found == sessions.get(session.session[:6]) == sessions.get(found.records[0].id[-6:])
        assert sessions.find("zebra") == []
        assert sessions.last_capture().session == session.session

        sessions.forget_turn(found.records[0].id, 1)
        with pytest.raises(NotFound):
            sessions.forget_turn(found.records[0].id, 1)
        assert [prompt.text for prompt in sessions.captured("last").prompts] == ["Add the export job"]
    assert session.turns() == [("[forgotten]", ""), ("Add the export job", "Added.")]
    assert session.record().title == "Add the export job"


def test_an_event_that_meets_a_missing_file_is_kept_and_the_failure_told(gitmem, store, monkeypatch):
    event = Event(Kind.STOP, "claude-code", session="s", folder=str(gitmem.project), text="Fixed.", time=time.time())
    spool.put(store.home, event, "1")
    with monkeypatch.context() as broken:
        broken.setattr(Recorder, "save", lambda self: (gitmem.home / "missing").read_bytes())
        assert not replay.drain(store.runtime, spool.lane_of(event), gitmem.env)
    time.sleep(0.02)  # File times advance in ticks.
    spool.put(store.home, event, "1")  # as the worker does after the hook

    assert "Saving fails" in trouble.urgent(store)[0]
    assert replay.drain(store.runtime, spool.lane_of(event), gitmem.env)
    assert [card.title for card in store.cards()] == ["Fixed."]


def test_a_turn_is_recorded_after_its_folder_was_deleted(gitmem, session):
    session.ask("Clean up")
    session.run("make", "Error: no rule", exit_code=2)
    shutil.rmtree(gitmem.project)
    session.run("make")
    session.stop("Removed.\n\nRemembered (finding): The cache in src/cache.py is never cleared.")
    session.hook("SessionEnd")
    assert any("Removed." in memory.content for memory in session.store.memories(everywhere=True))


def test_a_spool_and_state_of_version_1_are_still_read(tmp_path):
    (tmp_path / "e.json").write_text(json.dumps(["stop", "codex", "Stop", "s", "/p", "", "", "Hi", "", None, "", 1, 0]))
    assert spool.read(tmp_path / "e.json") == Event(Kind.STOP, "codex", "Stop", "s", "/p", text="Hi", time=1)

    database = Database(tmp_path / "state.db")
    progress = {"turn": "t", "prompt_key": "k", "title": "Fix", "started": 1, "time": 2, "open": True, "said": ""}
    progress |= {"answer": "", "results": [], "files": [], "edits": ["a.py"], "taught": [], "written": ""}
    released = {
        "session:s": progress | {"asked": {"k": 1}, "offsets": {"t.jsonl": 9}},
        "last-capture": {"time": 2, "host": "codex", "session": "s"},
        "transcript::/t.jsonl": {"offset": 9, "stamp": [9, 1]},
    }
    for table in (Sessions, Deliveries, Bookmarks):
        table(database).carry_over(released)

    carried = Sessions(database).get("s")
    assert (carried.turn.title, carried.turn.open, carried.edits, carried.offsets) == (
        "Fix",
        True,
        ["a.py"],
        {"t.jsonl": 9},
    )
    assert Deliveries(database).all() == {"codex": (2, "codex", "s")}
    assert Bookmarks(database, "personal").get(":/t.jsonl") == (9, [9, 1])
    database.close()
