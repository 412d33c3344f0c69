"""Input past each limit of docs/format.md, and the costliest input within them, under a cap on memory and CPU time."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.kit import GITMEM, Machine

CAPPED = ["sh", "-c", 'ulimit -v 1000000; ulimit -t 10; exec "$@"', "sh"]
RECORDED = Path(__file__).parents[1] / "fixtures/transcripts/claude-code/session.jsonl"
KEPT = "The zebra was here first"


def capped(machine, *args, stdin=b"", program=GITMEM):
    command = [*CAPPED, program, *map(str, args)]
    done = subprocess.run(command, input=stdin, env=machine.env, cwd=machine.project, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()


def huge(path, size=2 << 30):
    """Sparse, so it takes no room on disk."""
    os.truncate(path, size)
    return path


@pytest.fixture
def gitmem(tmp_path):
    machine = Machine(tmp_path, GITMEM_WORKER="0", OPENBLAS_NUM_THREADS="1")
    with machine.memories() as store:
        store.remember(KEPT)
    return machine


def assert_nothing_changed(machine):
    with machine.memories() as store:
        assert [memory.content for memory in store.memories(everywhere=True)] == [KEPT]
    machine.assert_clean()


@pytest.mark.parametrize(
    ("args", "stdin", "refusal"),
    [
        (["remember", "-"], lambda: b"x " * 600_000, "at most 1,000,000"),
        (["remember", "-"], lambda: b"x " * 30_000_000, "larger than 16 MB"),
        (["search", "x" * 120_000], lambda: b"", "at most 100,000"),
        (["hook", "claude-code", "Stop"], lambda: b'{"last_assistant_message": "%b"}' % (b"x" * 70_000_000), ""),
    ],
    ids=["memory", "input", "query", "payload"],
)
def test_a_call_past_a_limit_is_refused(gitmem, args, stdin, refusal):
    code, said = capped(gitmem, *args, stdin=stdin())
    assert (code == 1 and refusal in said) if refusal else (code, said) == (0, "")
    assert_nothing_changed(gitmem)


def test_each_line_of_an_import_past_a_limit_is_refused(gitmem):
    lines = {
        "longer than 8 MB": '{"content": "' + "x" * 100_000_000,
        "nested too deeply": "[" * 1_000_000,
        "more than 16 levels": '{"content": "x", "tags": ' + "[" * 500 + "]" * 500 + "}",
        "at most 1,000,000": json.dumps({"content": "x" * 1_000_001}),
        "at most 65,536": json.dumps({"content": "x", "tags": [f"tag{n}" for n in range(10_000)]}),
        "up to 80": json.dumps({"content": "x", "type": "t" * 81}),
    }
    code, said = capped(gitmem, "import", "-", stdin="\n".join(lines.values()).encode())
    assert code == 1
    for number, refusal in enumerate(lines, 1):
        assert any(f"line {number}:" in remark and refusal in remark for remark in said.splitlines()), said
    assert_nothing_changed(gitmem)


def test_each_file_past_a_limit_is_named_and_left_alone(gitmem):
    laughs = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    headers = {"alias": laughs, "nest": "a: " + "[" * 60_000, "65,536": "a: " + "x" * 3_000_000}
    headers["16 levels"] = "a: " + "[" * 17 + "]" * 17
    files = {
        cause: gitmem.write(f"acme--shop/fact/{number}.md", f"---\n{header}\n---\nzebra")
        for number, (cause, header) in enumerate(headers.items())
    }
    files["4 MB"] = huge(gitmem.write("acme--shop/fact/huge.md", "zebra"))
    sizes = {path: path.stat().st_size for path in files.values()}

    code, said = capped(gitmem, "index")

    assert code == 0
    for cause, path in files.items():
        assert any(str(path) in remark and cause in remark for remark in said.splitlines()), said
        assert path.stat().st_size == sizes[path]
        path.unlink()
    assert_nothing_changed(gitmem)


def test_sources_and_host_configs_past_a_limit_are_refused(gitmem):
    (note := gitmem.user_home / "note.md").write_text("zebra")
    (hosts_file := gitmem.user_home / ".claude.json").write_text("{}")

    assert "larger than 4 MB" in capped(gitmem, "import", huge(note))[1]
    assert f"{huge(hosts_file)} is not a regular file under 64 MB" in capped(gitmem, "install", "claude-code")[1]

    assert note.stat().st_size == hosts_file.stat().st_size == 2 << 30
    assert_nothing_changed(gitmem)


def test_a_row_of_a_transcript_past_the_limit_costs_only_itself(gitmem):
    rows = RECORDED.read_text().replace("/home/dev/shop", str(gitmem.project)).encode().splitlines(keepends=True)
    with (transcript := gitmem.user_home / "session.jsonl").open("wb") as file:
        file.writelines(rows[:-1])
        file.seek(200 << 20)
        file.write(b"\n" + rows[-1])

    code, said = capped(gitmem, "import", transcript)

    assert code == 0 and "1 session" in said and "damaged row" in said


def test_a_config_past_a_limit_is_refused(gitmem):
    gitmem.configure()
    config = huge(gitmem.home / "config.json")
    assert capped(gitmem, "remember", "More") == (1, f"gitmem: {config} is larger than 1 MB; shorten it.\n")
    config.unlink()
    assert_nothing_changed(gitmem)


def test_the_costliest_input_within_the_limits_takes_time_in_proportion(gitmem):
    """Each of these would take minutes if its cost grew with the square of its size."""
    script = r"""
from gitmem.history.quotes import Phrases
from gitmem.memory import markdown
from gitmem.redact import redact
from gitmem.sync.driver import merge_memory

assert redact("mysql" * 100_000) == "mysql" * 100_000
for _ in range(10):
    assert markdown.amend(b"---\ntags: a%bb\n---\nx" % (b" " * 65_000), {"tags": ["c"]}) == b"---\ntags: [c]\n---\nx"

text = b"=" * 500_000 + b"\n" + b"".join(b"x\nA%d\nB\nC\nD\n" % n for n in range(1000))
merged = merge_memory(text, text.replace(b"x", b"y"), text.replace(b"x", b"z"))
assert merged.count(b"y\n") == merged.count(b"z\n") == 1000

phrases = Phrases([("big.md", b"".join(b"This is sentence %d\n" % n for n in range(50_000)))])
assert not phrases.occur_in("This is sentence x. " * 20_000) and phrases.occur_in("So this is sentence 49999!")
"""
    assert capped(gitmem, "-c", script, program=sys.executable) == (0, "")


def test_the_diff_of_a_long_memory_takes_time_in_proportion(gitmem):
    lines = [f"line {number}\n" for number in range(20_000)]
    for text in ("".join(lines), "\n".join(lines)):
        gitmem.write("acme--shop/fact/long.md", text)
        gitmem.git("add", ".")
        gitmem.git("commit", "-m", "Edit")

    code, said = capped(gitmem, "diff")

    assert code == 0 and "long.md\n@@ -1,20000 +1,39999 @@\n line 0\n+\n line 1\n" in said
