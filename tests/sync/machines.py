"""Several homes on one disk, as if each were another machine, and the bare repositories between them."""

import os
import subprocess

import pytest

from gitmem import Store
from gitmem.sync import remote
from gitmem.sync.origin import Origin
from tests.git.helpers import git


class Machine:
    def __init__(self, folder, project):
        self.project = project
        self.env = os.environ | {"GITMEM_HOME": str(folder), "GITMEM_WORKER": "0", "GITMEM_SEMANTIC": "0"}
        self.api = Store(cwd=project, env=self.env)
        self.store = self.api._memories
        self.root = self.store.personal.root

    def git(self, *arguments, **options):
        return git(self.root, *arguments, env=self.env, **options)

    def sync(self):
        return [
            remote.sync(self.store, store_dir) for store_dir in self.store.versioned_dirs() if Origin(store_dir).url
        ][-1]

    def texts(self):
        return sorted(memory.content for memory in self.store.memories())


class World:
    def __init__(self, folder):
        self.folder = folder
        self.machines = []
        self.shop = self.project("shop", "git@example.com:acme/shop.git")
        self.remote = self.bare("remote")

    def bare(self, name):
        git(self.folder, "init", "--bare", "--initial-branch=master", f"{name}.git")
        return str(self.folder / f"{name}.git")

    def project(self, name, url):
        git(self.folder, "init", "--initial-branch=main", name)
        git(self.folder / name, "remote", "add", "origin", url)
        (self.folder / name / "main.py").write_text(name)
        git(self.folder / name, "add", ".")
        git(self.folder / name, "commit", "-m", f"Start {name}")
        return self.folder / name

    def machine(self, project=None, connected=True):
        self.machines.append(machine := Machine(self.folder / f"home{len(self.machines)}", project or self.shop))
        if connected:
            remote.adopt(machine.store, self.remote)
        return machine


@pytest.fixture
def world(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("GIT", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setattr("gitmem.git.repository._FETCH_SECONDS", 0)  # Here no pull runs beside a commit.
    (tmp_path / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.com\n")
    yield (world := World(tmp_path))
    for machine in world.machines:
        machine.store.close()


def all_objects(root):
    """Everything that git has, reachable or not."""
    return subprocess.check_output(["git", "-C", root, "cat-file", "--batch-all-objects", "--batch"])
