"""Remotes: setting one, syncing, and what is yet to be sent."""

from pathlib import Path

from gitmem.api.verbs import Verbs
from gitmem.capture import replay
from gitmem.git.log import File, by_origin
from gitmem.memory.model import PERSONAL
from gitmem.sync import merges, origin, remote, status
from gitmem.sync.driver import merge_memory
from gitmem.sync.guard import check_push
from gitmem.sync.remote import Report
from gitmem.sync.status import Contents, Status

__all__ = ["Contents", "File", "Report", "Status", "Sync", "by_origin", "check_push", "merge_memory"]


class Sync(Verbs):
    def open(self) -> Path:
        """Create the personal store, or adopt the one that is there. Returns its folder."""
        return self._memories.personal.git.root

    def contents(self) -> dict[str, Contents]:
        """What a remote of the personal store gets, by repo."""
        self._memories.require_user("list other projects")
        return status.contents(self._memories.personal)

    def set_remote(self, url: str, *, interactive: bool = False) -> Report:
        """Sync the personal store with `url`, now and in the background. `interactive` may ask for a password."""
        return remote.adopt(self._memories, url, interactive=interactive)

    def remotes(self) -> dict[str, str]:
        """By store, for those that have one."""
        found = {store_dir.name: origin.of(store_dir).name for store_dir in self._memories.versioned_dirs()}
        return {name: url for name, url in found.items() if url}

    def run(self, store: str = PERSONAL, *, interactive: bool = False) -> Report:
        """Commit, fetch, merge and push one store."""
        if store == PERSONAL:  # The last turn of a session that was killed should reach the other machines too.
            replay.write_open_turns(self._memories.runtime, self._memories.caller.env)
        return remote.sync(self._memories, self._memories.store_dir(store), interactive=interactive)

    def rewrite_remote(self, store: str = PERSONAL, *, interactive: bool = False) -> Report:
        """Sync, with leave to replace the remote's history where it holds what was purged here."""
        return remote.rewrite(self._memories, self._memories.store_dir(store), interactive=interactive)

    def status(self) -> list[Status]:
        """For the personal store and each team's. Contacts no remote."""
        return [status.of(self._memories, store_dir) for store_dir in self._memories.versioned_dirs()]

    def trouble(self) -> list[str]:
        """A sentence for each store whose sync keeps failing."""
        return status.trouble(self._memories)

    def finish_merges(self) -> None:
        """Those at which a plain `git pull` stopped."""
        merges.finish(self._memories.acting(agent=False))
