"""What waits for a person."""

from collections.abc import Sequence

from gitmem.api.recall import Recall
from gitmem.api.verbs import Verbs
from gitmem.errors import Conflict, GitmemError
from gitmem.memory.model import GLOBAL, Memory
from gitmem.review import actions, choices, consolidate, queue
from gitmem.review.choices import Choice
from gitmem.review.consolidate import Proposal
from gitmem.review.items import KINDS, Item
from gitmem.store.memories import Memories
from gitmem.sync import sharing, trust
from gitmem.text import one_line

__all__ = ["Choice", "Item", "Proposal", "Review"]


class Review(Verbs):
    def items(self, *, everywhere: bool = False) -> list[Item]:
        """The most pressing first. Outside a project, those of every repo."""
        memories = self._memories
        memories.require_user("review memories")
        repos = [*memories.personal.repos(), *(repo for repos in memories.teams().values() for repo in repos)]
        is_outside = not (memories.project.git_dir or memories.caller.repo or memories.repo in repos)
        wanted = dict.fromkeys([memories.repo, *(repos if everywhere or is_outside else ())])
        found: dict[str, Item] = {}
        for project in (self._in(repo) for repo in wanted if repo != GLOBAL or repo == memories.repo):
            for item in queue.items(project, Recall(project).rules_left_out()):
                found.setdefault(item.key, item)
        return sorted(found.values(), key=lambda item: KINDS.index(item.kind))

    def find(self, key: str, *, everywhere: bool = False) -> Item:
        """The item with this `key`, unless it has been settled or changed since it was shown."""
        for item in self.items(everywhere=everywhere):
            if item.key == key:
                return item
        raise Conflict("That was settled or changed in the meantime, so nothing was done; look at the queue again.")

    def current(self, item: Item) -> Item | None:
        """As it stands after other choices, which may have changed or removed its memories."""
        if item.kind in ("team", "habit"):
            return item
        memory, other = self._memories.load(item.memory.card()), item.other and self._memories.load(item.other.card())
        if not memory or (item.other and not other and item.kind != "crowded"):
            return None
        return item._replace(memory=memory, other=other)

    def choices(self, item: Item) -> list[Choice]:
        return choices.choices(self._in(item.repo), item)

    def marks(self, memory: Memory) -> list[str]:
        """Such as "pinned" or "enforced": what to show beside a memory that a choice may remove."""
        return choices.marks(memory)

    def team_names(self, item: Item) -> list[str]:
        """Those that it could be shared with."""
        return [store_dir.name for store_dir, _ in self._in(item.repo).team_places()]

    def decide(self, item: Item, action: str, text: str = "", *, team: str = "") -> str:
        """Carry out one of the item's choices, and say what was done. `text` is its edited draft, or its answer."""
        memories = self._in(item.repo)
        memories.require_user("review memories")
        offered: dict[str, Choice] = {choice.action: choice for choice in self.choices(item)}
        if action not in offered:
            raise GitmemError(f"That is no choice for this item; take one of {', '.join(offered)}.")
        if (offered[action].draft or offered[action].question) and not text.strip():
            raise GitmemError(f"Nothing was done; give some text to {offered[action].label}.")
        done, memory = _carry_out(memories, item, action, text, team)
        return f"{done}: {one_line(memory.title, 80)}"

    def accept_all(self, items: Sequence[Item]) -> int:
        """Accept the team changes among these, and return how many they were."""
        changes = [item.change for item in items if item.change]
        trust.accept(self._memories, changes)
        return len(changes)

    def proposals(self) -> list[Proposal]:
        """What `consolidate` would do, and what it can only suggest."""
        self._memories.require_user("consolidate memories")
        return consolidate.propose(self._memories)

    def consolidate(self, proposals: Sequence[Proposal]) -> None:
        """Carry out the certain ones, as one commit."""
        consolidate.apply(self._memories, proposals)

    def report(self, proposals: Sequence[Proposal], *, applied: bool = False) -> str:
        return consolidate.report(proposals, self._memories.repo, applied=applied)

    def _in(self, repo: str) -> Memories:
        return self._memories if repo == self._memories.repo else self._memories.acting(repo=repo)


def _carry_out(memories: Memories, item: Item, action: str, text: str, team: str) -> tuple[str, Memory]:
    match action:
        case "keep":
            return "Kept", actions.keep(memories, item)
        case "edit":
            return "Edited", actions.keep(memories, item, text)
        case "forget":
            return "Dismissed" if item.kind == "habit" else "Forgot", actions.forget(memories, item)
        case "replace":
            return "Kept in place of the other", actions.replace(memories, item)
        case "merge":
            return "Merged", actions.replace(memories, item, text)
        case "share":
            return "Shared", actions.share(memories, item, team)
        case "enforce":
            return "Enforced", actions.enforce(memories, item, text)
        case "scope":
            return "Scoped", actions.scope(memories, item, text)
        case "mute":
            trust.mute(memories, item.memory)
            return "Muted", item.memory
        case "adopt" if item.change:
            return "Kept as your own", sharing.keep(memories, item.change)
        case _:
            trust.accept(memories, [item.change] if item.change else [])
            return "Accepted", item.memory
