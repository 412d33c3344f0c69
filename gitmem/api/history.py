"""Log, diff, undo and purge."""

from collections.abc import Sequence

from gitmem.api.verbs import Verbs
from gitmem.history import diffs, purge, purge_plan, revisions, undo
from gitmem.history.diffs import Difference
from gitmem.history.purge import Outcome
from gitmem.history.purge_plan import Plan
from gitmem.history.revisions import Revision
from gitmem.history.undo import Undone
from gitmem.memory.model import SECRET, Memory
from gitmem.store import hand_edits
from gitmem.sync import origin, remote

__all__ = ["Difference", "History", "Outcome", "Plan", "Revision", "Undone"]


class History(Verbs):
    def log(
        self,
        ref: str = "",
        *,
        session: str = "",
        sessions: bool = False,
        everywhere: bool = False,
        limit: int | None = None,
    ) -> list[Revision]:
        """Changes to one memory, present or forgotten, or to this project's knowledge, newest first."""
        return revisions.entries(
            self._memories, ref, session=session, sessions=sessions, everywhere=everywhere, limit=limit
        )

    def patch(self, revision: Revision) -> list[Difference]:
        return list(diffs.of_files(self._memories.store_dir(revision.store), revision.change.files))

    def diff(
        self, ref: str = "", *, old: str = "", new: str = "", session: str = "", everywhere: bool = False
    ) -> list[Difference]:
        """The latest change, the net effect of a session, or what changed between two revisions."""
        if old or new:
            return list(diffs.between(self._memories, ref, old or f"{new}~1", new or "HEAD", everywhere=everywhere))
        return list(diffs.latest(self._memories, ref, session=session, everywhere=everywhere))

    def is_revision(self, name: str) -> bool:
        return any(revisions.commit_named(store_dir, name) for store_dir in self._memories.versioned_dirs())

    def is_kept(self, memory: Memory) -> bool:
        """Whether these very bytes are in history. An edit that a gate holds back is not."""
        store_dir = self._memories.store_dir(memory.store)
        return memory.store != SECRET and hand_edits.adopt(self._memories, store_dir, memory.key)

    def restore_version(self, ref: str, revision: str) -> Memory:
        """Give a memory the text and type that it had at a revision. A pin that it has now stays."""
        return revisions.restore_to(self._memories, ref, revision)

    def undo(self, commit: str = "") -> Undone:
        """This machine's last change, or the named commit."""
        return undo.commit(self._memories, commit) if commit else undo.last_change(self._memories)

    def undo_session(self, session: str) -> Undone:
        return undo.session(self._memories, session)

    def plan_purge(self, ref: str, *, fetch: bool = False, interactive: bool = False) -> list[Plan]:
        """All that a purge would erase, for each store that holds the memory. `fetch` first takes in the remotes."""
        memories = self._memories
        for holder, _ in purge_plan.find(memories, ref) if fetch else ():
            store_dir = memories.personal if holder.name == SECRET else holder
            if origin.of(store_dir).url:
                remote.pull(memories, store_dir, interactive=interactive)
        return [purge_plan.make(memories, holder, key) for holder, key in purge_plan.find(memories, ref)]

    def purge(self, plans: Sequence[Plan]) -> Outcome:
        return purge.purge(self._memories, plans)

    def purged_stores(self, ref: str = "") -> list[str]:
        """The stores from which this memory, or any, has been purged."""
        return purge_plan.purged_stores(self._memories, ref)
