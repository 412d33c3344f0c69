"""How a host's module says what `gitmem install` puts where. Nothing here touches a file."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

TIMEOUT = 10  # seconds; a hook stops itself long before this
BEGIN, END = "<!-- gitmem:begin -->", "<!-- gitmem:end -->"  # around our rules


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

    def file(self, user: str, project: str) -> Path:
        if self.project is not None:
            return self.project / project
        return self.home / user[2:] if user.startswith("~/") else self.config / user

    def command(self, event: str) -> str:
        """`|| true`, because several hosts drop the prompt or deny the tool when a hook's program is missing."""
        from shlex import quote  # Hooks import this module but never get here.

        home = f"GITMEM_HOME={quote(self.gitmem_home)} " if self.gitmem_home else ""
        return f"{home}{quote(self.program)} hook {self.host} {event} || true"

    def environment(self, key: str = "env") -> dict[str, Any]:
        return {key: {"GITMEM_HOME": self.gitmem_home}} if self.gitmem_home else {}

    def server(self, **extra: Any) -> dict[str, Any]:
        return {**extra, "command": self.program, "args": ["mcp"], **self.environment()}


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
