"""Running installed hook commands against a home and a project that are then thrown away."""

import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

from gitmem.api import Store
from gitmem.api.hosts import Host, Probe
from gitmem.home import Home
from gitmem.text import one_line

_SECONDS = 20
_LATE = "no answer within"  # Logged on a busy machine, by a hook that works.
_PASSED_ON = ("GITMEM_WORKER", "GITMEM_PATIENCE")


class Trial:
    def __init__(self, folder: Path, real: Store) -> None:
        self.late = 0  # hooks that gave up on their answer
        self._folder = folder
        left_out = {name for name in real.caller.env if name.startswith("GITMEM_") and name not in _PASSED_ON}
        left_out |= {host.project_variable for host in real.hosts.known()}
        self._env = {name: value for name, value in real.caller.env.items() if name not in left_out}
        self._env |= {"GITMEM_HOME": str(folder / "home"), "GITMEM_SEMANTIC": "0", "GITMEM_WORKER_IDLE_SECONDS": "10"}
        self.home = Home.of(self._env)

    def trouble_with(self, host: Host, probes: list[Probe]) -> str:
        with Store(env=self._env, cwd=self._folder) as store:
            before = store.sessions.deliveries()
            for probe in probes:
                if trouble := self._run(probe.words, sample(host, probe.event, str(self._folder)).encode()):
                    return f"its {probe.event} hook, `{shlex.join(probe.words)}`, {trouble}"
            store.sessions.record_waiting()
            return "its hooks ran, but captured nothing" if store.sessions.deliveries() == before else ""

    def _run(self, command: list[str], payload: bytes) -> str:
        try:
            done = subprocess.run(
                command, input=payload, capture_output=True, cwd=self._folder, env=self._env, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            return f"did not finish in {_SECONDS} seconds"
        except OSError as error:
            return f"cannot be started ({error.strerror})"
        if done.returncode:
            return f"exited with {done.returncode} ({one_line(done.stderr.decode(errors='replace')[-300:], 300)})"
        if self.home.log_file.exists():  # A hook exits with 0 whatever happens.
            logged = self.home.log_file.read_text(errors="replace").splitlines()
            self.home.log_file.write_text("")
            self.late += any(_LATE in line for line in logged)
            if errors := [line for line in logged if line and _LATE not in line]:
                return f"failed ({one_line(errors[-1], 300)})"
        return ""


def sample(host: Host, event: str, folder: str) -> str:
    """A payload with each fact in the first place where the adapter looks for it."""
    fields, payload = host.fields, dict[str, Any]()
    for places, value in (
        (fields.event, event),
        (fields.session, "gitmem-doctor"),
        (fields.cwd, folder),
        (fields.tool, host.tools.shell.split()[0]),
        (fields.arguments, {"command": "true"}),
        (host.hooks[event].text or "unused", "Check that the hooks work."),
    ):
        *parents, key = places.split("|")[0].split(".")
        place = payload
        for parent in parents:
            place = place.setdefault(parent, {})
        place[key] = value
    return json.dumps(payload)
