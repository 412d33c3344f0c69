"""What makes a repository a store: a manifest, and a fixed first commit for each kind."""

import json
from typing import Literal

from gitmem.errors import GitmemError

Kind = Literal["personal", "team"]

FORMAT = 1
MANIFEST = "store.json"
PROJECTS = "projects/"  # in a team store: the folder for each project, by its first commit
BRANCH = "refs/heads/main"
UPSTREAM = "refs/remotes/origin/main"

FIRST_COMMITS: dict[Kind, str] = {
    "personal": "25f95a2f65049d355950003f83fc71f518d1b0bc",
    "team": "bdc572dd6152d61b2b1d56c08e5f1e41f4d5a15d",
}


def kind_in(manifest: bytes, where: str) -> Kind | None:
    """None unless these bytes are a store's manifest."""
    try:
        said = json.loads(manifest)
        if said["format"] > FORMAT:
            raise GitmemError(f"{where} was written by a newer gitmem; upgrade gitmem to use it.")
        return next((kind for kind in FIRST_COMMITS if kind == said["kind"]), None)
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def require_kind(where: str, wanted: Kind, found: Kind | None) -> None:
    if not found:
        raise GitmemError(f"{where} is a git repository but not a gitmem store; use an empty one, or a store.")
    if found != wanted:
        command = "gitmem team join" if found == "team" else "gitmem init --remote"
        raise GitmemError(f"{where} is a {found} store, not a {wanted} one; use it with `{command}`.")
