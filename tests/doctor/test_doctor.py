import json
import os
import shutil
import signal
import stat
import time

import pytest

from gitmem import program
from gitmem.api import Caller
from gitmem.api.hosts import Hosts
from gitmem.capture import spool
from gitmem.doctor import examine, machine, repositories
from gitmem.events import Event, Kind
from gitmem.home import Home
from gitmem.locks import Lock
from gitmem.state.injections import Repeats
from gitmem.state.sync import SyncStates
from gitmem.worker import control
from tests.kit import ANTHROPIC_KEY, GITMEM, Agent


@pytest.fixture
def home(machines, monkeypatch):
    """With one memory, no worker, and no host on PATH."""
    monkeypatch.setattr(machine, "PATIENCE_SECONDS", 0.3)
    monkeypatch.setattr(repositories, "_BUSY_SECONDS", 0.2)
    made = machines(GITMEM_WORKER="0", PATH=os.path.dirname(shutil.which("git")) + ":/bin")
    with made.open() as store:
        store.remember("Staging listens on port 8080")
    return made


def findings(home):
    return list(examine.everything(Caller(home.env, home.project)))


def mend(home):
    assert list(examine.mend(Caller(home.env, home.project)))


def failures(home):
    found = [finding for finding in findings(home) if finding.status == "fail"]
    assert all(finding.cure for finding in found)
    return {finding.check: f"{finding.message} {finding.cure}" for finding in found}


def troubles(home):
    """What the viewer shows."""
    with home.open() as store:
        found = [finding for finding in examine.quick(store) if finding.status in ("warn", "fail")]
    assert all(finding.cure for finding in found)
    return "\n".join(f"{finding.message} {finding.cure}" for finding in found)


def deliver(home, host, time):
    spool.put(Home.of(home.env), Event(Kind.SESSION_START, host, session="s", folder=str(home.project), time=time), "1")
    with home.open() as store:
        store.sessions.record_waiting()


def test_a_sound_home_passes_and_says_why_search_is_by_keywords(home):
    report = home.json("doctor", env={"GITMEM_SEMANTIC": "1", "GITMEM_MODEL": str(home.user_home / "none")})

    checks = {check["check"]: check for check in report["checks"]}
    assert report["ok"] and checks["index"]["status"] == checks["git"]["status"] == "ok"
    assert checks["search"]["status"] == "warn" and "keywords only" in checks["search"]["message"]


def test_a_broken_config_and_database_are_both_named(home):
    (home.home / "config.json").write_text("{oops")
    (home.home / "local/state.db").write_bytes(b"garbage" * 999)

    done = home.run("doctor")

    assert done.returncode == 1 and "not valid JSON" in done.stdout and "has been rebuilt" in done.stdout
    (home.home / "config.json").unlink()
    assert failures(home) == {}
    assert home.found("staging") == ["Staging listens on port 8080"]


def test_a_bad_variable_is_named_and_stops_the_checks_that_need_settings(home):
    home.env["GITMEM_AUTO_SYNC"] = "perhaps"

    found = failures(home)

    assert "GITMEM_AUTO_SYNC must be true or false" in found["config"] and found.keys() == {"config"}


def test_damage_that_no_query_has_met_is_found(home):
    with home.memories() as store:
        [(page,)] = store.database.run("SELECT rootpage FROM sqlite_master WHERE name = 'repeats'")
    with open(home.home / "local/state.db", "r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"x" * 4096)

    assert "has been rebuilt" not in troubles(home)
    assert failures(home) == {} and "has been rebuilt" in troubles(home)


def test_waiting_captures_are_reported_untouched_and_then_fixed(home):
    event = Event(Kind.STOP, "claude-code", session="s", folder=str(home.project), text="Mended the till", time=1e9)
    path = home.home / "local/spool" / spool.put(Home.of(home.env), event, "1")
    os.utime(path, (1e9, 1e9))
    home.home.chmod(0o755)

    assert home.run("doctor").returncode == 1 and path.exists()
    assert failures(home).keys() == {"spool", "permissions"}
    mend(home)

    assert failures(home) == {} and stat.S_IMODE(home.home.stat().st_mode) == 0o700
    assert "Mended the till" in home.git("log", "-p")


def test_what_is_not_safe_to_fix_is_left_with_its_cure(home):
    bad = home.write("acme--shop/fact/bad.md", "---\ntitle: never closed\n")
    home.write("acme--shop/fact/key.md", ANTHROPIC_KEY)
    (lock := home.root / ".git/index.lock").touch()
    with home.memories() as store:
        SyncStates(store.database, store.personal.identity).update(failures=1, error="Permission denied (publickey).")
    (home.home / "local/spool").mkdir(exist_ok=True)
    (home.home / "local/spool/x-1.failed").write_text("{")
    home.may_crash = True

    mend(home)
    found = failures(home)

    assert found.keys() == {"git", "memories", "sync", "spool"}
    assert f"rm {lock}" in found["git"] and "publickey" in found["sync"] and ANTHROPIC_KEY not in found["memories"]
    assert lock.exists() and bad.read_text() == "---\ntitle: never closed\n"


def test_a_lost_store_is_not_replaced_by_an_empty_one(home):
    shutil.rmtree(home.root)

    assert "is gone" in failures(home)["store"] and not home.root.exists()


def test_damaged_history_and_index(home):
    blob = home.git("ls-files", "-s", "memories/acme--shop/fact").split()[1]
    (home.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    next(home.home.glob("cache/index/*/*/*.toc")).write_bytes(b"junk")

    found = {finding.check: finding.status for finding in findings(home)}

    assert (found["git"], found["index"]) == ("fail", "warn")


def test_a_held_lock_and_a_frozen_worker(home):
    home("list", env={"GITMEM_WORKER": "1"})
    with Lock(home.home / "local/store.lock").held():
        os.kill(pid := control.pid(Home.of(home.env)), signal.SIGSTOP)
        found = failures(home)

    assert "lock" in found["lock"] and str(pid) in found["worker"]
    mend(home)
    assert control.pid(Home.of(home.env)) is None


def test_installed_hooks_are_really_run_but_never_against_the_real_home(home):
    home.env["GITMEM_WORKER"] = "1"
    Hosts(home.env).install(["claude-code", "codex"])
    settings = home.user_home / ".claude/settings.json"
    found = failures(home)
    assert found.keys() == {"hosts"} and found["hosts"].startswith("codex: the hooks are not approved")
    Hosts(home.env).uninstall(["codex"])

    (dud := home.user_home / "gitmem").write_text("#!/bin/sh\n")
    dud.chmod(0o755)
    config = json.loads(settings.read_text())
    for event, [group] in config["hooks"].items():
        group["hooks"][0]["command"] = f"{dud} hook claude-code {event} || true"
    settings.write_text(json.dumps(config))
    assert "captured nothing" in failures(home)["hosts"]
    dud.unlink()
    assert "cannot be started" in failures(home)["hosts"]

    mend(home)
    assert failures(home) == {} and home.traces_of("gitmem-doctor") == []
    assert "has not delivered an event yet" in troubles(home)


def test_a_host_works_only_while_it_delivers(home):
    hosts = Hosts(home.env)
    hosts.install(["claude-code"])
    assert "claude-code: wired, but it has not delivered an event yet" in troubles(home)
    deliver(home, "claude-code", time.time())
    hosts.install(["claude-code", "vscode"])
    deliver(home, "vscode", time.time())
    (transcript := home.user_home / ".claude/projects/shop/s.jsonl").parent.mkdir(parents=True)
    transcript.touch()
    settings = home.user_home / ".claude/settings.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"model": "opus"}))  # as the host does
    assert troubles(home) == ""

    os.utime(transcript, (time.time() + 9000,) * 2)
    assert "but was last heard from" in troubles(home)
    (home.user_home / ".claude/settings.json").write_text("{}")
    hosts.install(["claude-code"])
    assert "has not delivered an event since its hooks were written" in troubles(home)
    (home.project / ".claude").mkdir()
    (home.project / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    assert "`disableAllHooks` in" in troubles(home)
    (home.user_home / ".claude/settings.json").write_text("{oops")
    hosts.uninstall(["vscode"])
    assert [(each.status, each.fix) for each in findings(home) if "claude-code:" in each.message] == [
        ("fail", None)
    ] * 2


def test_no_fix_is_offered_that_install_would_refuse(home, monkeypatch):
    Hosts(home.env).install(["claude-desktop"])
    (home.user_home / "CACHEDIR.TAG").touch()
    monkeypatch.setattr(program, "executable", lambda: home.user_home / "archive/abc/bin/gitmem")

    assert [(each.status, each.fix) for each in findings(home) if "claude-desktop" in each.message] == [("fail", None)]


def test_a_plugin_needs_gitmem_on_the_path(home):
    (home.user_home / ".claude").mkdir()
    (home.user_home / ".claude/settings.json").write_text('{"enabledPlugins": {"gitmem@gitmem": true}}')
    assert "needs gitmem on PATH" in troubles(home)
    home.env["PATH"] += f":{os.path.dirname(GITMEM)}"
    assert "has the plugin, but it has not delivered" in troubles(home)


def test_what_keeps_memories_from_another_machine_or_from_an_agent(home):
    for name in ("mine.git", "crew.git"):
        home.git("init", "-q", "--bare", "-b", "main", name, cwd=home.user_home)
    home.configure(autoSync=False)
    with home.open() as store:
        store.teams.join(str(home.user_home / "crew.git"), name="crew")
        store.sync.set_remote(str(home.user_home / "mine.git"))
        store.remember("Prices are kept in cents")
    assert "personal: 1 change not sent, and `autoSync` is off. Run `gitmem sync`." in troubles(home)

    shutil.rmtree(home.home / "teams/crew")
    assert "lacks the team crew" in troubles(home) and "gitmem team join" in troubles(home)
    home.configure(excludedProjects=[str(home.project)])
    assert "This project is excluded" in troubles(home)


def test_an_agent_may_ask_too_and_learns_nothing_of_other_projects(home):
    home.write("other/fact/merger.md", "---\ntitle: never closed\n")
    for command in ("doctor", "status"):
        told = home(command, env={"CLAUDECODE": "1", "CLAUDE_CODE_CHILD_SESSION": "1"})
        assert "acme--shop" in told and "merger" not in told


def test_status_shows_what_earns_its_place(gitmem):
    rule = gitmem.remember("Use pnpm, never npm", "--type", "preference")
    gitmem.remember("Staging listens on port 8080")
    told = (agent := Agent(gitmem)).start()
    with gitmem.memories() as store:
        Repeats(store.database).said_again(rule["id"], agent.session, "turn")

    usage = gitmem.json("status")["usage"]

    assert (usage["sessions"], usage["characters"]["most"], usage["unused"]) == (1, len(told), 1)
    assert {"id": rule["id"], "title": rule["title"], "given": 1, "repeated": 1} in usage["memories"]
    gitmem.write("acme--shop/session/monday.md", "Mended the till")
    gitmem("index")
    said = gitmem("status")
    assert "1 time  Use pnpm, never npm" in said.partition("repeated")[2]
    assert "2 here (" in said and ") and 1 session record, 3 in all" in said


def test_one_session_event_by_event_and_its_escaped_secret(gitmem):
    def check(agent, **env):
        done = gitmem.run("doctor", "--json", "--session", agent.session[:8], env=env)
        assert "plum-orchard" not in done.stdout
        return done.returncode, {each["check"]: each["status"] for each in json.loads(done.stdout)["checks"]}

    whole, partial = Agent(gitmem), Agent(gitmem)
    whole.start()
    whole.run("ls", "a b")
    whole.turn(f"Use {ANTHROPIC_KEY}", "Logged in with plum-orchard-42")
    partial.ask("Is anybody there?")
    gitmem("index")

    code, found = check(whole)
    assert code == 0
    assert {found[name] for name in ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "record")} == {"ok"}
    assert check(whole, SHOP_TOKEN="plum-orchard-42")[1]["secrets"] == "fail"
    code, found = check(partial)
    assert (code, found["SessionStart"], found["UserPromptSubmit"], found["Stop"]) == (1, "fail", "ok", "fail")
    assert "has reported a session" in gitmem.run("doctor", "--session", "zzz").stdout
