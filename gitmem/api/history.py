"""Log, diff, undo and purge."""

from gitmem.api.verbs import Verbs, verb
from gitmem.git.program import commit_named
from gitmem.history import diffs, purge, purge_plan, revisions, undo
from gitmem.history.purge_plan import Plan
from gitmem.history.revisions import Revision
from gitmem.history.undo import Undone
from gitmem.memory.model import SECRET, Memory
from gitmem.store import hand_edits
from gitmem.sync import remote
from gitmem.sync.origin import Origin

__all__ = ["History", "Plan", "Revision", "Undone"]


class History(Verbs):
    log = verb(revisions.entries)
    patch = verb(diffs.patch)
    diff = verb(diffs.diff)
    restore_version = verb(revisions.restore_to)
    undo_session = verb(undo.session)
    purge = verb(purge.purge)
    purged_stores = verb(purge_plan.purged_stores)

    def is_revision(self, name: str) -> bool:
        return any(commit_named(store_dir.root, name) for store_dir in self._memories.versioned_dirs())

    def is_kept(self, memory: Memory) -> bool:
        """Whether these very bytes are in history. An edit that a gate holds back is not."""
        store_dir = self._memories.store_dir(memory.store)
        return memory.store != SECRET and hand_edits.adopt(self._memories, store_dir, memory.key)

    def undo(self, commit: str = "") -> Undone:
        """This machine's last change, or the named commit."""
        return undo.commit(self._memories, commit) if commit else undo.last_change(self._memories)

    def plan_purge(self, ref: str, *, fetch: bool = False, interactive: bool = False) -> list[Plan]:
        """All that a purge would erase, for each store that holds the memory. `fetch` first takes in the remotes."""
        memories = self._memories
        if fetch:
            for holder, _ in purge_plan.find(memories, ref):
                store_dir = memories.personal if holder.name == SECRET else holder
                if Origin(store_dir).url:
                    remote.pull(memories, store_dir, interactive=interactive)
        return [purge_plan.make(memories, holder, key) for holder, key in purge_plan.find(memories, ref)]
