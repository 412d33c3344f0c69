"""Where gitmem is installed, where each host keeps its files, and the shell that it runs hooks in."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from gitmem import hosts, program
from gitmem.api.hosts import Hosts
from gitmem.errors import GitmemError
from gitmem.hosts import ALL_NAMES
from gitmem.hosts.wiring import Site
from gitmem.install import targets
from gitmem.install.targets import Target

SETTINGS = ".claude/settings.json"


def stand_in(machine, name):
    path = machine.write(name, '#!/bin/sh\necho "$GITMEM_HOME|$*|$(cat)"')
    path.chmod(0o755)
    return path


def hook_of(machine, file, event):
    [hook] = json.loads((machine.home / file).read_text())["hooks"][event]
    return hook.get("hooks", [hook])[0]


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(targets, "sys", type(sys)("sys"))
    targets.sys.platform = "win32"
    return lambda path: monkeypatch.setattr(program, "executable", lambda: Path(path))


def test_a_program_in_a_cache_is_never_wired(machine, monkeypatch):
    machine.write(".cache/uv/CACHEDIR.TAG", "")
    cached = stand_in(machine, ".cache/uv/archive-v0/abc/bin/gitmem")
    monkeypatch.setattr(program, "executable", lambda: cached)
    machine.env["PATH"] = str(cached.parent)

    with pytest.raises(GitmemError, match="uv tool install"):
        machine.install("claude-code")

    machine.write("tools/gitmem/CACHEDIR.TAG", "")
    machine.env["PATH"] += f":{stand_in(machine, 'tools/gitmem/bin/gitmem').parent}"
    machine.install("claude-code")
    assert "/tools/gitmem/bin/gitmem" in hook_of(machine, SETTINGS, "Stop")["command"]


def test_homebrews_path_outlasts_an_upgrade(monkeypatch):
    monkeypatch.setattr(sysconfig, "get_path", lambda *_: "/opt/homebrew/Cellar/gitmem/0.1.0_1/libexec/bin")

    assert program.executable.__wrapped__() == Path("/opt/homebrew/opt/gitmem/libexec/bin/gitmem")


def test_on_windows_each_host_gets_its_own_shells_command(machine, windows):
    windows(r"C:\Users\dev\bin\gitmem.exe")
    machine.install("claude-code", "copilot", "command-code")

    assert hook_of(machine, SETTINGS, "Stop") == {
        "type": "command",
        "command": "C:/Users/dev/bin/gitmem.exe hook claude-code Stop; exit 0",
        "timeout": 10,
    }
    assert hook_of(machine, ".copilot/hooks/gitmem.json", "agentStop")["powershell"].endswith("agentStop; exit 0")
    command = hook_of(machine, ".commandcode/settings.json", "Stop")["command"]
    assert command == r'"C:\Users\dev\bin\gitmem.exe" hook command-code Stop || exit 0'


def test_windows_commands_are_found_again_without_the_manifest(machine, windows):
    machine.env["GITMEM_HOME"] = str(machine.home / ".gitmem/my home")
    windows(r"C:\Users\old\gitmem-py.exe")
    machine.install(*ALL_NAMES)
    windows(r"C:\Users\Zoë O'Neil\bin\gitmem.exe")
    shutil.rmtree(machine.home / ".gitmem")

    machine.install(*ALL_NAMES)

    assert hook_of(machine, SETTINGS, "Stop")["shell"] == "powershell"
    assert [machine.status(name).drift for name in ALL_NAMES] == [[]] * len(ALL_NAMES)
    assert machine.status("codex").probes[0].words[0] == "C:/Users/Zoë O'Neil/bin/gitmem.exe"
    machine.uninstall(*ALL_NAMES)
    assert not any(machine.snapshot().values())


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_runs_the_command_and_is_harmless_once_gitmem_is_gone(machine):
    path = stand_in(machine, "my $bin’s/gitmem")
    site = Site("codex", machine.home, machine.home, program=str(path), gitmem_home="a $b'c", shell="powershell")
    command = ["pwsh", "-NoProfile", "-NonInteractive", "-Command", site.command("Stop")]

    assert subprocess.check_output(command, input=b"{}") == b"a $b'c|hook codex Stop|{}\n"
    path.unlink()
    assert subprocess.check_output(command, input=b"{}", stderr=subprocess.DEVNULL) == b""


def test_cursor_is_not_blocked_once_gitmem_is_gone(machine, monkeypatch):
    monkeypatch.setattr(program, "executable", lambda: machine.home / "gone/gitmem")
    machine.install("claude-code", "cursor")

    def run(file, event, **env):
        done = subprocess.run(hook_of(machine, file, event)["command"], shell=True, env=env, capture_output=True)
        return done.returncode, json.loads(done.stdout or "{}").get("permission")

    assert run(".cursor/hooks.json", "preToolUse") == (0, "allow")
    assert run(SETTINGS, "PreToolUse", CURSOR_VERSION="3.20") == (1, None)  # It lets a failed hook pass.
    assert run(SETTINGS, "PreToolUse") == (0, None)


@pytest.mark.parametrize(
    ("name", "variable", "file"),
    [("gemini", "GEMINI_CLI_HOME", "x/.gemini/GEMINI.md"), ("opencode", "OPENCODE_CONFIG_DIR", "x/plugins/gitmem.js")],
)
def test_more_variables_that_move_a_hosts_files(machine, name, variable, file):
    machine.env[variable] = str(machine.home / "x")

    machine.install(name)

    assert file in machine.snapshot()


def test_transcripts_and_memory_are_found_where_they_were_moved(machine):
    machine.write(SETTINGS, '{"autoMemoryDirectory": "~/my notes"}')
    memories = [machine.write(name, "") for name in ("my notes/a.md", ".codex/memories_v2/memory_summary.md")]
    kept = [machine.write(name, "") for name in (".codex/archived_sessions/rollout-a.jsonl.zst", "data/opencode/b.db")]
    env = {"XDG_DATA_HOME": str(machine.home / "data"), "OPENCODE_DB": "b.db"}
    every = [hosts.get(name) for name in hosts.NAMES]

    assert [path for host in every for path in host.native_memory(machine.home, env)] == memories
    assert [path for host in every for path in host.transcripts(machine.home, env)] == kept


def test_codex_gets_the_rules_in_the_file_that_it_reads(machine):
    override = machine.write(".codex/AGENTS.override.md", "Be brief.")
    assert not hosts.loads_rules("codex", "/shop", machine.env)

    machine.install("codex")

    assert "gitmem:begin" in override.read_text() and hosts.loads_rules("codex", "/shop", machine.env)


def test_vscode_and_copilot_share_one_set_of_hooks(machine):
    machine.install("vscode", "copilot")
    assert hook_of(machine, ".copilot/hooks/gitmem.json", "agentStop")

    machine.uninstall("copilot")

    assert machine.status("vscode").drift == []


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("claude-code", "shop/.claude/settings.local.json", '{"disableAllHooks": true}'),
        ("codex", ".codex/config.toml", "[features]\nhooks = false\n"),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("gemini", ".gemini/settings.json", '{"hooksConfig": {"disabled": ["gitmem hook gemini AfterAgent"]}}'),
        ("copilot", ".copilot/settings.json", '// mine\n{"disableAllHooks": true}'),
    ],
)
def test_hooks_that_the_host_has_turned_off_are_reported(machine, name, file, text):
    verbs = Hosts(machine.env)
    assert verbs.status(Target(name), machine.home / "shop").disabled == ""
    path = machine.write(file, text)
    verbs.install([name])

    assert f"in {path} turns gitmem's hooks off" in verbs.status(Target(name), machine.home / "shop").disabled


def test_a_host_with_the_plugin_is_connected(machine):
    machine.write(SETTINGS, '{"enabledPlugins": {"gitmem@gitmem": true}}')
    machine.write(".codex/config.toml", '[plugins."gitmem@gitmem"]\nenabled = false\n')
    verbs = Hosts(machine.env)

    [target] = verbs.connected()

    assert (target.host, verbs.status(target).drift) == ("claude-code", ["The plugin needs gitmem on PATH."])
