"""Which repo a project's memories are in, and which others it reads. Nothing here moves a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gitmem.memory.model import GLOBAL
from gitmem.memory.names import is_safe
from gitmem.project import Project, exclusion, locate
from gitmem.project.remotes import real_host
from gitmem.settings import Settings
from gitmem.state.database import Database
from gitmem.state.projects import Checkouts, NameOwner, NameOwners
from gitmem.store.checkouts import Examination, is_current
from gitmem.store.store_dir import StoreDir

MOVED = "memories/{}/.moved"  # names the repo that `gitmem project move` took this one to
_ORIGIN = "memories/{}/.origin"  # names the git host that this repo's name belongs to
_MAX_MOVES = 8  # followed from one name to the next


@dataclass
class Identity:
    database: Database
    personal: StoreDir
    project: Project
    settings: Settings
    env: Mapping[str, str]

    def repo(self) -> str:
        """Notes what it finds, so that a later change of folder or remote can be told."""
        if not (folder := self.project.main_folder):
            return self.project.name
        name, checkouts = self._name_for_host(), Checkouts(self.database)
        checkout = known = checkouts.get(str(folder))
        if not checkout or not is_current(checkout, self.project, folder, name):
            checkout = Examination(self.database, self.personal, self.project, folder).checkout(name)
            for spelling in self._other_spellings() - {checkout.repo}:
                checkout = checkout.with_earlier(spelling, "move")
        if (repo := self._moved_to(checkout.repo)) != checkout.repo:
            # The user has moved it elsewhere. What only this machine holds of it goes along.
            checkout = checkout.with_earlier(checkout.repo, "move")._replace(repo=repo)
        if (checkout := checkout.without_earlier(repo)) != known:
            checkouts.put(str(folder), checkout)
        return repo

    def related(self, own: str, *, with_earlier_names: bool) -> list[str]:
        """The other repos that a caller reads: those in a group with its own, and its own under an earlier name."""
        repos = self._grouped_with(own)
        if with_earlier_names and (checkout := Checkouts(self.database).get(str(self.project.main_folder))):
            repos.update(checkout.earlier_names("move", "read"))
        if not repos or self._is_excluded(own):
            return []
        return sorted(repo for repo in repos - {own, GLOBAL} if is_safe(repo) and not self._is_excluded(repo))

    def readers(self, repo: str) -> set[str]:
        """The repos whose sessions on this machine may have been told the memories of `repo`."""
        known = Checkouts(self.database).all().values()
        renamed = {checkout.repo for checkout in known if repo in checkout.earlier_names("move", "read")}
        return {repo} | self._grouped_with(repo) | renamed

    def origin_note(self, repo: str) -> dict[str, bytes]:
        """The file that tells other machines which git host a name belongs to, unless it does so already."""
        key, host = _ORIGIN.format(repo), self.project.host
        if repo != self.project.name or not host or "/" in host or host in (noted := self._words(key)):
            return {}
        return {key: "".join(f"{each}\n" for each in [*noted, host]).encode()}

    def owners(self, name: str) -> list[str]:
        """The first git host to use a name keeps it. There are several if it has aliases."""
        return self._words(_ORIGIN.format(name)) or (NameOwners(self.database).get(name) or NameOwner([])).hosts

    def _name_for_host(self) -> str:
        project = self.project
        if not project.spellings:
            return project.name
        if not (hosts := self.owners(project.name)):
            NameOwners(self.database).put(project.name, NameOwner([project.host]))
            return project.name
        if any(remote.host in hosts for remote in project.spellings):
            return project.name
        is_alias = project.host in (real_host(host, project.user_home) for host in hosts)
        return project.name if is_alias else project.spellings[0].name_on_second_host

    def _other_spellings(self) -> set[str]:
        """Repos that this very remote was given while an alias for its host was not understood."""
        names = {remote.name_on_second_host for remote in self.project.spellings}
        names.update(remote.name for remote in self.project.spellings if remote.host in self.owners(remote.name))
        return {name for name in names if any(self.personal.scan(name))}

    def _grouped_with(self, own: str) -> set[str]:
        groups = [set(map(self._moved_to, repos)) for _, repos in self.settings.groups]
        return {repo for group in groups if own in group for repo in group}

    def _is_excluded(self, repo: str) -> bool:
        """By its name, or by any folder that is known to belong to it."""
        if not (patterns := self.settings.excluded_projects):
            return False
        if any(f"--{repo}".endswith(f"--{exclusion.as_name(pattern)}") for pattern in patterns):
            return True
        if any(locate(path, self.env).name == repo for path in exclusion.paths_among(patterns, self.env)):
            return True
        folders = [folder for folder, checkout in Checkouts(self.database).all().items() if checkout.repo == repo]
        return any(exclusion.is_excluded(Path(folder), patterns, self.env) for folder in folders)

    def _moved_to(self, repo: str) -> str:
        for _ in range(_MAX_MOVES):
            noted = self._words(MOVED.format(repo))
            if not noted or not is_safe(noted[0]) or noted[0] == GLOBAL:
                break
            repo = noted[0]
        return repo

    def _words(self, key: str) -> list[str]:
        return (self.personal.read(key) or b"").decode("utf-8-sig", "replace").split()
