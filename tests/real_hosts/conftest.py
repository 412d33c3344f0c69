import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gitmem import program
from gitmem.install import codex
from gitmem.install.targets import Target, wanted
from tests.real_hosts.drivers import DRIVERS

ROOT = Path(__file__).parents[2]
INSTALLS = ROOT / ".hosts"
PLUGIN_FILES = (".claude-plugin", "plugin", "gemini-extension.json", "commands", "hooks")
GITMEM = str(program.executable())
ISOLATED = ["unshare", "--net", "--pid", "--kill-child", "--mount-proc"] + ["--map-root-user"] * bool(os.geteuid())


class Laptop:
    """A fresh home folder with one project, and nothing of this machine's environment."""

    def __init__(self, root):
        self.home, self.project = root / "home", root / "shop"
        for folder in (self.home, self.project, root / "tmp"):
            folder.mkdir()
        programs = [
            INSTALLS / "node/bin",
            *sorted(INSTALLS.glob("*/node_modules/.bin")),
            Path(GITMEM).parent,
            os.defpath,
        ]
        self.shown = ""  # what the last run printed
        self.env = {
            "HOME": str(self.home),
            "PWD": str(self.project),
            "TMPDIR": str(root / "tmp"),
            "PATH": os.pathsep.join(map(str, programs)),
            "GITMEM_SEMANTIC": "0",
            "GITMEM_PATIENCE": "8",
        }
        subprocess.run(["git", "init", "-q"], cwd=self.project, env=self.env, check=True)

    def gitmem(self, *arguments):
        """The user at their own terminal. No worker, so that each one starts inside a host's namespace."""
        env = self.env | {"GITMEM_WORKER": "0"}
        options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        result = subprocess.run([GITMEM, *arguments], cwd=self.project, env=env, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def memories(self, *filters):
        return json.loads(self.gitmem("list", "--json", *filters))

    def configure(self, host):
        for name, text in DRIVERS[host].files.items():
            if not (path := self.home / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text.replace("PROJECT", str(self.project)))

    def install(self, *hosts, project=False):
        for host in hosts:
            self.configure(host)
        self.gitmem("install", *(host.split()[0] for host in hosts), *["--project"] * project)
        if "codex" in hosts:
            self._approve_in_codex(Target("codex", self.project if project else None))

    def add_plugin(self, host):
        """From a copy of the repository's own files, as a host would clone them."""
        self.configure(host)
        copy = self.project / "gitmem-repository"
        for name in subprocess.check_output(["git", "ls-files", *PLUGIN_FILES], cwd=ROOT, text=True).split():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
        self.run(host, [], *(command.replace("REPOSITORY", str(copy)).split() for command in DRIVERS[host].add_plugin))

    def run(self, host, steps, *commands):
        """Every request that the model got while the commands ran."""
        job = {"steps": steps, "commands": commands, "cwd": str(self.project), "env": self.env | DRIVERS[host].env}
        script = [sys.executable, Path(__file__).with_name("scripted_model.py")]
        outcome = json.loads(
            subprocess.check_output([*ISOLATED, *script], input=json.dumps(job).encode(), env=self.env)
        )
        assert not any(result["code"] for result in outcome["results"]), outcome["results"]
        self.shown = "".join(result["output"] for result in outcome["results"])
        return outcome["requests"]

    def session(self, host, prompt, *steps, flags=()):
        command = [*DRIVERS[host].command.split(), prompt, *flags]
        return self.run(host, steps, command, [GITMEM, "index"], [GITMEM, "worker", "stop"])

    def _approve_in_codex(self, target):
        """What the user does on Codex's review screen."""
        hooks = [entry for entries in wanted(target, self.env).values() for entry in entries if entry.event]
        with open(self.home / ".codex/config.toml", "a") as config:
            for key, value in codex.fingerprints(hooks).items():
                config.write(f'\n[hooks.state."{key}"]\ntrusted_hash = "{value}"\n')


@pytest.fixture
def laptop(tmp_path):
    assert (INSTALLS / "node").is_dir(), "The hosts are not installed; run `make test-hosts`."
    return Laptop(tmp_path)
