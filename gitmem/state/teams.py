"""Which teams this machine has joined, and for which projects."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gitmem.state.table import Purged, Records


class Membership(NamedTuple):
    team: str
    repo: str
    folder: str  # the team's folder for that repo


class Memberships(Records[Membership]):
    name, row = "memberships", Membership

    def joined(self) -> dict[str, dict[str, str]]:
        """For each team, its folder for each of my repos that it is attached to."""
        teams: dict[str, dict[str, str]] = {}
        for team, repo, folder in self.all().values():
            teams.setdefault(team, {})[repo] = folder
        return teams

    def attach(self, team: str, repo: str, folder: str) -> None:
        self.put(f"{team}/{repo}", Membership(team, repo, folder))

    def detach(self, team: str, repo: str) -> None:
        self.delete(f"{team}/{repo}")

    def rename_repo(self, old: str, new: str) -> None:
        for team, _, folder in self.where("repo = ?", old).values():
            self.detach(team, old)
            self.attach(team, new, folder)

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for team, folders in released.get("teams", {}).items():
            for repo, folder in folders.items():
                self.attach(team, repo, folder)

    def erase(self, purged: Purged) -> None:
        """Nothing: a short memory may be no more than the name of a project or a team."""
