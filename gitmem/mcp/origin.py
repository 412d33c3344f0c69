"""Which host a tool call comes from, and which project."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

from gitmem.home import expand
from gitmem.worker import callers

_DESKTOP = "claude-desktop"


def source(client_name: str, env: Mapping[str, str]) -> str:
    """The client's name leads, since an agent that another one started inherits its markers."""
    name = re.sub(r"[^a-z0-9]+", "-", client_name.lower()).strip("-")[:40]
    if name == "claude-ai":
        return _DESKTOP
    if name.startswith("visual-studio-code"):
        return "vscode"
    if named := [host for host in callers.HOSTS if host in name]:
        return min(named, key=name.index)  # Cursor calls itself `cursor-vscode`.
    return callers.agent_of(env) or name or "mcp"


def folder(source: str, env: Mapping[str, str], started_in: str) -> tuple[str, bool]:
    """The project's folder, empty for none, and whether the client's first root would be a better answer."""
    is_known = source in callers.HOSTS or source == _DESKTOP
    candidates = [host for host in callers.HOSTS if host == source or not is_known]
    variables = ["GITMEM_PROJECT_DIR", *map(callers.project_variable, candidates)]
    if named := next(filter(None, map(env.get, variables)), ""):
        return os.path.join(started_in, expand(named, env)), False
    here = Path(started_in or "/")
    if source == _DESKTOP or here == here.parent:
        return "", True
    # Editors start a user-level server in the home folder, and name their workspace as a root.
    return str(here), here == Path(expand("~", env)).resolve()


def first_root(listed: Any) -> str:
    """`listed` is whatever the client answered to `roots/list`."""
    from urllib.request import url2pathname  # Late: it brings in HTTP and TLS, which would double the start.

    match listed:
        case {"roots": [{"uri": str(uri)}, *_]} if uri.startswith("file:"):
            return url2pathname(urlparse(uri).path)
    return ""
