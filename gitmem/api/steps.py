"""All that one action of the user's changed, so that a front can offer to take exactly that back."""

from typing import NamedTuple

from gitmem.api.verbs import Verbs
from gitmem.git import log
from gitmem.history import undo
from gitmem.history.undo import Left
from gitmem.state import decisions
from gitmem.store import writing


class Moment(NamedTuple):
    heads: dict[str, str]  # by store
    decided: decisions.Rows


class Step(NamedTuple):
    commits: list[str]  # newest first
    added: decisions.Rows  # such as a mute, which no commit holds
    removed: decisions.Rows


class Steps(Verbs):
    def now(self) -> Moment:
        store_dirs = self._memories.versioned_dirs()
        for store_dir in store_dirs:  # Or a write that was waiting would count as part of the next step.
            writing.commit(self._memories, store_dir, patience=0)
        return Moment({each.name: each.git.head() for each in store_dirs}, decisions.read(self._memories.database))

    def since(self, moment: Moment) -> Step | None:
        """What this caller has changed, if anything. Agents and the worker may have committed meanwhile."""
        memories = self._memories
        commits = [
            change.commit
            for store, head in moment.heads.items()
            if (git := memories.store_dir(store).git).head() != head
            for change in log.changes(git, machine=memories.machine, revisions=[f"{head}..HEAD"])
            if change.message.source == memories.caller.source
        ]
        decided = decisions.read(memories.database)
        step = Step(commits, decided - moment.decided, moment.decided - decided)
        return step if any(step) else None

    def take_back(self, step: Step) -> list[Left]:
        """Returns the memories that stay as they are, having changed since."""
        self._memories.require_user("undo changes")
        decisions.take_back(self._memories.database, step.added, step.removed)
        left = [each for commit in step.commits for each in undo.commit(self._memories, commit).skipped]
        return list(dict.fromkeys(left))
