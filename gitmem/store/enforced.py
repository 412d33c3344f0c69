"""Which memories refuse a command or an edit, listed where the guard can read them without opening a store."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gitmem.files import write_atomically
from gitmem.memory.enforcing import list_of_project, list_of_repo
from gitmem.memory.model import PERSONAL
from gitmem.store.access import Access
from gitmem.store.folder import Folder


def note(access: Access, repos: Iterable[str]) -> None:
    """Call it when memories of these repos may have gained `enforce`. The guard reads their files for the rest."""
    for repo in repos:
        _note_folder(access, access.runtime.folder(access.personal, repo))


def note_project(access: Access) -> None:
    """For the repos that this project sees, which the guard could not work out by itself."""
    folders = [folder for folder in access.folders() if folder.store_dir.name == PERSONAL]
    for folder in folders:
        if folder.is_level:  # Or a rule that is not indexed yet would drop off the list.
            _note_folder(access, folder)
    if list_of_repo(access.home, access.repo).parent.is_dir():
        _keep(list_of_project(access.home, access.project), [folder.repo for folder in folders])


def _note_folder(access: Access, folder: Folder) -> None:
    cards = folder.cards_with("role", "enforced")
    _keep(list_of_repo(access.home, folder.repo), [str(access.personal.root / card.key) for card in cards])


def _keep(path: Path, lines: list[str]) -> None:
    data = "".join(f"{line}\n" for line in sorted(lines)).encode()
    with suppress(OSError):  # A home that may only be read.
        if data != (path.read_bytes() if path.exists() else b""):
            write_atomically(path, data)
