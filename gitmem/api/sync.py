"""Remotes: setting one, syncing, and what is yet to be sent."""

from pathlib import Path

from gitmem.api.verbs import Verbs, verb
from gitmem.capture import replay
from gitmem.git.log import File, by_origin
from gitmem.memory.model import PERSONAL
from gitmem.sync import remote, status
from gitmem.sync.driver import merge_memory
from gitmem.sync.guard import check_push
from gitmem.sync.origin import Origin
from gitmem.sync.remote import Report
from gitmem.sync.status import Status

__all__ = ["File", "Report", "Sync", "by_origin", "check_push", "merge_memory"]


class Sync(Verbs):
    contents = verb(status.contents)
    set_remote = verb(remote.adopt)
    rewrite_remote = verb(remote.rewrite)

    def open(self) -> Path:
        """Create the personal store, or adopt the one that is there. Returns its folder."""
        return self._memories.personal.git.root

    def remotes(self) -> dict[str, str]:
        """By store, for those that have one."""
        found = {store_dir.name: Origin(store_dir).name for store_dir in self._memories.versioned_dirs()}
        return {name: url for name, url in found.items() if url}

    def run(self, store: str = PERSONAL, *, interactive: bool = False) -> Report:
        """Commit, fetch, merge and push one store."""
        if store == PERSONAL:  # The last turn of a session that was killed should reach the other machines too.
            replay.write_open_turns(self._memories.runtime, self._memories.caller.env)
        return remote.sync(self._memories, self._memories.store_dir(store), interactive=interactive)

    def status(self) -> list[Status]:
        """For the personal store and each team's. Contacts no remote."""
        return [status.of(self._memories, store_dir) for store_dir in self._memories.versioned_dirs()]
