"""Whether the user wants nothing kept of a project."""

import os
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

from gitmem.home import expand
from gitmem.project.folders import locate


def is_excluded(folder: Path | None, patterns: Sequence[str], env: Mapping[str, str]) -> bool:
    """Patterns are repo names, folder names or paths. A project's worktrees and subfolders go with it."""
    if not patterns:
        return False
    project = locate(folder, env)
    places = [Path(os.path.realpath(place)) for place in (folder, project.main_folder) if place]
    names = {project.name, *(as_name(part) for place in places for part in place.parts)}
    names.update(name for remote in project.spellings for name in (remote.name, remote.name_on_second_host))
    if names.intersection(map(as_name, patterns)):
        return True
    return any(_lies_in(place, path) for path in paths_among(patterns, env) for place in places)


def as_name(pattern: str) -> str:
    return unicodedata.normalize("NFC", pattern).lower().rstrip("/").replace("/", "--")


def paths_among(patterns: Sequence[str], env: Mapping[str, str]) -> list[Path]:
    return [Path(os.path.realpath(path)) for pattern in patterns if os.path.isabs(path := expand(pattern, env))]


def _lies_in(place: Path, folder: Path) -> bool:
    """The disk is asked, since it may ignore case and normalisation."""
    start = Path(*place.parts[: len(folder.parts)])
    try:
        return start.samefile(folder)
    except OSError:  # An old transcript names folders that are gone.
        return as_name(str(start)) == as_name(str(folder))
