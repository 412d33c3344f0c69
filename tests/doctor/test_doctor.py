import json
import os
import shutil
import signal
import stat

import pytest

from gitmem.capture import spool
from gitmem.doctor import examine, machine
from gitmem.events import Event, Kind
from gitmem.home import Home
from gitmem.locks import Lock
from gitmem.store.access import Caller
from gitmem.sync import state
from gitmem.worker import control
from tests.kit import ANTHROPIC_KEY, Agent


@pytest.fixture
def home(machines, monkeypatch):
    """With one memory, no worker, and no host on PATH."""
    monkeypatch.setattr(machine, "PATIENCE_SECONDS", 0.3)
    made = machines(GITMEM_WORKER="0", PATH=os.path.dirname(shutil.which("git")) + ":/bin")
    with made.open() as store:
        store.remember("Staging listens on port 8080")
    return made


def findings(home, **options):
    return list(examine.everything(Caller(home.env, home.project), **options))


def failures(home):
    found = [finding for finding in findings(home) if finding.status == "fail"]
    assert all(finding.cure for finding in found)
    return {finding.check: f"{finding.message} {finding.cure}" for finding in found}


def test_a_sound_home_passes_and_says_why_search_is_by_keywords(home):
    report = home.json("doctor", env={"GITMEM_SEMANTIC": "1", "GITMEM_MODEL": str(home.user_home / "none")})

    checks = {check["check"]: check for check in report["checks"]}
    assert report["ok"] and checks["index"]["status"] == checks["git"]["status"] == "ok"
    assert checks["search"]["status"] == "warn" and "keywords only" in checks["search"]["message"]


def test_a_broken_config_and_database_are_both_named(home):
    (home.home / "config.json").write_text("{oops")
    (home.home / "local/state.db").write_bytes(b"garbage" * 999)

    done = home.run("doctor")

    assert done.returncode == 1 and "not valid JSON" in done.stdout and "state.db is damaged" in done.stdout
    (home.home / "config.json").unlink()
    assert [fixed["check"] for fixed in home.json("doctor", "--fix")["fixed"]] == ["database"]
    assert home.found("staging") == ["Staging listens on port 8080"]


def test_waiting_captures_are_reported_untouched_and_then_fixed(home):
    event = Event(Kind.STOP, "claude-code", session="s", folder=str(home.project), text="Mended the till", time=1e9)
    path = home.home / "local/spool" / spool.put(Home.of(home.env), event, "1")
    os.utime(path, (1e9, 1e9))
    home.home.chmod(0o755)

    assert home.run("doctor").returncode == 1 and path.exists()
    assert failures(home).keys() == {"spool", "permissions"}
    findings(home, fix=True)

    assert failures(home) == {} and stat.S_IMODE(home.home.stat().st_mode) == 0o700
    assert "Mended the till" in home.git("log", "-p")


def test_what_is_not_safe_to_fix_is_left_with_its_cure(home):
    bad = home.write("acme--shop/fact/bad.md", "---\ntitle: never closed\n")
    home.write("acme--shop/fact/key.md", ANTHROPIC_KEY)
    (lock := home.root / ".git/index.lock").touch()
    with home.memories() as store:
        state.update(store, "personal", failures=1, failing_since=1e9, error="Permission denied (publickey).")
        store.database.put("extract:failures", ["it exited with 1"])
    (home.home / "local/spool").mkdir()
    (home.home / "local/spool/x-1.failed").write_text("{")
    home.configure(extractor="false")

    findings(home, fix=True)
    found = failures(home)

    assert found.keys() == {"git", "memories", "sync", "spool", "extraction"}
    assert f"rm {lock}" in found["git"] and "publickey" in found["sync"] and ANTHROPIC_KEY not in found["memories"]
    assert lock.exists() and bad.read_text() == "---\ntitle: never closed\n"


def test_a_lost_store_is_not_replaced_by_an_empty_one(home):
    shutil.rmtree(home.root)

    assert "is gone" in failures(home)["store"] and not home.root.exists()


def test_damaged_history_and_index(home):
    blob = home.git("ls-files", "-s", "memories/acme--shop/fact").split()[1]
    (home.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    next(home.home.glob("cache/index/*/*/*.segment")).write_bytes(b"junk")

    found = {finding.check: finding.status for finding in findings(home)}

    assert (found["git"], found["index"]) == ("fail", "warn")


def test_a_held_lock_and_a_frozen_worker(home):
    home("list", env={"GITMEM_WORKER": "1"})
    with Lock(home.home / "local/store.lock").held():
        os.kill(pid := control.pid(Home.of(home.env)), signal.SIGSTOP)
        found = failures(home)

    assert "lock" in found["lock"] and str(pid) in found["worker"]
    findings(home, fix=True)
    assert control.pid(Home.of(home.env)) is None


def test_installed_hooks_are_really_run_but_never_against_the_real_home(home):
    home.env["GITMEM_WORKER"] = "1"
    home("install", "claude-code", "codex")
    settings = home.user_home / ".claude/settings.json"
    found = failures(home)
    assert found.keys() == {"hosts"} and found["hosts"].startswith("codex: the hooks are not approved")
    home("uninstall", "codex")

    (dud := home.user_home / "gitmem").write_text("#!/bin/sh\n")
    dud.chmod(0o755)
    config = json.loads(settings.read_text())
    for event, [group] in config["hooks"].items():
        group["hooks"][0]["command"] = f"{dud} hook claude-code {event} || true"
    settings.write_text(json.dumps(config))
    assert "captured nothing" in failures(home)["hosts"]
    dud.unlink()
    assert "exited with 127" in failures(home)["hosts"]

    findings(home, fix=True)
    assert failures(home) == {} and home.traces_of("gitmem-doctor") == []


def test_a_host_that_was_used_unheard_and_a_config_that_only_the_user_can_repair(home):
    home("install", "claude-code")
    (home.user_home / ".claude/settings.json").write_text("{oops")
    (transcript := home.user_home / ".claude/projects/shop/s.jsonl").parent.mkdir(parents=True)
    transcript.touch()
    assert not any("was used" in finding.message for finding in findings(home))
    os.utime(home.home / "local/install/manifest.json", (1e9, 1e9))

    found = {finding.check: finding for finding in findings(home)}

    assert found["capture"].status == "warn" and "nothing was heard" in found["capture"].message
    assert (found["hosts"].status, found["hosts"].fix) == ("fail", None)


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
    assert "No hook has reported" in gitmem.run("doctor", "--session", "zzz").stdout
