"""The everyday verbs, and the way to the others."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gitmem import hosts, project
from gitmem.api.verbs import Verbs, verb
from gitmem.capture.private import Marks
from gitmem.home import Home
from gitmem.learn import conflicts
from gitmem.memory.model import SECRET, Memory
from gitmem.settings import Settings
from gitmem.store import drafts, forgetting, journal
from gitmem.store.access import Caller
from gitmem.store.memories import Memories
from gitmem.store.runtime import Runtime
from gitmem.text import clean

if TYPE_CHECKING:
    from gitmem.api.browsing import Browsing
    from gitmem.api.editing import Files
    from gitmem.api.exports import Exports
    from gitmem.api.health import Health
    from gitmem.api.history import History
    from gitmem.api.hosts import Hosts
    from gitmem.api.imports import Imports
    from gitmem.api.indexing import Indexing
    from gitmem.api.learning import Learning
    from gitmem.api.projects import Projects
    from gitmem.api.recall import Recall
    from gitmem.api.review import Review
    from gitmem.api.sessions import Sessions
    from gitmem.api.steps import Steps
    from gitmem.api.sync import Sync
    from gitmem.api.teams import Teams


def _group(name: str) -> cached_property[Any]:
    """A group of verbs, imported when it is first used. Importing them all would double the time of a cold hook."""
    return cached_property(lambda store: resolve_name(f"gitmem.api.{name}")(store._memories))


class Waiting(NamedTuple):
    """Writes that are saved, but not committed yet."""

    writes: int
    since: float
    cause: str  # empty if nothing stands in their way


class Store(Verbs):
    """The memories of one project, as one caller may see and change them.

    with Store(repo="acme--shop") as store:
        store.remember("Prices are kept in cents", type="decision")
        print(store.search("price")[0].memory.content)
    """

    files: cached_property["Files"] = _group("editing:Files")
    browsing: cached_property["Browsing"] = _group("browsing:Browsing")
    steps: cached_property["Steps"] = _group("steps:Steps")
    history: cached_property["History"] = _group("history:History")
    sync: cached_property["Sync"] = _group("sync:Sync")
    teams: cached_property["Teams"] = _group("teams:Teams")
    review: cached_property["Review"] = _group("review:Review")
    learning: cached_property["Learning"] = _group("learning:Learning")
    sessions: cached_property["Sessions"] = _group("sessions:Sessions")
    recall: cached_property["Recall"] = _group("recall:Recall")
    imports: cached_property["Imports"] = _group("imports:Imports")
    exports: cached_property["Exports"] = _group("exports:Exports")
    projects: cached_property["Projects"] = _group("projects:Projects")
    health: cached_property["Health"] = _group("health:Health")
    indexing: cached_property["Indexing"] = _group("indexing:Indexing")

    get = verb(Memories.get)
    search = verb(Memories.search)
    cards = verb(Memories.cards)
    cards_with = verb(Memories.cards_with)
    load = verb(Memories.load)
    load_many = verb(Memories.load_many)
    memories = verb(Memories.memories)
    forgotten = verb(Memories.forgotten)
    restore = verb(Memories.restore)
    related = verb(Memories.related)
    freshness = verb(Memories.freshness)
    problems = verb(Memories.problems)
    import_lines = verb(Memories.import_lines)
    export_lines = verb(Memories.export_lines)
    require_user = verb(Memories.require_user)
    one_look = verb(Memories.one_look)
    close = verb(Memories.close)

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        cwd: str | os.PathLike[str] | None = None,
        repo: str = "",
        env: Mapping[str, str] | None = None,
    ) -> None:
        env = {**(os.environ if env is None else env), **({"GITMEM_HOME": os.fspath(home)} if home else {})}
        caller = Caller(env, Path(os.path.abspath(cwd or ".")), repo)
        if agent := hosts.agent_of(env):  # A script that an agent runs has the agent's rights.
            caller = caller._replace(source=agent, agent=True, agent_marker=hosts.agent_marker(env))
        self._open(Memories(Runtime(Home.of(env)), caller))

    def _open(self, memories: Memories) -> Self:
        self._memories, self.home, self.caller = memories, memories.home, memories.caller
        return self

    @classmethod
    def on(cls, runtime: Runtime, caller: Caller) -> Self:
        """A store for another caller that shares what is already open."""
        return cls.__new__(cls)._open(Memories(runtime, caller))

    def acting(self, **caller: Any) -> Self:
        """This store with some of its `Caller` fields changed."""
        return self.__new__(type(self))._open(self._memories.acting(**caller))

    @property
    def hosts(self) -> "Hosts":
        from gitmem.api.hosts import Hosts  # Late, like the other groups.

        return Hosts(self.caller.env)

    @property
    def repo(self) -> str:
        return self._memories.repo

    @property
    def settings(self) -> Settings:
        return self._memories.settings

    @property
    def excluded(self) -> bool:
        """Whether the user has told gitmem to keep nothing of this project."""
        return self._memories.excluded

    @property
    def project_root(self) -> Path | None:
        return self._memories.project.root

    def context(self, prompt: str = "") -> str:
        """What a new session would be told at its start, or for this prompt."""
        return self.recall.context(prompt)

    def remember(
        self,
        content: str,
        *,
        type: str | None = None,
        title: str | None = None,
        tags: Sequence[str] = (),
        importance: float | None = None,
        files: Sequence[str] = (),
        commands: Sequence[str] = (),
        enforce: bool = False,
        pin: bool = False,
        expires: datetime | str | None = None,
        secret: bool = False,
        everywhere: bool = False,
        team: bool | str = False,
        supersedes: Sequence[str] = (),
    ) -> Memory:
        """Returns once it is searchable and committed. Saying the same thing again returns the first memory.

        The result has `was_redacted` if a secret was taken out, and `extra["conflicts"]` if it may contradict others.
        """
        memories = self._memories.acting(branch=self._side_branch()) if self.caller.agent else self._memories
        memory = memories.remember(
            self._without_private(content),
            type=type,
            title=self._without_private(title),
            tags=self._without_private(tags),
            importance=importance,
            files=files,
            commands=self._without_private(commands),
            enforce=enforce,
            pin=pin,
            expires=expires,
            secret=secret,
            everywhere=everywhere,
            team=team,
            supersedes=supersedes,
            find_conflicts=lambda text: conflicts.likely(memories, text),
        )
        return self._noting_redaction([memory], [content, title, tags, files, commands])[0]

    def update(self, memory: str | Memory, content: str | None = None, **fields: Any) -> Memory:
        """Change the text, `type`, `repo` or front matter keys. An empty value removes its key.

        Given a `Memory`, raises `Conflict` if it is out of date.
        """
        return self.update_many([memory], content=content, **fields)[0]

    def update_many(self, memories: Sequence[str | Memory], **fields: Any) -> list[Memory]:
        """The same change to all, as one commit. `add` and `remove` map `tags`, `files` or `commands` to items."""
        updated = self._memories.update_many(memories, **self._without_private(fields))
        return self._noting_redaction(updated, fields.values())

    def forget(self, memory: str | Memory, reason: str = "") -> Memory:
        return self.forget_many([memory], reason)[0]

    def forget_many(self, memories: Sequence[str | Memory], reason: str = "") -> list[Memory]:
        """All as one commit, or none."""
        return forgetting.forget(self._memories, memories, self._without_private(reason))

    def waiting(self) -> Waiting:
        store_dirs = self._memories.versioned_dirs()
        writes, since = journal.waiting(self._memories.runtime)
        causes = (store_dir.commit_failure or store_dir.git.busy() for store_dir in store_dirs if writes)
        return Waiting(writes, since, next(filter(None, causes), ""))

    def index(self, *, rebuild: bool = False) -> bool:
        """Bring commits, index and vectors level with the files. False if commits still wait for the user's git."""
        if rebuild:
            self.indexing.drop()
        self.indexing.embed()
        return self._memories.index()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _side_branch(self) -> str:
        branch = project.branch(self._memories.project)
        return "" if branch == project.default_branch(self._memories.project) else branch

    def _without_private(self, value: Any) -> Any:
        """An agent may repeat what the user marked `<private>` earlier in its session."""
        if not self.caller.agent:
            return value
        match value:
            case list() | tuple():
                return [self._without_private(item) for item in value]
            case dict():
                return {key: self._without_private(item) for key, item in value.items()}
            case str():
                drafts.check_size(value)
                # Over MCP the session may be unknown, and then it is one of those at work.
                for session in {self.caller.session, *self.sessions.working(self.caller.source)} - {""}:
                    value = Marks(self.home, session).hide(value)
        return value

    def _noting_redaction(self, saved: list[Memory], given: Iterable[Any]) -> list[Memory]:
        values = [item for value in given for item in (value if isinstance(value, list | tuple) else [value])]
        texts = [clean(value) for value in values if isinstance(value, str)]
        marks = Marks(self.home, self.caller.session)
        if all(marks.hide(text) == text for text in texts):
            return saved
        return [replace(memory, was_redacted=memory.store != SECRET) for memory in saved]
