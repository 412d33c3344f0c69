"""One caller's view of a home: who asks, from which project, and what that lets them see."""

import re
import socket
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from gitmem import hosts, settings
from gitmem.errors import GitmemError, Refused
from gitmem.home import expand
from gitmem.index.model import Model, shared
from gitmem.memory.model import GLOBAL, PERSONAL, SECRET
from gitmem.project import Project, is_excluded, locate
from gitmem.project.exclusion import as_name
from gitmem.state.heads import Heads
from gitmem.state.machine import Machine
from gitmem.state.teams import Memberships
from gitmem.store.folder import Folder
from gitmem.store.identity import Identity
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


@dataclass
class _Look:
    """What is read only once inside `one_look`."""

    settings: settings.Settings
    related: dict[tuple[Path | None, str], list[str]] = field(default_factory=dict)  # by a caller's `cwd` and `repo`
    is_open: bool = True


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
        self._look: _Look | None = None

    def acting(self, **caller: Any) -> Self:
        """The same with some of its `Caller` fields changed. It shares a `one_look` for as long as that lasts."""
        other = type(self)(self.runtime, self.caller._replace(**caller))
        if other.caller.env == self.caller.env:  # The settings depend on it.
            other._look = self._look
        return other

    @property
    def settings(self) -> settings.Settings:
        return look.settings if (look := self._open_look()) else settings.load(self.home, self.caller.env)

    @cached_property
    def project(self) -> Project:
        return locate(self.caller.cwd, self.caller.env)

    @property
    def identity(self) -> Identity:
        return Identity(self.database, self.personal, self.project, self.settings, self.caller.env)

    @cached_property
    def repo(self) -> str:
        """The folder under `memories/` that this caller reads and writes."""
        if not self.caller.repo:
            return self._project_repo()
        repo = self.personal.repo_named(self.caller.repo)
        if self.caller.agent_marker and repo != self._project_repo():
            self.require_user("use another project's memories")
        return repo

    @property
    def excluded(self) -> bool:
        """By its folder or name, or by the name that `gitmem project move` has led it to."""
        patterns = self.settings.excluded_projects
        if is_excluded(self.caller.cwd, patterns, self.caller.env):
            return True
        return bool(patterns) and self.identity.repo() in map(as_name, patterns)

    @cached_property
    def personal(self) -> StoreDir:
        store_dir = self.runtime.store_dir(PERSONAL, settings.store_folder(self.home, self.settings, self.caller.env))
        if not (store_dir.root / ".git").exists():
            with self.runtime.lock.held():
                store_dir.close_git()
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

    def places(self, *, everywhere: bool = False, secret: bool = False) -> list[tuple[StoreDir, str]]:
        """What this caller sees: the current repo, `_global`, the repos of its group, and its teams."""
        store_dir = self.store_dir(SECRET if secret else PERSONAL)
        everywhere = everywhere and not self.caller.agent
        others = store_dir.repos() if everywhere else self._related()
        places = [(store_dir, repo) for repo in (self.repo, GLOBAL, *others)]
        if everywhere and not secret:
            places += [(self.store_dir(team), repo) for team, repos in self.teams().items() for repo in repos.values()]
        elif not secret:
            places += self.team_places()
        return list(dict.fromkeys(places))

    def folders(self, *, everywhere: bool = False, secret: bool = False) -> list[Folder]:
        """The same `places`, each with its index level with its files."""
        places = self.places(everywhere=everywhere, secret=secret)
        if not self._open_look():
            self.runtime.look()
        deadline = self.caller.deadline and self.caller.deadline - _TIME_TO_ANSWER
        return [self.runtime.folder(store_dir, repo, deadline) for store_dir, repo in places]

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
    def one_look(self, *, look: bool = True) -> Iterator[None]:
        """Read the settings and look for changed files once, for all the calls inside.

        `look=False` is for a caller that has seen to the files itself.
        """
        if self._open_look():
            yield
            return
        if look:
            self.runtime.look()
        self._look = current = _Look(self.settings)
        try:
            yield
        finally:
            current.is_open = False

    def _open_look(self) -> _Look | None:
        return self._look if self._look and self._look.is_open else None

    def _related(self) -> list[str]:
        known = look.related if (look := self._open_look()) else {}
        if (place := (self.caller.cwd, self.caller.repo)) not in known:
            known[place] = self.identity.related(self.repo, with_earlier_names=not self.caller.repo)
        return known[place]

    def _project_repo(self) -> str:
        return self.project.name if self.excluded else self.identity.repo()

    def _opened(self, store_dir: StoreDir) -> StoreDir:
        """Notices a store that is new to this process, as when it was replaced while a worker ran."""
        if (current := store_dir.identity) != store_dir.opened_as:
            if store_dir.opened_as:
                store_dir.close_git()
                self.runtime.mark_stale()
            store_dir.opened_as = current
            released = Heads(self.database, store_dir.name).get(store_dir.name)
            if released and (store_dir.root / ".git").is_dir():
                if not released.commit or released.commit in store_dir.git.objects:
                    self.database.rename_store(store_dir.name, current)
        return store_dir
