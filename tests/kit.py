"""A throwaway machine on which tests run the real program, and a stand-in for Claude Code that calls its hooks."""

import contextlib
import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from gitmem.home import Home
from gitmem.program import executable
from gitmem.worker import control

GITMEM = str(executable())
ANTHROPIC_KEY = "sk-ant-" + "api03-" + "Zq7Lm2Xw9Rt4Vb6Nc8Kd3Hf5Jg1Ps0Ya" * 2


def eventually(check, seconds=20):
    """The first true value of `check()`, for work that is done in the background."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


class Machine:
    def __init__(self, user_home, **env):
        self.user_home = Path(user_home)
        self.user_home.mkdir(parents=True, exist_ok=True)
        self.home = self.user_home / ".gitmem"
        self.may_crash = False  # for the few tests that provoke a traceback
        self.root = self.home / "store"
        self.env = {
            "HOME": str(self.user_home),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_NOSYSTEM": "1",
            "GITMEM_SEMANTIC": "0",
            "GITMEM_PATIENCE": "8",
            "GITMEM_WORKER_IDLE_SECONDS": "120",
        } | env
        self.project = self.new_project("shop", "git@github.com:acme/shop.git")

    def new_project(self, name, remote=None):
        folder = self.user_home / name
        folder.mkdir(parents=True)
        self.git("init", "-q", "-b", "main", "--template=", cwd=folder)
        if remote:
            self.git("remote", "add", "origin", remote, cwd=folder)
        return folder

    def run(self, *args, stdin="", cwd=None, env=None):
        given = stdin if isinstance(stdin, bytes) else stdin.encode()
        command, env = [GITMEM, *map(str, args)], self.env | (env or {})
        done = subprocess.run(command, input=given, capture_output=True, cwd=cwd or self.project, env=env, timeout=120)
        return subprocess.CompletedProcess(command, done.returncode, done.stdout.decode(), done.stderr.decode())

    def __call__(self, *args, **options):
        """The stdout of a command that must succeed."""
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr + self.log()
        return done.stdout

    def fails(self, *args, **options):
        """The stderr of a command that must fail with a plain message."""
        done = self.run(*args, **options)
        assert done.returncode in (1, 2), done.stdout + done.stderr + self.log()
        assert "Traceback" not in done.stderr
        return done.stderr

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options))

    def remember(self, text, *args, **options):
        return self.json("remember", text, *args, **options)

    def found(self, *args, **options):
        return [hit["content"] for hit in self.json("search", *args, **options)]

    def git(self, *args, cwd=None, check=True):
        """Real git, in the personal store unless told otherwise."""
        command = ["git", "-c", "user.name=Tester", "-c", "user.email=tester@example.invalid", *map(str, args)]
        done = subprocess.run(command, capture_output=True, cwd=cwd or self.root, env=self.env, timeout=120)
        assert not check or done.returncode == 0, done.stderr.decode()
        return done.stdout.decode(errors="replace")

    def assert_clean(self):
        assert self.git("status", "--porcelain") == ""
        self.git("fsck", "--strict", "--no-dangling")

    def write(self, name, data):
        """Save a file under `memories/` as an editor would."""
        path = self.root / "memories" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    def configure(self, **config):
        self.home.mkdir(exist_ok=True)
        (self.home / "config.json").write_text(json.dumps(config))

    def open(self, **options):
        """The library as its users have it."""
        from gitmem import Store

        return Store(env=self.env, **{"cwd": self.project} | options)

    def memories(self, **options):
        """The layer beneath `Store`, for tests of the parts."""
        return self.open(**options)._memories

    def traces_of(self, text):
        """Every file of the home that holds the text, and `git` if any object does."""
        places = [path for path in self.home.rglob("*") if path.is_file() and text.encode() in _bytes(path)]
        in_git = self.root.exists() and text in self.git("cat-file", "--batch-all-objects", "--batch")
        return [str(path.relative_to(self.home)) for path in places] + ["git"] * in_git

    def log(self):
        return _bytes(self.home / "local/gitmem.log").decode()

    def stop(self):
        control.stop(Home.of(self.env))


class Agent:
    """One Claude Code session."""

    def __init__(self, machine, cwd=None, session=None):
        self.machine = machine
        self.cwd = cwd or machine.project
        self.session = session or str(uuid.uuid4())
        self.transcript = machine.user_home / f"{self.session}.jsonl"

    def payload(self, event, **fields):
        common = {"session_id": self.session, "cwd": str(self.cwd), "transcript_path": str(self.transcript)}
        return json.dumps(common | {"hook_event_name": event} | fields)

    def hook(self, event, env=None, **fields):
        """The hook's answer as JSON; empty if it printed nothing."""
        payload = self.payload(event, **fields)
        return json.loads(self.machine("hook", "claude-code", event, stdin=payload, cwd=self.cwd, env=env) or "{}")

    def context(self, event, **fields):
        return self.hook(event, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")

    def start(self, source="startup"):
        return self.context("SessionStart", source=source)

    def ask(self, prompt, **fields):
        return self.context("UserPromptSubmit", prompt=prompt, **fields)

    def run(self, command, output="", exit_code=0):
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": uuid.uuid4().hex}
        if exit_code:
            return self.context("PostToolUseFailure", error=f"Exit code {exit_code}\n{output}", **call)
        return self.context("PostToolUse", tool_response={"stdout": output, "stderr": ""}, **call)

    def use(self, tool, path):
        call = {"tool_input": {"file_path": str(self.cwd / path)}, "tool_use_id": uuid.uuid4().hex}
        return self.context("PostToolUse", tool_name=tool, tool_response={}, **call)

    def stop(self, answer="Done."):
        """Returns the notice for the user. Anything more would make the agent go on."""
        reply = self.hook("Stop", last_assistant_message=answer, stop_hook_active=False)
        assert reply.keys() <= {"systemMessage"}
        return reply.get("systemMessage", "")

    def turn(self, prompt, answer="Done."):
        """A whole turn, recorded and committed by the time this returns."""
        context = self.ask(prompt)
        self.stop(answer)
        self.machine("index")
        return context

    def new_session(self, cwd=None):
        return Agent(self.machine, cwd or self.cwd)


def _bytes(path):
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return b""


def processes_of(machine):
    """The ids of gitmem's own processes that run with this machine's HOME."""
    mark = f"HOME={machine.user_home}\0".encode()
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if mark in (folder / "environ").read_bytes() and b"gitmem." in (folder / "cmdline").read_bytes():
                found.append(int(folder.name))
    return found
