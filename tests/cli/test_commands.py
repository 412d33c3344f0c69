import os
import pty
import subprocess

import pytest

from tests.kit import ANTHROPIC_KEY, GITMEM

FIELDS = {"id", "path", "repo", "type", "title", "content", "tags", "importance", "created", "source", "session"}


def editor(gitmem, script):
    (path := gitmem.user_home / "editor").write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return {"EDITOR": str(path)}


def test_json_has_the_documented_fields(either):
    saved = either.json("remember", "-", "--tag", "a,b", "--importance", "0.9", stdin="Line one\r\nLine two\n")
    assert (saved["title"], saved["content"], saved["tags"]) == ("Line one", "Line one\nLine two", ["a", "b"])
    for memory in (saved, either.json("show", saved["id"]), *either.json("list"), *either.json("search", "line")):
        assert memory.keys() >= FIELDS and memory["path"] == either("path", saved["id"]).strip()
    assert either("path") == f"{either.root}\n" and either.json("search", "absent") == []
    either.assert_clean()


def test_a_hit_is_two_lines_and_has_colour_only_on_a_terminal(gitmem):
    id = gitmem.remember("The hook runs lint. Skip it with --no-verify.", "--title", "Commit hooks")["id"]
    first, second = gitmem("search", "--no-verify").splitlines()
    assert first == f"{id}  fact · just now  Commit hooks" and "*" in second and "\x1b" not in second

    reader, terminal = pty.openpty()
    subprocess.run([GITMEM, "search", "lint"], stdout=terminal, env=gitmem.env, cwd=gitmem.project, check=True)
    assert b"\x1b[33m\x1b[1mlint" in os.read(reader, 4096)


def test_filters(gitmem, store):
    store.import_lines([b'{"content": "deploy old", "created": "2020-01-01", "tags": ["Ops"], "session": "s"}'])
    store.remember("deploy new", type="lesson")
    for options, expected in (
        (["--since", "7d"], "deploy new"),
        (["--type", "Lesson"], "deploy new"),
        (["--tag", "ops"], "deploy old"),
        (["--session", "s"], "deploy old"),
    ):
        assert gitmem.found("deploy", *options) == [m["content"] for m in gitmem.json("list", *options)] == [expected]
    assert gitmem.found("deploy", "--repo", "nobody") == []


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["show", "nothing"], "No memory matches"),
        (["remember", " "], "nothing to remember"),
        (["remember", "x", "--type", "../up"], "cannot name a type"),
        (["remember", "x", "--repo", ".."], "cannot name a repo"),
        (["remember", "x", "--team"], "gitmem team join"),
        (["remember", "x", "--expires", "soon"], "must be a date"),
        (["search", "x", "--since", "then"], "give a date"),
        (["config", "set", "recallLimit", "many"], "whole number"),
        (["config", "get", "nope"], "no setting"),
        (["forget"], "Missing argument"),
    ],
)
def test_an_error_is_a_sentence(machines, args, message):
    assert message in machines(GITMEM_WORKER="0").fails(*args)


def test_edit_starts_from_a_template_and_saves_through_the_write_road(gitmem):
    memory = gitmem.json("edit", "--type", "decision", env=editor(gitmem, f'echo "Use pnpm {ANTHROPIC_KEY}" >> "$1"'))
    assert (memory["type"], memory["content"], memory["importance"]) == ("decision", "Use pnpm [redacted]", 0.7)
    gitmem("edit", memory["id"], env=editor(gitmem, 'sed -i s/pnpm/bun/ "$1"'))
    assert gitmem.git("log", "-1", "--format=%s") == "Edit: Use bun [redacted]\n"
    gitmem("edit", env=editor(gitmem, "true"))
    assert len(gitmem.json("list")) == 1 and gitmem.traces_of(ANTHROPIC_KEY) == []


def test_a_draft_that_cannot_be_saved_is_kept(gitmem):
    error = gitmem.fails("edit", env=editor(gitmem, 'printf -- "---\\nMy words" > "$1"'))
    assert "never closed" in error and gitmem.traces_of("My words")[0] in error


def test_settings_come_from_the_file_and_the_environment_per_request(gitmem):
    gitmem("config", "set", "recall-limit", "3")
    assert gitmem("config", "get", "recallLimit") == "3\n"
    assert gitmem("config", "get", "recallLimit", env={"GITMEM_RECALL_LIMIT": "1"}) == "1\n"
    gitmem("config", "unset", "recallLimit")
    assert gitmem.json("config", "list")["recallLimit"] == 5


def test_a_call_from_an_agents_shell_has_an_agents_rights(gitmem):
    agent, secret = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s9"}, gitmem.remember("vault", "--secret")
    saved = gitmem.remember("Learned something", "--global", env=agent)
    assert (saved["repo"], saved["source"], saved["session"]) == ("acme--shop", "claude-code", "s9")
    for args in (
        ["config", "list"],
        ["remember", "x", "--pin"],
        ["search", "vault", "--secret"],
        ["show", secret["id"]],
    ):
        assert "vault" not in gitmem.fails(*args, env=agent)


def test_the_store_can_live_elsewhere(gitmem):
    gitmem("init", "--store", "../notes")
    assert gitmem.remember("Elsewhere")["path"].startswith(f"{gitmem.user_home}/notes/memories/")
    gitmem.git("commit", "--allow-empty", "-m", "Code", cwd=gitmem.project)
    assert "shop" in gitmem.fails("init", "--store", gitmem.project)
    assert gitmem.found("elsewhere") == ["Elsewhere"]


def test_completion_offers_commands_and_ids(gitmem, store):
    id = store.remember("Completion works").id
    script = 'eval "$(gitmem completion bash)"; COMP_WORDS=("$@"); COMP_CWORD=$(($#-1)); _gitmem_completion gitmem'

    def offered(*words):
        command = ["bash", "-c", script + '; echo "${COMPREPLY[@]}"', "-", "gitmem", *words]
        return subprocess.run(
            command, env=gitmem.env, cwd=gitmem.project, capture_output=True, text=True
        ).stdout.split()

    assert offered("rem") == ["remember"] and offered("show", "comp") == [id]


def test_text_may_start_with_a_dash_but_a_mistyped_option_is_no_text(gitmem):
    for text in ("--force is banned", "- a bullet"):
        assert gitmem.remember(text, "--pin")["content"] == text
    assert "No such option --pinn" in gitmem.fails("remember", "text", "--pinn")


def test_two_files_of_one_name_need_their_path(gitmem, store):
    store.index()
    for type in ("fact", "lesson"):
        gitmem.write(f"acme--shop/{type}/notes.md", f"A {type}")
    assert "matches 2" in gitmem.fails("forget", "notes")
    assert gitmem.json("show", "lesson/notes")["content"] == "A lesson"
