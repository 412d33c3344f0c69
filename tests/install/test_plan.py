import json
import shutil
import subprocess
import tomllib

import pytest

from gitmem import hosts, program
from gitmem.doctor.trial import sample
from gitmem.errors import GitmemError
from gitmem.hosts import ALL_NAMES
from gitmem.install import changes, codex, jsonc
from gitmem.install.plan import Plan
from gitmem.install.targets import Target, wanted
from tests.kit import ANTHROPIC_KEY

SETTINGS = ".claude/settings.json"
THEIRS = {"hooks": [{"type": "command", "command": "notify-send gitmem hook"}]}
CROWDED = {
    SETTINGS: '\ufeff{\r\n\t// mine\r\n\t"hooks": {"Stop": [' + json.dumps(THEIRS) + "]},\r\n}",
    ".claude.json": '{"mcpServers":{"other":{"command":"x"}}}',
    ".codex/config.toml": 'mcp_servers.other.command = "x"\r\nmodel = "o"  # mine',
    ".codex/AGENTS.md": "Be brief.",
    ".gemini/settings.json": "",
    ".cursor/hooks.json": '{"version": 1, "hooks": {}}\n',
}


def stop_hooks(machine):
    return jsonc.load((machine.home / SETTINGS).read_text())["hooks"]["Stop"]


def move_program(monkeypatch, path):
    monkeypatch.setattr(program, "executable", lambda: path)


@pytest.mark.parametrize("files", [{}, CROWDED], ids=["empty", "crowded"])
@pytest.mark.parametrize("in_project", [False, True], ids=["user", "project"])
def test_install_twice_then_uninstall_gives_every_byte_back(machine, files, in_project):
    project = machine.write("shop/README", "").parent if in_project else None
    for name, text in files.items():
        machine.write(f"shop/{name}" if in_project else name, text)
    before = machine.snapshot()

    assert machine.install(*ALL_NAMES, project=project)
    assert machine.install(*ALL_NAMES, project=project) == []
    assert [machine.status(name, project).drift for name in ALL_NAMES] == [[]] * len(ALL_NAMES)
    for name in ALL_NAMES:
        machine.uninstall(name, project=project)

    assert machine.snapshot() == before
    assert not list((machine.home / ".gitmem/local/install/backups").glob("*"))


def test_others_entries_and_comments_stay(machine):
    for name, text in CROWDED.items():
        machine.write(name, text)

    machine.install("claude-code", "codex")

    assert "\t// mine\r\n" in (machine.home / SETTINGS).read_bytes().decode()
    assert stop_hooks(machine)[0] == THEIRS
    assert stop_hooks(machine)[1]["hooks"][0]["command"].endswith("gitmem hook claude-code Stop || true")
    config = tomllib.loads((machine.home / ".codex/config.toml").read_text())
    assert (config["model"], list(config["mcp_servers"])) == ("o", ["other", "gitmem"])


@pytest.mark.parametrize("reinstall", [False, True])
def test_uninstall_keeps_what_the_user_added_later(machine, reinstall):
    machine.install("claude-code", "codex", "cursor")
    settings = json.loads((machine.home / SETTINGS).read_text())
    settings["hooks"]["Stop"][0]["hooks"] += THEIRS["hooks"]
    machine.write(SETTINGS, json.dumps({**settings, "theme": "dark"}))
    for name, text in {"config.toml": "\n# about x\n[x]\ny = 1\n", "AGENTS.md": "Mine.\n"}.items():
        machine.write(f".codex/{name}", (machine.home / ".codex" / name).read_text() + text)
    machine.write(".cursor/hooks.json", (machine.home / ".cursor/hooks.json").read_text() + "\n")

    if reinstall:
        assert machine.install("claude-code", "codex", "cursor") == []
    machine.uninstall("claude-code", "codex", "cursor")

    assert json.loads((machine.home / SETTINGS).read_text()) == {"hooks": {"Stop": [THEIRS]}, "theme": "dark"}
    assert (machine.home / ".codex/config.toml").read_text() == "\n# about x\n[x]\ny = 1\n"
    assert (machine.home / ".codex/AGENTS.md").read_text() == "Mine.\n"
    assert not (machine.home / ".cursor").exists()


@pytest.mark.parametrize("reinstall", [False, True])
def test_uninstall_works_after_the_manifest_is_lost(machine, reinstall):
    machine.write(SETTINGS, '{\n  "theme": "dark"\n}\n')
    machine.install(*ALL_NAMES)
    shutil.rmtree(machine.home / ".gitmem")

    if reinstall:
        machine.install(*ALL_NAMES)
    machine.uninstall(*ALL_NAMES)

    assert {name: data for name, data in machine.snapshot().items() if data} == {SETTINGS: b'{\n  "theme": "dark"\n}\n'}


def test_a_file_that_two_hosts_share_stays_until_both_are_gone(machine):
    project = machine.write("shop/AGENTS.md", "Ours.\n").parent
    machine.install("codex", "opencode", project=project)

    machine.uninstall("codex", project=project)
    assert (project / "AGENTS.md").read_text().count("gitmem:begin") == 1
    machine.uninstall("opencode", project=project)
    assert (project / "AGENTS.md").read_text() == "Ours.\n"


@pytest.mark.parametrize("dangling", [False, True])
def test_symlinks_and_modes_survive(machine, dangling):
    real = machine.write("dotfiles/settings.json", "{}")
    real.unlink() if dangling else real.chmod(0o664)
    link = machine.home / SETTINGS
    link.parent.mkdir()
    link.symlink_to(real)

    machine.install("claude-code")
    assert link.is_symlink() and "SessionStart" in real.read_text()
    assert real.stat().st_mode & 0o777 == (0o600 if dangling else 0o664)
    machine.uninstall("claude-code")
    assert link.is_symlink() and real.exists() != dangling


@pytest.mark.parametrize(
    ("name", "data"),
    [
        (SETTINGS, b'{"hooks": '),
        (SETTINGS, b"[]"),
        (SETTINGS, b'{"hooks": {"Stop": "x"}}'),
        (SETTINGS, "{}".encode("utf-16")),
        (SETTINGS, b'{"hooks": [], "permissions": null}'),
        (".codex/config.toml", b"model = "),
        (".codex/config.toml", b"[[mcp_servers]]"),
        (".codex/config.toml", b'mcp_servers.gitmem = { command = "gitmem", args = ["mcp"] }'),
        (".codex/config.toml", b"prompt = '''\n[mcp_servers.gitmem]\n#\n'''\nnote = 1\n"),
        (".codex/config.toml", b'mcp_servers = { other = { command = "x" } }'),
    ],
)
def test_a_file_that_cannot_be_edited_safely_stops_everything(machine, name, data):
    machine.write(name, "").write_bytes(data)
    before = machine.snapshot()

    with pytest.raises(GitmemError, match=name):
        machine.install("gemini", "claude-code", "codex")

    assert machine.snapshot() == before


def test_uninstall_is_all_or_none(machine, monkeypatch):
    machine.install("claude-code", "codex")
    before, write = machine.snapshot(), changes._write

    def failing(path, data, mode):
        if path.name == "config.toml":
            raise OSError(28, "No space left on device")
        write(path, data, mode)

    monkeypatch.setattr(changes, "_write", failing)
    with pytest.raises(GitmemError, match="No space left"):
        machine.uninstall("claude-code", "codex")

    assert machine.snapshot() == before
    assert Plan(machine.env).wired() == [Target("claude-code"), Target("codex")]


def test_a_file_that_its_host_rewrites_meanwhile_is_not_overwritten(machine):
    plan = Plan(machine.env)
    plan.install(Target("claude-code"))
    state = machine.write(".claude.json", '{"fresh": 1}')

    with pytest.raises(GitmemError, match="changed just now"):
        plan.apply()

    assert state.read_text() == '{"fresh": 1}' and not (machine.home / SETTINGS).exists()


def test_two_installs_at_once_do_not_lose_each_others_record(machine):
    plan = Plan(machine.env)
    plan.install(Target("claude-code"))
    machine.install("codex")

    with pytest.raises(GitmemError, match="changed just now"):
        plan.apply()

    assert Plan(machine.env).wired() == [Target("codex")] and not (machine.home / SETTINGS).exists()


def test_a_moved_program_is_drift_and_is_replaced_in_place(machine, monkeypatch):
    machine.install("claude-code")
    text = (machine.home / SETTINGS).read_text()
    machine.write(SETTINGS, jsonc.put(text, ("hooks", "Stop", 1), THEIRS))
    move_program(monkeypatch, machine.home / "new/gitmem")

    assert "Stop" in machine.status("claude-code").drift[0]
    machine.install("claude-code")

    ours, theirs = stop_hooks(machine)
    assert "new/gitmem" in ours["hooks"][0]["command"] and theirs == THEIRS


def test_the_command_survives_odd_paths_and_is_harmless_once_gitmem_is_gone(machine, monkeypatch):
    stand_in = machine.write("my bin/gitmem", '#!/bin/sh\necho "$GITMEM_HOME|$*"')
    stand_in.chmod(0o755)
    move_program(monkeypatch, stand_in)
    machine.env["GITMEM_HOME"] = home = str(machine.home / "my $memory")
    machine.install("claude-code", "codex")
    command = stop_hooks(machine)[0]["hooks"][0]["command"]

    assert subprocess.check_output(command, shell=True, env={}).decode() == f"{home}|hook claude-code Stop\n"
    server = tomllib.loads((machine.home / ".codex/config.toml").read_text())["mcp_servers"]["gitmem"]
    assert server["env"] == {"GITMEM_HOME": home}
    stand_in.unlink()
    assert subprocess.check_output(command, shell=True, env={}, stderr=subprocess.DEVNULL) == b""


def test_a_hosts_own_variable_moves_its_files(machine):
    machine.env |= {"CLAUDE_CONFIG_DIR": str(machine.home / "c"), "XDG_CONFIG_HOME": str(machine.home / "x")}

    machine.install("claude-code", "opencode")

    assert {"c/settings.json", "c/.claude.json", "x/opencode/plugins/gitmem.js"} <= set(machine.snapshot())


def test_claude_codes_state_file_moves_even_if_the_variable_names_the_usual_folder(machine):
    machine.env["CLAUDE_CONFIG_DIR"] = str(machine.home / ".claude")

    machine.install("claude-code")

    assert [name for name in machine.snapshot() if name.endswith(".claude.json")] == [".claude/.claude.json"]


def test_wiring_a_second_profile_leaves_the_first_and_uninstall_covers_both(machine):
    machine.install("claude-code")
    first = machine.snapshot()
    machine.env["CLAUDE_CONFIG_DIR"] = str(machine.home / "work")

    machine.install("claude-code")

    assert first.items() < machine.snapshot().items()
    machine.uninstall("claude-code")
    assert machine.snapshot() == {}


@pytest.mark.parametrize("in_project", [False, True], ids=["user", "project"])
def test_opencode_keeps_reading_claude_md(machine, in_project):
    folder = machine.write("shop/CLAUDE.md" if in_project else ".claude/CLAUDE.md", "Be brief.").parent

    machine.install("opencode", project=folder if in_project else None)

    assert not list(machine.home.rglob("AGENTS.md"))


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude-code", ".claude.json", '{"mcpServers": {"gitmem": {"command": "npx", "args": ["gitmem-mcp"]}}}'),
        ("codex", ".codex/config.toml", '[mcp_servers.gitmem]\nurl = "https://example.com/gitmem/mcp"\n'),
        ("opencode", ".config/opencode/plugins/gitmem.js", "// My own gitmem plugin\n"),
    ],
)
def test_something_else_called_gitmem_is_neither_replaced_nor_removed(machine, host, name, text):
    path = machine.write(name, text)

    with pytest.raises(GitmemError, match="something else called gitmem"):
        machine.install(host)

    assert machine.uninstall(host) == [] and path.read_text() == text


def test_what_the_user_added_to_our_server_entry_survives_a_moved_program(machine, monkeypatch):
    machine.install("gemini")
    text, keys = (machine.home / ".gemini/settings.json").read_text(), ("mcpServers", "gitmem", "env")
    path = machine.write(".gemini/settings.json", jsonc.put(text, keys, {"GITMEM_HOME": "/old", "MINE": "1"}))
    move_program(monkeypatch, moved := machine.home / "new/gitmem")

    machine.install("gemini")

    server = jsonc.load(path.read_text())["mcpServers"]["gitmem"]
    assert (server["command"], server["env"]) == (str(moved), {"MINE": "1"})


@pytest.mark.parametrize(
    "command",
    [
        "~/bin/gitmem hook claude-code Stop",
        'GITMEM_HOOK_DEBUG=1 "$HOME/bin/gitmem" hook claude-code Stop >> /tmp/log 2>&1 || true',
    ],
)
def test_a_hook_written_by_hand_is_recognised_and_not_doubled(machine, command):
    machine.write(SETTINGS, json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": command}]}]}}))

    [probe] = machine.status("claude-code").probes
    machine.install("claude-code")

    assert probe.words == [str(machine.home / "bin/gitmem"), "hook", "claude-code", "Stop"]
    assert len(stop_hooks(machine)) == 1


def test_the_diff_shows_our_lines_whole_and_no_neighbours_key(machine):
    machine.write(".claude.json", f'{{\n  "primaryApiKey": "{ANTHROPIC_KEY}"\n}}\n')

    diffs = {change.path.name: change.diff() for change in machine.install(*ALL_NAMES)}

    assert ANTHROPIC_KEY not in diffs[".claude.json"]
    assert [name for name, diff in diffs.items() if "[redacted]" in diff] == [".claude.json"]


def test_a_reformatted_rules_block_is_no_drift(machine):
    machine.install("codex")
    machine.write(".codex/AGENTS.md", (machine.home / ".codex/AGENTS.md").read_text().replace("-->\n", "-->\n\n"))

    assert machine.install("codex") == []


def test_a_file_with_only_our_rules_is_not_offered_as_the_users(machine):
    theirs = machine.write(".gemini/GEMINI.md", "Be brief.")

    machine.install(*hosts.NAMES)

    assert [path for name in hosts.NAMES for path in hosts.get(name).rules_files(machine.home)] == [theirs]


def test_drift_blames_only_the_file_that_is_broken(machine):
    machine.install("codex")
    config = machine.write(".codex/config.toml", "model =")

    [drift] = machine.status("codex").drift

    assert drift.startswith(f"{config} is not valid")


def test_codex_approval_is_reported_and_never_given(machine):
    machine.install("codex")
    config = machine.home / ".codex/config.toml"
    assert machine.status("codex").approved is False

    hooks = wanted(Target("codex"), machine.env)[machine.home / ".codex/hooks.json"]
    states = [f'[hooks.state."{key}"]\ntrusted_hash = "{value}"\n' for key, value in codex.fingerprints(hooks).items()]
    config.write_text(config.read_text() + "".join(states))

    status = machine.status("codex")
    assert (status.drift, status.approved, status.approval) == ([], True, "")


@pytest.mark.parametrize("name", hosts.NAMES)
def test_every_installed_hook_has_a_sample_payload_that_its_adapter_understands(machine, name):
    machine.install(name)

    probes = machine.status(name).probes

    assert probes
    for probe in probes:
        payload = json.loads(sample(hosts.get(name), probe.event, "/work/shop"))
        event = hosts.parse(*probe.words[2:], payload, {"HOME": str(machine.home)})
        assert (event.host, event.session, event.folder) == (name, "gitmem-doctor", "/work/shop")
