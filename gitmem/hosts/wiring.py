"""How a host's module says what `gitmem install` puts where. Nothing here touches a file."""

import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

TIMEOUT = 10  # seconds; a hook stops itself long before this
BEGIN, END = "<!-- gitmem:begin -->", "<!-- gitmem:end -->"  # around our rules
# Where desktop applications keep their settings.
APPLICATIONS = {"darwin": "~/Library/Application Support", "win32": "$APPDATA"}.get(sys.platform, "$XDG_CONFIG_HOME")
Shell = Literal["sh", "powershell", "cmd"]


class Entry(NamedTuple):
    """One thing of ours in one file."""

    # item: in the JSON list at `keys`; key: the JSON or TOML value at `keys`; default: the same, unless already set;
    # block: a marked section of a Markdown file; file: the whole file
    how: Literal["item", "key", "default", "block", "file"]
    path: Path
    value: Any
    keys: tuple[str, ...] = ()
    event: str = ""  # set on entries that run a hook


class Site(NamedTuple):
    """Where one host is being wired, and the command to wire into it."""

    host: str
    home: Path  # the user's
    config: Path  # the host's
    project: Path | None = None
    program: str = "gitmem"
    gitmem_home: str = ""  # only when it is not the default
    rules: str = ""
    moved: bool = False  # the host's own variable names its config folder
    shell: Shell = "sh"  # the one that the host runs hooks in

    def file(self, user: str, project: str) -> Path:
        if self.project is not None:
            return self.project / project
        return self.home / user[2:] if user.startswith("~/") else self.config / user

    def command(self, event: str, otherwise: str = "true") -> str:
        """`otherwise` runs if gitmem is missing. Several hosts drop the prompt or deny the tool when a hook fails.

        It is written for sh. In PowerShell anything but the default lets the failure show in the exit code.
        """
        arguments, home = f"hook {self.host} {event}", self.gitmem_home
        if self.shell == "sh":
            setting = f"GITMEM_HOME={shlex.quote(home)} " if home else ""
            return f"{setting}{shlex.quote(self.program)} {arguments} || {otherwise}"
        if self.shell == "cmd":
            setting = f'set "GITMEM_HOME={home}" && ' if home else ""
            return f'{setting}"{self.program}" {arguments} || exit 0'
        setting = f"$env:GITMEM_HOME={_for_powershell(home)}; " if home else ""
        program = self.program.replace("\\", "/")
        program = program if re.fullmatch(r"[\w:./-]+", program) else f"& {_for_powershell(program)}"
        return f"{setting}{program} {arguments}" + ("; exit 0" if otherwise == "true" else "")

    def environment(self, key: str = "env") -> dict[str, Any]:
        return {key: {"GITMEM_HOME": self.gitmem_home}} if self.gitmem_home else {}

    def server(self, **extra: Any) -> dict[str, Any]:
        return {**extra, "command": self.program, "args": ["mcp"], **self.environment()}


def _for_powershell(text: str) -> str:
    return "'" + re.sub("['‘’]", r"\g<0>\g<0>", text) + "'"  # It takes curly quotes for quotes too.


def grouped_hooks(
    site: Site, path: Path, events: Iterable[str], timeout: int = TIMEOUT, under: tuple[str, ...] = ("hooks",)
) -> Iterator[Entry]:
    for event in events:
        group = {"hooks": [{"type": "command", "command": site.command(event), "timeout": timeout}]}
        yield Entry("item", path, group, (*under, event), event)


def mcp_server(site: Site, user: str, project: str = ".mcp.json", **extra: Any) -> Entry:
    path = site.file(user, project)
    if path.name == ".mcp.json":  # Three hosts read this file, so all get the one spelling that each accepts.
        extra = {"type": "stdio"}
    return Entry("key", path, site.server(**extra), ("mcpServers", "gitmem"))


def rules_block(site: Site, user: str, project: str = "AGENTS.md") -> Entry:
    return Entry("block", site.file(user, project), site.rules)
