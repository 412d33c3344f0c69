"""Which repo a folder belongs to, and which repos share memories."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem import settings
from gitmem.api.verbs import Verbs, verb
from gitmem.errors import GitmemError, NotFound
from gitmem.memory.model import GLOBAL, SECRET
from gitmem.memory.names import folder_name
from gitmem.state.projects import Checkouts
from gitmem.store import moving


class ProjectFacts(NamedTuple):
    repo: str
    folder: Path | None
    named_after: str
    excluded: bool
    reads: list[str]  # other repos
    earlier: list[str]  # names that it had, which still hold memories
    groups: dict[str, list[str]]


class Projects(Verbs):
    def current(self) -> ProjectFacts:
        memories = self._memories
        repo, project = memories.repo, memories.project
        table = Checkouts(memories.database)
        checkout, dotfiles = table.get(str(project.main_folder)), table.get(str(project.user_home))
        undecided = checkout.earlier_names("read", "leave") if checkout else []
        # What plain folders once shared with a dotfiles repository is not all this one's to take.
        earlier = [old for old in undecided if self.count(old) and not (dotfiles and old == dotfiles.repo)]
        named_after = f"its remote on {project.host}" if project.host else "its folder"
        if project.chosen:
            named_after = "`git config gitmem.repo`"
        related = memories.identity.related(repo, with_earlier_names=not memories.caller.repo)
        reads = list(filter(self.count, related))
        return ProjectFacts(repo, project.root, named_after, memories.excluded, reads, earlier, self.groups())

    def count(self, repo: str) -> int:
        """How many memory files a repo holds, secret ones included."""
        places = (self._memories.personal, self._memories.store_dir(SECRET))
        return sum(1 for place in places for _ in place.scan(self._named(repo)))

    def move(self, old: str) -> int:
        """Bring the memories of repo `old` into this project, on every machine. Returns how many moved."""
        memories, old = self._memories, self._named(old)
        memories.require_user("move a project's memories")
        if old in (memories.repo, GLOBAL):
            raise GitmemError(f"This project already gets the memories of {old}; name the repo that it used to be.")
        if memories.excluded:
            raise GitmemError("This project is excluded; take it out of the `excludedProjects` setting first.")
        if not self.count(old):
            raise NotFound(f"There are no memories under {old}; `gitmem list --all` shows the repos.")
        return moving.move(memories, old)

    follow = verb(moving.follow)
    separate = verb(moving.separate)

    def groups(self) -> dict[str, list[str]]:
        """An agent learns only of those that its project is in."""
        memories = self._memories
        groups = memories.settings.groups
        return {name: list(repos) for name, repos in groups if not memories.caller.agent or memories.repo in repos}

    def group(self, name: str, repos: Sequence[str] = ()) -> list[str]:
        """Add repos to a group, or this project if none is given. Returns the group's repos."""
        memories = self._memories
        memories.require_user("change which projects share memories")
        name, groups = folder_name(name, "group"), self.groups()
        added = set(map(self._named, repos)) or {memories.repo}
        if GLOBAL in added:
            raise GitmemError(f"Every project reads {GLOBAL} already; leave it out.")
        seen_here = {checkout.repo for checkout in Checkouts(memories.database).all().values()}
        if unknown := added - {memories.repo, *memories.personal.repos(), *seen_here}:
            raise NotFound(f"The project {min(unknown)} is unknown or excluded; check the name, or give its folder.")
        groups[name] = sorted(added.union(groups.get(name, ())))
        self._save(groups)
        return groups[name]

    def ungroup(self, name: str, repos: Sequence[str] = ()) -> list[str]:
        """Take repos out of a group, or end it if none is given. Returns the repos that are left."""
        self._memories.require_user("change which projects share memories")
        groups = self.groups()
        name = name if name in groups else folder_name(name, "group")
        if name not in groups:
            raise NotFound(f"There is no group {name}; `gitmem project` lists them.")
        removed = {self._named(repo) for repo in repos} or set(groups[name])
        if strangers := sorted(removed.difference(groups[name])):
            raise NotFound(f"{strangers[0]} is not in the group {name}; `gitmem project` lists its repos.")
        groups[name] = [repo for repo in groups[name] if repo not in removed]
        self._save(groups)
        return groups[name]

    def _named(self, repo: str) -> str:
        name = folder_name(repo, "repo")
        return next((known for known in self._memories.personal.repos() if known.lower() == name), name)

    def _save(self, groups: dict[str, list[str]]) -> None:
        kept = {name: repos for name, repos in groups.items() if repos}
        settings.store_value(self._memories.home, "groups", kept or None)
