"""The team memories that the user's agents are not to be told."""

from typing import NamedTuple

from gitmem.state.table import Records


class Mute(NamedTuple):
    id: str


class TeamMutes(Records[Mute]):
    """By id, so that a mute outlasts edits and changes of type. `store` is the team store's identity."""

    name, row = "team_mutes", Mute

    def holds(self, folder: str, id: str) -> bool:
        return self.get(f"{folder}/{id}") is not None

    def set(self, folder: str, id: str, muted: bool) -> None:
        if muted:
            self.put(f"{folder}/{id}", Mute(id))
        else:
            self.delete(f"{folder}/{id}")
