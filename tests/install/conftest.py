import pytest

from gitmem.api.hosts import Hosts, Target
from gitmem.install.plan import Plan


class Machine:
    """A user's home folder, with a space and a quote in its name."""

    def __init__(self, root):
        self.home = root / "Zoë O'Neil"
        self.home.mkdir()
        self.env = {"HOME": str(self.home), "PATH": ""}

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def install(self, *names, project=None):
        return self._carry_out(Plan.install, names, project)

    def uninstall(self, *names, project=None):
        return self._carry_out(Plan.uninstall, names, project)

    def status(self, name, project=None):
        return Hosts(self.env).status(Target(name, project))

    def snapshot(self):
        paths = [path for path in self.home.rglob("*") if ".gitmem" not in path.parts]
        return {str(path.relative_to(self.home)): path.read_bytes() if path.is_file() else None for path in paths}

    def _carry_out(self, step, names, project):
        plan = Plan(self.env)
        for name in names:
            step(plan, Target(name, project))
        plan.apply()
        return plan.changes


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)
