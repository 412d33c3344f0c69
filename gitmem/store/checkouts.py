"""What it means for a project's memories that its folder is new, has moved, or has another remote."""

import os
from dataclasses import dataclass
from pathlib import Path

from gitmem.memory.names import suffix
from gitmem.project import Project, fingerprints, locate, refs
from gitmem.project.folders import local_name
from gitmem.state.database import Database
from gitmem.state.notices import Notices
from gitmem.state.projects import Checkout, Checkouts, Fate
from gitmem.state.teams import Memberships
from gitmem.store.store_dir import StoreDir

NOTICE_TOPIC = "project {old} {new}"
_NOTICES = {
    "read": "This project was `{old}` and is now `{new}`. It still reads the earlier memories. If it is the same "
    "project, run `gitmem project move {old}`; if not, `gitmem project separate`.",
    "leave": "This folder was `{old}` and is now `{new}`, so it no longer gets the earlier memories. If it is the "
    "same project, run `gitmem project move {old}`.",
    "dotfiles": "This folder used to share the memories of your dotfiles, `{old}`, and is now a project of its own. "
    "It still reads them; `gitmem project separate` ends that.",
}


def is_current(known: Checkout, project: Project, folder: Path, name: str) -> bool:
    """The quick look of every call. If it fails, an `Examination` follows."""
    if known.name != name or (project.git_dir and not known.commit) or not known.fingerprints:
        return False
    return fingerprints.matching(folder, known.fingerprints) == len(known.fingerprints)


@dataclass
class Examination:
    database: Database
    personal: StoreDir
    project: Project
    folder: Path  # its main working tree

    def checkout(self, name: str) -> Checkout:
        project, folder, table = self.project, self.folder, Checkouts(self.database)
        by_path = name == local_name(folder)
        now = Checkout(name, name, by_path, project.chosen, refs.some_commit(project), fingerprints.take(folder), {})
        known = table.get(str(folder))
        if known and self._is_same_project(known, now):
            return self._continued(known, now)
        if not known or not known.by_path:
            return self._first_seen(now)
        # Another project has taken the folder's place. The first may yet turn up under a new name.
        table.put(f"{folder} (was {known.repo})", known)
        now = now._replace(repo=f"{name}-{suffix(known.repo)}" if by_path else name)
        return self._with_notice(now, known.repo, "leave")

    def _is_same_project(self, known: Checkout, now: Checkout) -> bool:
        if fingerprints.matching(self.folder, known.fingerprints) or refs.commits_held(self.project, [known.commit]):
            return True
        # A name from a path proves nothing, so there the loss of the earlier history shows that it is another.
        has_lost_history = now.by_path and known.commit and (known.fingerprints or now.commit)
        return known.name == now.name and not has_lost_history

    def _first_seen(self, now: Checkout) -> Checkout:
        project, table = self.project, Checkouts(self.database)
        others = table.all()
        for place, known in others.items():
            is_here = fingerprints.matching(self.folder, known.fingerprints)
            if is_here and not fingerprints.matching(Path(place), known.fingerprints):  # It was renamed.
                table.delete(place)
                return self._continued(known, now)
        # With the same history but other files, it may be a copy of a project whose disk is only unplugged.
        gone = {known.commit: known for place, known in others.items() if known.by_path and not os.path.exists(place)}
        for commit in refs.commits_held(project, gone):
            now = self._with_notice(now, gone[commit].repo, "read")
        # Version 1 took every plain folder under a dotfiles repository for that repository.
        dotfiles = others.get(str(project.user_home))
        is_plain_in_home = not project.git_dir and self.folder.is_relative_to(project.user_home)
        if is_plain_in_home and dotfiles and dotfiles.is_released and dotfiles.commit:
            now = self._with_notice(now, dotfiles.repo, "read", "dotfiles")
        return now

    def _continued(self, known: Checkout, now: Checkout) -> Checkout:
        """It is the project that was known, perhaps under a new name."""
        now = now._replace(earlier=known.earlier, is_released=known.is_released)
        if known.name == now.name:
            return now._replace(repo=known.repo)
        if known.by_path:  # No other project can have had that name.
            return now.with_earlier(known.repo, "move")
        # A new remote is a rename, or else a fork or a copy. Only the user knows, so nothing moves.
        if known.chosen or self._is_in_use_elsewhere(known.repo):
            return self._with_notice(now, known.repo, "leave")
        memberships = Memberships(self.database)
        for team, folders in memberships.joined().items():
            if known.repo in folders and now.repo not in folders:
                memberships.attach(team, now.repo, folders[known.repo])
        return self._with_notice(now, known.repo, "read")

    def _with_notice(self, now: Checkout, old: str, fate: Fate, notice: str = "") -> Checkout:
        if old != now.repo and any(self.personal.scan(old)):
            text = _NOTICES[notice or fate].format(old=old, new=now.repo)
            Notices(self.database).add(NOTICE_TOPIC.format(old=old, new=now.repo), text, now.repo)
        return now.with_earlier(old, fate)

    def _is_in_use_elsewhere(self, repo: str) -> bool:
        env = {"HOME": str(self.project.user_home)}
        return any(
            known.repo == repo and place != str(self.folder) and known.name.startswith(locate(Path(place), env).name)
            for place, known in Checkouts(self.database).all().items()
        )
