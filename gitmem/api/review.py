"""What waits for a person."""

from collections.abc import Sequence

from gitmem.api.recall import Recall
from gitmem.api.verbs import Verbs, verb
from gitmem.errors import Conflict
from gitmem.memory.model import GLOBAL
from gitmem.review import actions, consolidate, queue
from gitmem.review.choices import Choice, choices, marks
from gitmem.review.consolidate import Proposal
from gitmem.review.items import KINDS, Item
from gitmem.sync import trust

__all__ = ["Choice", "Item", "Proposal", "Review"]


class Review(Verbs):
    current = verb(queue.current)
    choices = staticmethod(choices)
    marks = staticmethod(marks)
    decide = verb(actions.decide)
    report = verb(consolidate.report)

    def items(self, *, everywhere: bool = False) -> list[Item]:
        """The most pressing first. Outside a project, those of every repo."""
        memories = self._memories
        memories.require_user("review memories")
        repos = [*memories.personal.repos(), *(repo for repos in memories.teams().values() for repo in repos)]
        is_outside = not (memories.project.git_dir or memories.caller.repo or memories.repo in repos)
        others = sorted(set(repos) - {memories.repo, GLOBAL}) if everywhere or is_outside else []
        found: dict[str, Item] = {}
        for project in [memories, *(memories.acting(repo=repo) for repo in others)]:
            for item in queue.items(project, Recall(project).rules_left_out()):
                found.setdefault(item.key, item)
        return sorted(found.values(), key=lambda item: KINDS.index(item.kind))

    def find(self, key: str, *, everywhere: bool = False) -> Item:
        """The item with this `key`, unless it has been settled or changed since it was shown."""
        for item in self.items(everywhere=everywhere):
            if item.key == key:
                return item
        raise Conflict("That was settled or changed in the meantime, so nothing was done; look at the queue again.")

    def accept_all(self, items: Sequence[Item]) -> int:
        """Accept the team changes among these, and return how many they were."""
        changes = [item.change for item in items if item.change]
        trust.accept(self._memories, changes)
        return len(changes)

    def proposals(self) -> list[Proposal]:
        """What `consolidate` would do, and what it can only suggest."""
        self._memories.require_user("consolidate memories")
        return consolidate.propose(self._memories)

    consolidate = verb(consolidate.apply)
