"""What `status` and `doctor` look at and no other group tells."""

import re
from pathlib import Path

from gitmem import hosts
from gitmem.api.verbs import Verbs
from gitmem.events import Kind
from gitmem.git import program
from gitmem.memory.model import PERSONAL
from gitmem.settings import store_folder
from gitmem.state import recovery
from gitmem.state.heads import Heads


class Health(Verbs):
    def verify_database(self) -> None:
        """Read all of `state.db`, and rebuild it if it is damaged."""
        self._memories.database.verify()

    def damaged_databases(self) -> list[Path]:
        """The files that were set aside when `state.db` was rebuilt."""
        kept = recovery.kept_files(self._memories.database.path)
        return [path for path in kept if not path.name.endswith(("-wal", "-shm"))]

    def lost_store(self) -> Path | None:
        """Where the personal store was, if it is gone. Ask first: other verbs make an empty one in its place."""
        memories = self._memories
        root = store_folder(memories.home, memories.settings, memories.caller.env)
        return root if Heads(memories.database).knows_any(PERSONAL) and not (root / ".git").exists() else None

    def stores(self) -> dict[str, Path]:
        """The personal one, and each joined team's that is there."""
        return {store_dir.name: store_dir.git.root for store_dir in self._memories.versioned_dirs()}

    def total(self) -> int:
        """How many memories all projects have. An agent may know the number."""
        folders = self._memories.acting(agent=False, agent_marker="").folders(everywhere=True)
        return sum(len(folder.index.cards) for folder in folders)

    def half_joined_teams(self) -> list[str]:
        """Those that are joined but have no clone, or have a clone that no project uses."""
        clones = {git_dir.parent.name for git_dir in self._memories.home.teams.glob("[!.]*/.git")}
        return sorted(clones.symmetric_difference(self._memories.teams()))

    def git_version(self) -> tuple[int, ...]:
        return tuple(map(int, re.findall(rb"\d+", program.git(self._memories.personal.root, "version"))[:2]))

    def damage(self, store: str) -> str:
        """What `git fsck` says, if it fails."""
        checked = program.run(self._memories.store_dir(store).root, "fsck", "--no-dangling")
        return (checked.stderr + checked.stdout).decode(errors="replace") if checked.returncode else ""

    def git_busy(self, store: str = PERSONAL) -> str | None:
        """Why nothing can be committed just now."""
        return self._memories.store_dir(store).git.busy()

    def failure(self) -> str:
        """Why background work last failed, until everything that waited has been stored."""
        return failure.cause if (failure := self._memories.runtime.failure()) else ""

    def events_of(self, host: str) -> dict[Kind, str]:
        """The host's first name for each kind of event that it reports."""
        names: dict[Kind, str] = {}
        for name, hook in hosts.get(host).hooks.items():
            names.setdefault(hook.kind, name)
        return names
