"""A new user's first minutes, outside the checkout. `make test-package` runs it; PYTHONS names the interpreters."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.kit import Agent

pytestmark = pytest.mark.package
CHECKOUT = Path(__file__).parents[2]
PYTHONS = os.environ.get("PYTHONS", sys.executable).split()
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, CHECKOUT], check=True, capture_output=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("extra", ["", "[semantic]"])
@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_install_wire_remember_recall(machines, wheel, installer, source, extra, python):
    machine = machines("Zoë O'Neil")
    url = wheel.as_uri() if source == "wheel" else f"git+file://localhost{CHECKOUT}"
    what = f"gitmem-store{extra} @ {url}"
    if installer == "pip":
        subprocess.run([python, "-m", "venv", venv := machine.user_home / "venv"], check=True)
        subprocess.run([venv / "bin/python", "-m", "pip", "install", "-qq", what], check=True)
    else:
        places = {"UV_TOOL_DIR": f"{machine.user_home}/tools", "UV_TOOL_BIN_DIR": f"{machine.user_home}/venv/bin"}
        subprocess.run(
            [UV, "tool", "install", "--quiet", "--python", python, what], env=os.environ | places, check=True
        )
    models = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
    hub = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_"))}
    env = machine.env | hub | {"PATH": f"{machine.user_home}/venv/bin:/usr/bin:/bin", "HF_HOME": models}
    del env["GITMEM_SEMANTIC"]

    def shell(command, stdin=""):
        options = {"env": env, "cwd": machine.project, "capture_output": True, "text": True}
        done = subprocess.run(command, shell=True, input=stdin, **options)
        assert done.returncode == 0 and "Warning:" not in done.stderr, done.stderr
        return done.stdout

    shell("gitmem install claude-code")
    shell(f"gitmem remember {shlex.quote('Staging listens on port 8080')}")
    settings = json.loads((machine.user_home / ".claude/settings.json").read_text())
    hook = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
    assert "8080" in shell(hook, Agent(machine).payload("UserPromptSubmit", prompt="which port does staging use?"))
    assert json.loads(shell("gitmem status --json"))["semantic"] == ("ready" if extra else "no-extra")
    assert "8080" in shell("GITMEM_WORKER=0 gitmem search staging")
    shell("gitmem --help && gitmem doctor")
