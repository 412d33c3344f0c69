"""For each file of a team store, the version that the user accepted and the last one that arrived."""

from typing import NamedTuple

from gitmem.memory.key import Key
from gitmem.state.table import Records


class TeamText(NamedTuple):
    id: str
    accepted: str = ""  # git's ids for the file's bytes
    latest: str = ""
    removed: bool = False
    author: str = ""  # of the commit that brought the latest version, or removed it
    changed: float = 0


class TeamTexts(Records[TeamText]):
    """By the file's path. `store` is the team store's identity."""

    name, row = "team_texts", TeamText

    def under(self, folder: str) -> dict[str, TeamText]:
        return self.where("instr(key, ?) = 1", f"memories/{folder}/")

    def written(self, path: str, base: str | None, revision: str | None) -> None:
        """The user's own write needs no accepting, unless it builds on a text that they have not accepted."""
        known = self.get(path)
        if revision is None:
            self.delete(path)
        elif base is None or (known and known.accepted == base):
            self.put(path, TeamText(Key.of(path).id, accepted=revision))
