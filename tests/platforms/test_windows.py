"""The installed program on Windows. `make test-windows` runs this under Wine, which has no git and no PowerShell."""

import ctypes
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from dulwich.repo import Repo

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
SCRIPTS = Path(sys.executable).parent
IS_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")


class Machine:
    def __init__(self, folder):
        self.project = folder / "Zoë O'Neil" / "shop"
        self.project.mkdir(parents=True)
        self.home = self.project.parent / ".gitmem"
        kept = {name: value for name, value in os.environ.items() if not name.startswith(("GITMEM", "HOME"))}
        self.env = kept | {
            "USERPROFILE": str(self.project.parent),
            "PATH": f"{SCRIPTS};{os.environ['PATH']}",
            "GITMEM_SEMANTIC": "0",
            "GITMEM_PATIENCE": "30",
        }

    def run(self, command, stdin="", **env):
        done = subprocess.run(command, input=stdin.encode(), capture_output=True, cwd=self.project, env=self.env | env)
        assert done.returncode == 0, done.stderr.decode(errors="replace")
        return done.stdout.decode()

    def __call__(self, *args, **options):
        return self.run([SCRIPTS / "gitmem.exe", *args], **options)

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options))

    def payload(self, **fields):
        return json.dumps({"session_id": "one", "cwd": str(self.project)} | fields)

    def hook(self, event, **fields):
        return self("hook", "claude-code", event, stdin=self.payload(**fields))


@pytest.fixture
def gitmem(tmp_path):
    yield (machine := Machine(tmp_path))
    machine("worker", "stop")
    assert machine.json("status")["worker"]["pid"] is None
    log = machine.home / "local/gitmem.log"
    assert not log.exists() or "Traceback" not in log.read_text("utf-8"), log.read_text("utf-8")


@contextmanager
def read_for_a_moment(path):
    """As a virus scanner or an indexer does."""
    with path.open("rb") as file:
        threading.Timer(1.5, file.close).start()
        yield


def test_it_runs_from_cmd_and_keeps_the_text(gitmem):
    gitmem.run('cmd /c gitmem remember "Café 部署 builds *.py & more"')
    assert "Café 部署 builds *.py & more" in gitmem.run("cmd /c gitmem.cmd list")


@pytest.mark.skipif(IS_WINE, reason="Wine has no PowerShell")
def test_it_runs_from_powershell(gitmem):
    assert "a&b" in gitmem.run(["powershell", "-NoProfile", "-Command", "gitmem remember 'a&b'; gitmem list"])


def test_one_worker_records_a_session_answers_its_prompts_and_hears_of_edits(gitmem):
    path = Path(gitmem.json("remember", "-", stdin="Staging listens on port 8080")["path"])
    worker = gitmem.json("status")["worker"]["pid"]
    gitmem.hook("SessionStart", source="startup")
    path.write_bytes(path.read_bytes().replace(b"8080", b"9090").replace(b"\n", b"\r\n"))

    assert "9090" in gitmem.hook("UserPromptSubmit", prompt="which port does staging use?")
    gitmem.hook(
        "Stop", last_assistant_message="It is 9090.\nRemembered (finding): Staging drops idle sockets after 60 s"
    )

    assert "idle sockets" in gitmem("list", "--type", "insight")
    assert worker and gitmem.json("status")["worker"]["pid"] == worker
    gitmem("index", "--rebuild")
    assert "9090" in gitmem("search", "staging", "port")


def test_a_prompt_is_answered_without_a_worker_and_with_stdin_left_open(gitmem):
    gitmem("remember", "Staging listens on port 8080", GITMEM_WORKER="0")
    command, env = (
        [SCRIPTS / "gitmem.exe", "hook", "claude-code", "UserPromptSubmit"],
        gitmem.env | {"GITMEM_WORKER": "0"},
    )
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as hook:
        hook.stdin.write(gitmem.payload(prompt="which port does staging use?").encode())
        hook.stdin.flush()
        assert b"8080" in hook.stdout.read()


def test_files_that_another_program_reads_do_not_break_a_write(gitmem):
    memory = gitmem.json("remember", "Prices are in cents")
    with read_for_a_moment(Path(memory["path"])):
        gitmem("forget", memory["id"])
    with (gitmem.home / "store/.git/index").open("rb"):
        gitmem("remember", "Zebras graze by the pond")

    assert [each["content"] for each in gitmem.json("list")] == ["Zebras graze by the pond"]
    deadline = time.monotonic() + 60
    while any(gitmem.json("status")["waiting"].values()):
        assert time.monotonic() < deadline, "it was never committed"


def test_the_mcp_server_answers(gitmem):
    call = {"name": "memory_remember", "arguments": {"content": "Café 部署"}}
    answer = gitmem(
        "mcp", stdin=json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}) + "\r\n"
    )
    assert "Saved" in json.loads(answer)["result"]["content"][0]["text"]
    assert gitmem.json("list")[0]["content"] == "Café 部署"


def test_an_installed_hook_runs_in_cmd(gitmem):
    gitmem("install", "command-code")
    gitmem("remember", "Staging listens on port 8080", "--pin")
    settings = json.loads((gitmem.project.parent / ".commandcode/settings.json").read_text("utf-8"))
    command = settings["hooks"]["SessionStart"][0]["hooks"][0]["command"]

    assert "8080" in gitmem.run(f'cmd /d /s /c "{command}"', stdin=gitmem.payload(source="startup"))


def test_a_rename_that_changes_only_case_leaves_one_memory(gitmem):
    gitmem("remember", "Zebras graze by the pond")
    path = Path(gitmem.json("list")[0]["path"])
    path.rename(path.with_suffix(".moving")).rename(renamed := path.with_name(path.stem.upper() + ".md"))
    assert os.listdir(path.parent) == [renamed.name]
    gitmem("index")

    assert [Path(memory["path"]).name for memory in gitmem.json("list")] == [renamed.name]
    with Repo(gitmem.home / "store") as repo:
        committed = [os.path.basename(name).decode() for name in repo.open_index()]
    assert [name for name in committed if name.lower() == path.name] == [renamed.name]
