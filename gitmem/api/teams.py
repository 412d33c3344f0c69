"""Team stores: joining, sharing, and reading what teammates change."""

from collections.abc import Sequence

from gitmem.api.verbs import Verbs, verb
from gitmem.errors import NotFound
from gitmem.store import lookup
from gitmem.sync import elsewhere, sharing, teams, trust
from gitmem.sync.trust import Change

__all__ = ["Change", "Teams"]


class Teams(Verbs):
    joined = verb(teams.teams)
    join = verb(teams.join)
    leave = verb(teams.leave)
    missing = verb(elsewhere.missing)
    share = verb(sharing.share)
    keep = verb(sharing.keep)
    notices = verb(trust.notices)
    accept = verb(trust.accept)
    mute = verb(trust.mute)
    is_accepted = verb(trust.accepted)
    is_muted = verb(trust.muted)
    author = verb(trust.author)

    def of_repo(self, repo: str = "") -> list[str]:
        """The names of this project's teams, or of another's."""
        return [name for name, repos in self._memories.teams().items() if (repo or self._memories.repo) in repos]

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
