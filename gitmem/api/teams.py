"""Team stores: joining, sharing, and reading what teammates change."""

from collections.abc import Sequence

from gitmem.api.verbs import Verbs
from gitmem.errors import NotFound
from gitmem.memory.model import Card, Memory
from gitmem.store import lookup
from gitmem.sync import elsewhere, sharing, teams, trust
from gitmem.sync.elsewhere import Missing
from gitmem.sync.sharing import Shared
from gitmem.sync.teams import Team
from gitmem.sync.trust import Change

__all__ = ["Change", "Missing", "Shared", "Team", "Teams"]


class Teams(Verbs):
    def joined(self) -> list[Team]:
        """Every team on this machine."""
        self._memories.require_user("list teams")
        return teams.teams(self._memories)

    def of_repo(self, repo: str = "") -> list[str]:
        """The names of this project's teams, or of another's."""
        return [name for name, repos in self._memories.teams().items() if (repo or self._memories.repo) in repos]

    def missing(self, *, everywhere: bool = False) -> list[Missing]:
        """The teams that the user's other machines have and this one lacks."""
        return elsewhere.missing(self._memories, everywhere=everywhere and not self._memories.caller.agent)

    def join(self, url: str, *, name: str = "", folder: str = "", interactive: bool = False) -> Team:
        return teams.join(self._memories, url, name=name, folder=folder, interactive=interactive)

    def leave(self, name: str = "", *, force: bool = False) -> Team | Missing:
        return teams.leave(self._memories, name, force=force)

    def share(self, refs: Sequence[str], team: str = "", *, keep: bool = False) -> Shared:
        """Move memories to the team, as one step that one `undo` reverses. They go out with the next sync."""
        return sharing.share(self._memories, [refs] if isinstance(refs, str) else refs, team, keep=keep)

    def changes(self, *, everywhere: bool = False) -> list[Change]:
        """What others added, changed or removed since the user last accepted it, newest first."""
        self._memories.require_user("review a team's changes")
        return trust.changes(self._memories, everywhere=everywhere)

    def changes_to(self, refs: Sequence[str]) -> list[Change]:
        """Those of the named memories, removed ones included."""
        memories, chosen = self._memories, []
        waiting = [(memories.store_dir(change.team), change.memory.key, change) for change in self.changes()]
        for ref in refs:
            if not (found := lookup.pick(memories, ref, waiting, True) or lookup.pick(memories, ref, waiting, False)):
                raise NotFound(f"No change to {ref[:200]!r} waits for you; see `gitmem team changes`.")
            chosen += found
        return chosen

    def notices(self) -> list[str]:
        """Sentences about changes that wait in this project, and about teams that it lacks here."""
        return trust.notices(self._memories)

    def accept(self, changes: Sequence[Change]) -> None:
        trust.accept(self._memories, changes)

    def keep(self, removal: Change) -> Memory:
        """Make a memory that the team removed the user's own."""
        return sharing.keep(self._memories, removal)

    def mute(self, memory: str | Card | Memory, muted: bool = True) -> Card | Memory:
        found = trust.team_copy(self._memories, memory) if isinstance(memory, str) else memory
        trust.mute(self._memories, found, muted)
        return found

    def is_accepted(self, memory: Card | Memory) -> bool:
        return trust.accepted(self._memories, memory)

    def is_muted(self, memory: Card | Memory) -> bool:
        return trust.muted(self._memories, memory)

    def author(self, memory: Card | Memory) -> str:
        """Who committed a team memory's present text."""
        return trust.author(self._memories, memory)
