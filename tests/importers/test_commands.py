import json
import os
import pty
import subprocess

from tests.kit import GITMEM


def test_an_export_is_a_backup_of_every_repo_that_imports_back(machines):
    old, new = machines("old", GITMEM_WORKER="0"), machines("new", GITMEM_WORKER="0")
    with old.open() as store:
        store.remember("Prices are in cents", type="decision", tags=["money"], pin=True)
        store.remember("I live in Oslo", everywhere=True)
        store.remember("The safe opens with 4711", secret=True)
        store.acting(repo="other").remember("Lamps")

    backup = old("export")

    assert new.json("import", "-", stdin=backup)["added"] == 3
    assert new("import", "-", stdin=backup) == "Imported 0 memories; 3 here already.\n"
    assert sorted(new("export").replace("/new/", "/old/").splitlines()) == sorted(backup.splitlines())
    assert json.loads(old("export", "--repo", "other"))["content"] == "Lamps"
    assert "An agent may not" in old.fails("export", env={"CLAUDECODE": "1"})


def test_finding_nothing_on_the_machine_is_said(gitmem):
    done = gitmem.run("import")

    assert done.returncode == 0 and "have kept nothing new; for other files, name a PATH" in done.stderr


def test_a_bad_line_is_named_and_the_rest_is_imported(gitmem, save):
    file = save("in.jsonl", '{"content": "One"}\n\n{"content": "Two"\n{"content": "Three"}\n')

    done = gitmem.run("import", file)

    assert done.returncode == 1 and done.stderr.startswith("in.jsonl: line 3: it is not valid JSON")
    assert done.stdout == "Imported 2 memories; 1 not imported.\n"
    assert "one JSON array" in gitmem.fails("import", "-", stdin='[\n{"content": "Four"}\n]')
    assert "does not exist" in gitmem.fails("import", "nowhere")


def test_with_no_path_it_lists_asks_and_shows_progress(gitmem, store, save):
    rules = save(".codex/AGENTS.md", "Answer in English")
    refusal = gitmem.fails("import")
    assert str(rules) in refusal and "--yes" in refusal and store.cards() == []

    ours, theirs = pty.openpty()
    os.write(ours, b"y\n")
    subprocess.run([GITMEM, "import"], stdin=theirs, stdout=theirs, stderr=theirs, env=gitmem.env, cwd=gitmem.project)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)

    assert "Import these?" in shown and "100%" in shown and "Imported 1 memory into _global." in shown
