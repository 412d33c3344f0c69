import os


def test_a_new_users_way_in_and_out(machines):
    gitmem = machines(GITMEM_WORKER="0", PATH=os.defpath)
    settings = gitmem.user_home / ".codex/hooks.json"
    settings.parent.mkdir()

    assert "Found codex" in gitmem.fails("install")
    assert "+++ " in gitmem("install", "--dry-run") and not settings.exists() and not gitmem.home.exists()

    said = gitmem("install", "--yes")
    assert f"created {settings}" in said and "approve gitmem's hooks" in said and gitmem.root.is_dir()
    assert said.splitlines()[-1].startswith("Next: start a new session in Codex")
    assert gitmem.json("install", "--verify") == [{"host": "codex", "project": None, "drift": [], "approved": False}]
    assert [row["host"] for row in gitmem.json("install", "--list") if row["state"] == "wired"] == ["codex"]

    settings.write_text(settings.read_text().replace('"Stop"', '"Halt"').replace("codex Stop", "x"))
    drift = gitmem.run("install", "--verify")
    assert drift.returncode == 1 and "missing or changed entries: Stop." in drift.stdout

    assert "no project config" in gitmem.fails("install", "claude-desktop", "--project")
    gitmem("install", "claude-code", "--project")
    gitmem("uninstall")
    assert "hook codex" not in settings.read_text() and gitmem.git("status", "--porcelain", cwd=gitmem.project) == ""
