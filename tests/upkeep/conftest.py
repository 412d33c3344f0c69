import os
import subprocess

import pytest

from gitmem.store import Store


@pytest.fixture
def run_git(tmp_path):
    def run(folder, *arguments):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        identity = ["-c", "user.name=Ann", "-c", "user.email=ann@example.test"]
        done = subprocess.run(["git", "-C", folder, *identity, *arguments], env=env, capture_output=True, check=True)
        return done.stdout.decode().strip()

    return run


@pytest.fixture
def shop(tmp_path, run_git):
    (folder := tmp_path / "shop").mkdir()
    run_git(folder, "init", "-b", "main")
    run_git(folder, "remote", "add", "origin", "https://git.example.test/acme/shop.git")
    return folder


@pytest.fixture
def mine(tmp_path, shop, monkeypatch):
    """The user's own store for the shop, in a first session."""
    monkeypatch.setenv("HOME", str(tmp_path))
    env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GITMEM_SEMANTIC": "0", "GITMEM_WORKER": "0"}
    with Store(tmp_path / "memory", cwd=shop, env=env) as store:
        yield store.acting(source="claude-code", session="s1")
