"""Running installed hook commands against a home and a project that are then thrown away."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from gitmem.api import Store
from gitmem.api.hosts import Probe
from gitmem.home import Home
from gitmem.text import one_line
from gitmem.worker import callers

_SECONDS = 20
_LATE = "no answer within"  # Logged on a busy machine, by a hook that works.


class Trial:
    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self.late = 0  # hooks that gave up on their answer
        inherited = set(map(callers.project_variable, callers.HOSTS))
        kept = {name: value for name, value in env.items() if name not in inherited and not name.startswith("GITMEM_")}
        kept |= {name: env[name] for name in ("GITMEM_WORKER", "GITMEM_PATIENCE") if name in env}
        ours = {"GITMEM_HOME": str(folder / "home"), "GITMEM_SEMANTIC": "0", "GITMEM_WORKER_IDLE_SECONDS": "10"}
        self._env = kept | ours
        self.home = Home.of(self._env)

    def trouble_with(self, probes: list[Probe]) -> str:
        with Store(env=self._env, cwd=self.folder) as store:
            before = store.sessions.deliveries()
            for probe in probes:
                if trouble := self._run(probe):
                    return f"its {probe.event} hook, `{probe.command}`, {trouble}"
            store.sessions.record_waiting()
            return "its hooks ran, but captured nothing" if store.sessions.deliveries() == before else ""

    def _run(self, probe: Probe) -> str:
        payload = probe.payload.encode()
        try:
            done = subprocess.run(
                probe.words, input=payload, capture_output=True, cwd=self.folder, env=self._env, timeout=_SECONDS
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
