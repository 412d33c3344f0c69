"""What a host's own settings say about gitmem: whether hooks are turned off, and whether the plugin is enabled."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem.errors import GitmemError
from gitmem.hosts.base import Host, Setting
from gitmem.hosts.payload import pick
from gitmem.hosts.wiring import Site
from gitmem.install import changes, documents


def hooks_turned_off(host: Host, site: Site) -> str:
    """A sentence that names the setting, or nothing."""
    for setting in host.hooks_off:
        for path, value in list(_values(setting, site))[-1:]:  # A project's setting overrides the user's.
            is_listed = isinstance(setting.value, str) and setting.value in str(value)
            if is_listed or value is setting.value:
                return f"`{setting.key.partition('|')[0]}` in {path} turns gitmem's hooks off."
    return ""


def has_plugin(host: Host, site: Site) -> bool:
    enabled: dict[str, Any] = {}
    for _, value in _values(host.plugins, site) if host.plugins else ():
        enabled |= value if isinstance(value, dict) else {str(value): True}
    ours = [state for name, state in enabled.items() if name.partition("@")[0] == "gitmem"]
    return any(state is True or pick(state, "enabled") is True for state in ours)


def _values(setting: Setting, site: Site) -> Iterator[tuple[Path, Any]]:
    paths = [site.config / name for name in setting.user.split()]
    paths += [site.project / name for name in setting.project.split() if site.project]
    for path in paths:
        with suppress(GitmemError, ValueError, RecursionError):  # The host complains of such a file itself.
            if (value := pick(documents.load(changes.read_text(path), path), setting.key)) is not None:
                yield path, value
