"""hooks/ holds what `install` writes, and the plugins hold the same hooks.

To bring them up to date, run this test with UPDATE_HOOKS=1.
"""

import json
import os
import re
from pathlib import Path

import pytest

from gitmem import __version__, hosts, program
from gitmem.hosts import ALL_NAMES

ROOT = Path(__file__).parents[2]
HOOKS = ROOT / "hooks"


def assert_up_to_date(files):
    for path, data in files.items() if os.environ.get("UPDATE_HOOKS") else ():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    assert {path: path.read_bytes() for path in files} == files


@pytest.mark.parametrize("name", ALL_NAMES)
def test_the_ready_made_config_is_what_install_writes(machine, monkeypatch, name):
    monkeypatch.setattr(program, "executable", lambda: Path("gitmem"))
    folder = hosts.get(name).config_folder(machine.home, machine.env)

    written = {
        HOOKS / name / (path.relative_to(folder) if path.is_relative_to(folder) else path.name.lstrip(".")): data
        for path, _, data, _ in machine.install(name)
        if path.suffix != ".md"  # That is templates/rules.md.
    }

    assert_up_to_date(written)
    assert {path for path in (HOOKS / name).rglob("*") if path.is_file()} == set(written)


@pytest.mark.parametrize(
    ("name", "path", "second"), [("claude-code", "plugin/hooks/hooks.json", 1), ("gemini", "hooks/hooks.json", 1000)]
)
def test_a_plugin_has_every_hook_of_its_host(name, path, second):
    def hook(command, seconds=10):  # The ending is one that sh and PowerShell both read.
        return {"type": "command", "command": f"{command}; exit 0", "timeout": seconds * second}

    hooks = {
        event: [hook(f"gitmem hook plugin:{name} {event}", 3 if event == "SessionEnd" else 10)]
        for event in hosts.get(name).hooks
    }
    folder = "${CLAUDE_PLUGIN_ROOT}" if name == "claude-code" else "${extensionPath}/plugin"
    hooks["SessionStart"].append(hook(f'sh "{folder}/hooks/check.sh"'))
    config = {"hooks": {event: [{"hooks": group}] for event, group in hooks.items()}}

    assert_up_to_date({ROOT / path: json.dumps(config, indent=2).encode() + b"\n"})


def test_geminis_extension_has_the_plugins_commands_and_our_version():
    commands = {}
    for path in (ROOT / "plugin/commands").glob("*.md"):
        description, prompt = re.fullmatch(r"(?s)---\ndescription: (.*?)\n.*?---\n\n(.*)", path.read_text()).groups()
        text = f'description = "{description}"\nprompt = """\n{prompt}"""\n'
        commands[ROOT / f"commands/gitmem/{path.stem}.toml"] = text.encode()

    assert len(commands) == 3
    assert not any(b"$ARGUMENTS" in text for text in commands.values())  # Codex leaves out a command that has it.
    assert_up_to_date(commands)
    assert json.loads((ROOT / "gemini-extension.json").read_text())["version"] == __version__
