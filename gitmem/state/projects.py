"""Which repo each folder on this machine was found to belong to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gitmem.project.folders import local_name
from gitmem.state.table import Purged, Records

# What becomes of the memories under a name that a project had: to be moved, read where they are, or left alone.
Fate = Literal["move", "read", "leave"]


class Checkout(NamedTuple):
    name: str  # from its remote, its path or `git config gitmem.repo`
    repo: str  # where its memories are, which is nearly always the same
    by_path: bool
    chosen: bool
    commit: str  # one of its history
    fingerprints: dict[str, str]  # of files in it; they survive a rename of the folder, and no copy has them
    earlier: dict[str, Fate]
    is_released: bool = False  # first seen by version 1

    def earlier_names(self, *fates: Fate) -> list[str]:
        return [old for old, fate in self.earlier.items() if fate in fates]

    def with_earlier(self, old: str, fate: Fate) -> "Checkout":
        return self._replace(earlier=self.earlier | {old: fate})

    def without_earlier(self, *names: str) -> "Checkout":
        return self._replace(earlier={old: fate for old, fate in self.earlier.items() if old not in names})


class Checkouts(Records[Checkout]):
    """By the path of the main working tree."""

    name, row = "checkouts", Checkout

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, old in released.items():
            if key.startswith("project:"):
                folder = key.removeprefix("project:")
                by_path = old["name"] == local_name(Path(folder))
                self.put(
                    folder, Checkout(old["name"], old["repo"], by_path, old["chosen"], old["commit"], {}, {}, True)
                )

    def erase(self, purged: Purged) -> None:
        """Nothing: a short memory may be no more than the name of a project."""


class NameOwner(NamedTuple):
    hosts: list[str]


class NameOwners(Records[NameOwner]):
    """The git host that first used each `owner--name`, until the store itself says so."""

    name, row = "name_owners", NameOwner

    def carry_over(self, released: Mapping[str, Any]) -> None:
        for key, hosts in released.items():
            if key.startswith("host:"):
                self.put(key.removeprefix("host:"), NameOwner(hosts))

    def erase(self, purged: Purged) -> None:
        """Nothing: it holds only names of projects and hosts."""
