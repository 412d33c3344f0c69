"""How a host stands, for `install --verify` and `doctor`. Nothing here writes."""

import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem import hosts
from gitmem.errors import GitmemError
from gitmem.home import expand
from gitmem.hosts.base import Env
from gitmem.hosts.wiring import Entry
from gitmem.install import changes, codex, documents, host_settings
from gitmem.install.targets import Target, site_of, wanted


class Probe(NamedTuple):
    """An installed hook, less its `GITMEM_HOME=` and `|| true`: it takes a scratch home and shows its exit code."""

    event: str
    words: list[str]  # the program and its arguments


class Status:
    def __init__(self, target: Target, env: Env, folder: Path | None, *, installed: bool) -> None:
        """`folder` is a project whose settings count too."""
        self.target, self.host, self._env = target, hosts.get(target.host), env
        site = self.host.site(env, target.project or folder)
        self.installed = installed  # by `install`, and not by hand or as a plugin
        self.plugin = host_settings.has_plugin(self.host, site)
        self.disabled = host_settings.hooks_turned_off(self.host, site)  # a sentence that names the setting
        self.drift: list[str] = []  # a sentence for each file that differs from what `install` would write
        self.probes: list[Probe] = []
        self.approved: bool | None = None  # None where the host needs no approval, or keeps it where we cannot look
        if installed or target.project or not self.plugin:
            self._check_files(site.config)
        elif not shutil.which("gitmem", path=env.get("PATH", "")):
            self.drift.append("The plugin needs gitmem on PATH.")

    @property
    def approval(self) -> str:
        """What the user may still have to do."""
        steps = ["" if self.approved else self.host.approval, self.host.project_approval if self.target.project else ""]
        return " ".join(filter(None, steps))

    @property
    def cure(self) -> str:
        command = f"gitmem install {self.target.host}"
        return f"cd {shlex.quote(str(self.target.project))} && {command} --project" if self.target.project else command

    def _check_files(self, config: Path) -> None:
        hooks = []
        for path, entries in wanted(self.target, self._env).items():
            hooks += [entry for entry in entries if entry.event]
            try:
                with changes.refusing(path):
                    self._check_file(path, entries)
            except GitmemError as error:
                self.drift.append(str(error))
        if self.host.name == "codex":
            with suppress(GitmemError, ValueError):  # The drift names a file that cannot be read.
                self.approved = codex.approved(hooks, config / "config.toml")

    def _check_file(self, path: Path, entries: list[Entry]) -> None:
        text = changes.read_text(path)
        if stale := [entry for entry in entries if documents.add(text, entry) != text]:
            names = (entry.event or ".".join(entry.keys) or "rules" for entry in stale)
            self.drift.append(f"{path} has missing or changed entries: {', '.join(names)}.")
        self.probes += [probe for entry in entries for probe in self._probes(text, entry)]

    def _probes(self, text: str, entry: Entry) -> list[Probe]:
        if not (event := self.host.event_named(entry.event)):
            return []
        if entry.how == "file":  # A plugin, which starts the program itself.
            program = site_of(self.target, self._env).program
            return [Probe(event, [program, "hook", self.host.name, event])] if text == entry.value else []
        probes = []
        for _, hook in documents.installed_hooks(text, entry):
            program, *arguments = documents.hook_words(hook)
            # People who share their dotfiles between machines start the path with ~ or $HOME.
            program = expand(re.sub(r"\A\$\{?HOME\}?", "~", program), self._env)
            probes.append(Probe(event, [program, *arguments]))
        return probes
