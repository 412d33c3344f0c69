"""How each wired host stands, for `install --verify` and `doctor`. Nothing here writes."""

import json
import re
import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.events import Kind
from gitmem.home import Home, expand
from gitmem.hosts.base import Env, Host
from gitmem.hosts.wiring import Entry
from gitmem.install import changes, codex, documents, host_settings
from gitmem.install.manifest import Manifest, Target
from gitmem.install.plan import refusing
from gitmem.install.targets import host_named, site_of, wanted


class Probe(NamedTuple):
    """An installed hook, less its `GITMEM_HOME=` and `|| true`: it takes a scratch home and shows its exit code."""

    event: str
    words: list[str]  # the program and its arguments
    payload: str  # for its stdin

    @property
    def command(self) -> str:
        return shlex.join(self.words)


class Status(NamedTuple):
    target: Target
    drift: list[str]  # one sentence for each file that differs from what `install` would write
    approved: bool | None  # None where the host needs no approval, or keeps it where we cannot look
    approval: str  # what the user may still have to do
    probes: list[Probe]
    disabled: str  # a sentence, if a setting of the host's turns its hooks off
    plugin: bool  # the plugin is enabled; it does the work unless `install` has wired the host too
    hooked: float = 0  # when `install` last changed its hooks; an earlier event says nothing about these

    @property
    def cure(self) -> str:
        command = f"gitmem install {self.target.host}"
        return f"cd {shlex.quote(str(self.target.project))} && {command} --project" if self.target.project else command


def wired(env: Env) -> list[Target]:
    """What has been installed, less projects that no longer exist."""
    return [each for each in Manifest(Home.of(env)).targets() if each.project is None or each.project.is_dir()]


def is_present(host: Host, env: Env) -> bool:
    """A folder that we made proves nothing: VS Code's hooks go into Copilot's."""
    folder = host.config_folder(Path(expand("~", env)), env).resolve()
    on_path = any(shutil.which(name, path=env.get("PATH", "")) for name in host.programs)
    return on_path or (folder.is_dir() and not Manifest(Home.of(env)).made_all_of(folder))


def has_plugin(target: Target, env: Env) -> bool:
    return host_settings.has_plugin(host_named(target.host), site_of(target, env))


def status(target: Target, env: Env, folder: str = "") -> Status:
    """`folder` is the project whose settings count too, and which the probes' payloads name."""
    host, files = host_named(target.host), wanted(target, env)
    site = site_of(Target(target.host, target.project or (Path(folder) if folder else None)), env)
    disabled, plugin = host_settings.hooks_turned_off(host, site), host_settings.has_plugin(host, site)
    if plugin and not target.project and target not in wired(env):
        missing = [] if shutil.which("gitmem", path=env.get("PATH", "")) else ["The plugin needs gitmem on PATH."]
        return Status(target, missing, None, host.approval, [], disabled, plugin)
    drift, probes, approved = [], [], None
    for path, entries in files.items():
        try:
            with refusing(path):
                text = (changes.read(path) or b"").decode()
                stale = [
                    each.event or ".".join(each.keys) or "rules"
                    for each in entries
                    if documents.add(text, each) != text
                ]
                probes += [probe for entry in entries for probe in _probes(host, text, entry, env, folder)]
        except GitmemError as error:
            drift.append(str(error))
        else:
            drift += [f"{path} has missing or changed entries: {', '.join(stale)}."] if stale else []
    if host.name == "codex":
        hooks = [entry for entries in files.values() for entry in entries if entry.event]
        with suppress(GitmemError, ValueError):  # The drift names a file that cannot be read.
            approved = codex.approved(hooks, site.config / "config.toml")
    steps = ["" if approved else host.approval, host.project_approval if target.project else ""]
    approval, hooked = " ".join(filter(None, steps)), Manifest(Home.of(env)).hooked(target)
    return Status(target, drift, approved, approval, probes, disabled, plugin, hooked)


def _probes(host: Host, text: str, entry: Entry, env: Env, folder: str) -> list[Probe]:
    name = host.aliases.get(entry.event.lower(), entry.event).lower()
    if not (event := next((known for known in host.hooks if known.lower() == name), "")):
        return []
    if entry.how == "file":  # A plugin, which starts the program itself.
        program = site_of(Target(host.name), env).program
        commands = [[program, "hook", host.name, entry.event]] if text == entry.value else []
    else:
        commands = [documents.hook_words(hook) for _, hook in documents.installed_hooks(text, entry)]
    # People who share their dotfiles between machines start the path with ~ or $HOME.
    expanded = [[expand(re.sub(r"\A\$\{?HOME\}?", "~", path), env), *rest] for path, *rest in commands]
    return [Probe(entry.event, words, _sample(host, event, folder)) for words in expanded]


def _sample(host: Host, event: str, folder: str) -> str:
    """A payload with each fact in the first place where the adapter looks for it."""
    hook, fields = host.hooks[event], host.fields
    facts = {fields.event: event, fields.session: "gitmem-doctor", fields.cwd: folder or str(Path.cwd())}
    facts[hook.text] = "Check that the hooks work."
    if hook.kind in (Kind.BEFORE_TOOL, Kind.TOOL):
        facts |= {fields.tool: host.tools.shell.split()[0], f"{fields.arguments.split('|')[0]}.command": "true"}
    payload: dict[str, Any] = {}
    for paths, value in facts.items():
        *parents, key = paths.split("|")[0].split(".")
        place = payload
        for parent in parents:
            place = place.setdefault(parent, {})
        place.update({key: value} if key else {})
    return json.dumps(payload)
