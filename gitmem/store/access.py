"""One caller's view of a home: who asks, from which project, and what that lets them see."""

import re
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gitmem import hosts, settings
from gitmem.errors import GitmemError, Refused
from gitmem.home import expand
from gitmem.index.model import Model, shared
from gitmem.memory.model import GLOBAL, PERSONAL, SECRET
from gitmem.memory.names import folded, folder_name
from gitmem.project import Project, is_excluded, locate
from gitmem.project.exclusion import as_name
from gitmem.state.heads import Heads
from gitmem.state.machine import Machine
from gitmem.state.teams import Memberships
from gitmem.store import identity
from gitmem.store.folder import Folder
from gitmem.store.runtime import Runtime
from gitmem.store.store_dir import StoreDir

# A hook stops waiting for the index or the model while it can still answer with what it has.
_TIME_TO_ANSWER = 0.2
INSIDE_HOOK = "GITMEM_LIFECYCLE_EVENT"
_INCLUDE = re.compile(r"(?<!\S)@([\w~./-]+\.md)\b")
_LINK = re.compile(r"(?:(?<!\S)@|\]\()([\w~./-]+\.md)\b")


class Caller(NamedTuple):
    env: Mapping[str, str]
    cwd: Path | None
    repo: str = ""  # instead of the project's own
    source: str = "library"
    session: str = ""
    agent: bool = False  # has an agent's lesser rights
    deadline: float = 0  # on the monotonic clock; a host is waiting
    request: str = ""  # the same when one command is run again after a crash, so that it saves under the same id
    agent_marker: str = ""  # the environment variable that made it an agent
    branch: str = ""  # of the project, if it is not the default one

    @property
    def is_hook(self) -> bool:
        """A host is waiting for the answer, and will hand it to its agent."""
        return self.deadline > 0


class Access:
    def __init__(self, runtime: Runtime, caller: Caller) -> None:
        if caller.env.get(INSIDE_HOOK) and caller.cwd == runtime.home.path.resolve():
            # Lifecycle hooks run in the home, but their own calls concern the project.
            caller = caller._replace(cwd=Path(folder) if (folder := caller.env.get("GITMEM_PROJECT_DIR")) else None)
        self.runtime = runtime
        self.caller = caller
        self.home = runtime.home
        self.database = runtime.database
        self.database.reopen_if_replaced()
        self.in_batch = False

    @property
    def settings(self) -> settings.Settings:
        return self._batch_settings if self.in_batch else settings.load(self.home, self.caller.env)

    @cached_property
    def project(self) -> Project:
        return locate(self.caller.cwd, self.caller.env)

    @cached_property
    def repo(self) -> str:
        """The folder under `memories/` that this caller reads and writes."""
        if not self.caller.repo:
            return self._project_repo()
        named = folder_name(self.caller.repo, "repo")
        repo = next((repo for repo in self.personal.repos() if folded(repo) == folded(named)), named)
        if self.caller.agent_marker and repo != self._project_repo():
            self.require_user("use another project's memories")
        return repo

    @property
    def excluded(self) -> bool:
        """By its folder or name, or by the name that `gitmem project move` has led it to."""
        patterns = self.settings.excluded_projects
        if is_excluded(self.caller.cwd, patterns, self.caller.env):
            return True
        return bool(patterns) and identity.resolve(self.runtime, self.personal, self.project) in map(as_name, patterns)

    @cached_property
    def personal(self) -> StoreDir:
        store_dir = self.runtime.store_dir(PERSONAL, settings.store_folder(self.home, self.settings, self.caller.env))
        if not (store_dir.root / ".git").exists():
            with self.runtime.lock.held():
                vars(store_dir).pop("git", None)
                store_dir.git.head()
        return self._opened(store_dir)

    @cached_property
    def machine(self) -> str:
        """The host's name, for people, and this home's random mark, by which `undo` knows its own commits."""
        return f"{socket.gethostname().partition('.')[0]} ({Machine(self.database).mark()})"

    @cached_property
    def host_files(self) -> set[Path]:
        """The rules and memory files that the calling host loads by itself."""
        host, env = hosts.get(self.caller.source), self.caller.env
        user_home = Path(expand("~", env))
        indexes = (
            path for path in host.native_memory(user_home, env) if path.name in ("MEMORY.md", "memory_summary.md")
        )
        files = {*host.rules_files(user_home, self.project.root, env), *indexes}
        # A line such as `@AGENTS.md` has the host load that file too, and `MEMORY.md` links to the host's own notes.
        included = [
            (file, name)
            for file in files
            for name in (_LINK if file.name == "MEMORY.md" else _INCLUDE).findall(file.read_text("utf-8", "replace"))
        ]
        return {file.resolve() for file in (*files, *(file.parent / expand(name, env) for file, name in included))}

    def store_dir(self, name: str) -> StoreDir:
        if name == PERSONAL:
            return self.personal
        if name == SECRET:
            return self.runtime.store_dir(name, self.home.secrets)
        return self._opened(self.runtime.store_dir(name, self.home.teams / name))

    def teams(self) -> dict[str, dict[str, str]]:
        """For each joined team, its folder for each of my repos that it is attached to."""
        return Memberships(self.database).joined()

    def team_places(self) -> list[tuple[StoreDir, str]]:
        return [(self.store_dir(team), repos[self.repo]) for team, repos in self.teams().items() if self.repo in repos]

    def team_place(self, name: str = "") -> tuple[StoreDir, str]:
        """The named team's tree and folder for this repo; with no name, those of its only team."""
        places = [(store_dir, repo) for store_dir, repo in self.team_places() if name in ("", store_dir.name)]
        if not places:
            raise GitmemError("This project has no such team; attach one with `gitmem team join URL`.")
        if len(places) > 1:
            raise GitmemError(f"This project has several teams; name one of {', '.join(t.name for t, _ in places)}.")
        return places[0]

    def versioned_dirs(self) -> list[StoreDir]:
        return [self.personal, *(self.store_dir(team) for team in self.teams() if (self.home.teams / team).is_dir())]

    def folders(self, *, everywhere: bool = False, secret: bool = False) -> list[Folder]:
        """What this caller sees: the current repo, `_global`, the repos of its group, and its teams."""
        store_dir = self.store_dir(SECRET if secret else PERSONAL)
        everywhere = everywhere and not self.caller.agent
        others = store_dir.repos() if everywhere else self._related()
        places = [(store_dir, repo) for repo in (self.repo, GLOBAL, *others)]
        if everywhere and not secret:
            places += [(self.store_dir(team), repo) for team, repos in self.teams().items() for repo in repos.values()]
        elif not secret:
            places += self.team_places()
        if not self.in_batch:
            self.runtime.look()
        deadline = self.caller.deadline and self.caller.deadline - _TIME_TO_ANSWER
        return [self.runtime.folder(store_dir, repo, deadline) for store_dir, repo in dict.fromkeys(places)]

    def model(self) -> Model | None:
        if not (current := self.settings).semantic:
            return None
        patience = max(self.caller.deadline - time.monotonic() - _TIME_TO_ANSWER, 0) if self.caller.is_hook else None
        return shared(current.model, self.home.cache, patience)

    def embed(self, folders: Iterable[Folder], seconds: float = float("inf")) -> int:
        """Compute missing vectors for a while. Returns how many are still missing."""
        if not (model := self.model()):
            return 0
        end, cached = time.monotonic() + seconds, (folder for folder in folders if folder.store_dir.name != SECRET)
        return sum(folder.index.embed(model, lambda: time.monotonic() > end) for folder in cached)

    def require_user(self, action: str) -> None:
        if self.caller.agent:
            raise Refused.for_agents(action, self.caller.agent_marker)

    @contextmanager
    def one_look(self) -> Iterator[None]:
        """Read the settings and look for changed files once, for all the calls inside."""
        if self.in_batch:
            yield
            return
        self._batch_settings = self.settings
        self._batch_related: list[str] | None = None
        self.runtime.look()
        self.in_batch = True
        try:
            yield
        finally:
            self.in_batch = False

    def _related(self) -> list[str]:
        if not self.in_batch:
            return identity.related(self)
        if self._batch_related is None:
            self._batch_related = identity.related(self)
        return self._batch_related

    def _project_repo(self) -> str:
        return self.project.name if self.excluded else identity.resolve(self.runtime, self.personal, self.project)

    def _opened(self, store_dir: StoreDir) -> StoreDir:
        """Notices a store that is new to this process, as when it was replaced while a worker ran."""
        if (current := store_dir.identity) != store_dir.opened_as:
            if store_dir.opened_as:
                vars(store_dir).pop("git", None)
                self.runtime.mark_stale()
            store_dir.opened_as = current
            released = Heads(self.database, store_dir.name).get(store_dir.name)
            if released and (store_dir.root / ".git").is_dir():
                if not released.commit or released.commit in store_dir.git.objects:
                    self.database.rename_store(store_dir.name, current)
        return store_dir
