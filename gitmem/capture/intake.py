"""From a hook's raw input to an event that is safe to write down. Light enough to run when the worker is stuck."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem import hosts, project, settings
from gitmem.capture.scrubbing import scrubbed
from gitmem.events import Action, Event, Kind, Reply
from gitmem.files import write_atomically
from gitmem.home import Home, expand
from gitmem.memory.names import suffix
from gitmem.text import one_line


class Arrival(NamedTuple):
    event: Event
    verdict: Reply | None  # set if there is nothing to do but say this

    @property
    def is_worth_waiting_for(self) -> bool:
        return self.event.room > 0 and self.event.kind is not Kind.TOOL

    @property
    def may_be_answered(self) -> bool:
        """A file, command or error may call for a memory, and with no prompt event the start may be owed."""
        tool = self.event.tool
        is_routine = tool and not (tool.failed or tool.paths or tool.action is Action.SHELL)
        return self.event.room > 0 and not (is_routine and hosts.has_prompt_event(self.event.host))


class _Place(NamedTuple):
    """Where a session is. None stands for an excluded folder, whose name is not written down."""

    saw_start: bool
    folder: str | None
    repository: str | None = ""  # the one it last worked in, if `folder` holds several


def receive(home: Home, env: Mapping[str, str], args: list[str], payload: bytes, now: float) -> Arrival | None:
    """None if the call is to leave no trace."""
    current = settings.load(home, env)
    if current.hooks_disabled or not (event := parse(env, args, payload)):
        return None
    event = event._replace(session=one_line(event.session, 200), agent=one_line(event.agent, 200), time=now)
    if event.kind is Kind.BEFORE_TOOL:
        return Arrival(event, _guard(home, current, event, env))
    if not (event := _in_its_project(home, current, event, env)):
        return None
    if refusal := _compaction_refusal(current, event):
        return Arrival(event, Reply(refusal=refusal))
    return Arrival(scrubbed(home, event._replace(branch=_branch(event, env))), None)


def parse(env: Mapping[str, str], args: list[str], payload: bytes) -> Event | None:
    """`args` are the host and perhaps the event's name."""
    fields = json.loads(payload.decode("utf-8-sig", errors="replace").strip() or "null")
    host, name, *_ = [arg for arg in args if not arg.startswith("-")] + ["", ""]
    return hosts.parse(host, name, fields, env) if isinstance(fields, dict) else None


def folder_of(folder: str) -> Path | None:
    return Path(folder) if os.path.isabs(folder) and "\0" not in folder else None


def _in_its_project(home: Home, current: settings.Settings, event: Event, env: Mapping[str, str]) -> Event | None:
    """A session stays in the project that it started in, wherever its agent goes. None if either is excluded."""

    def is_excluded(folder: str) -> bool:
        return project.is_excluded(folder_of(folder), current.excluded_projects, env)

    event = event._replace(cwd=event.cwd or event.folder)
    folder_here = None if any(map(is_excluded, {event.folder, event.cwd})) else event.folder
    file, saved = home.local / "sessions" / suffix(event.session, 16), None
    with suppress(OSError, ValueError, TypeError):
        saved = _Place(*json.loads(file.read_bytes()))
    place = saved or _Place(False, event.folder)
    if event.kind is Kind.SESSION_START and event.reason != "compact":
        place = _Place(True, folder_here)
    elif event.kind is Kind.PROMPT and not place.saw_start and place.folder != folder_here:
        place = _Place(False, folder_here)  # We missed its start, so the latest prompt says where it is.
    if place.folder and (inner := _repository_within(place.folder, event, env)):
        place = place._replace(repository=None if is_excluded(inner) else inner)
    # Any other event may come from a folder that the agent only went to.
    settles_place = place.saw_start or event.kind is Kind.PROMPT or place.repository != ""
    if event.session and place != saved and settles_place:
        with suppress(OSError):
            home.create()
            write_atomically(file, json.dumps(place).encode())
    if folder_here is None or place.folder is None or place.repository is None:
        return None
    folder = place.repository or place.folder
    return None if folder != folder_here and is_excluded(folder) else event._replace(folder=folder)


def _repository_within(folder: str, event: Event, env: Mapping[str, str]) -> str:
    """The one that the event touches, if `folder` holds several."""
    if not folder_of(folder) or os.path.exists(os.path.join(folder, ".git")):
        return ""
    paths = [os.path.join(event.cwd, path) for path in event.tool.paths[:5]] if event.tool else []
    return project.working_in(folder, filter(folder_of, [*paths, event.cwd]), env)


def _branch(event: Event, env: Mapping[str, str]) -> str:
    """Looked up now, since the event may be recorded after a checkout. An agent may have gone into a worktree."""
    if event.kind not in (Kind.PROMPT, Kind.STOP):
        return ""
    started_in = project.locate(folder_of(event.folder), env)
    here = project.locate(folder_of(event.cwd), env) if event.cwd != event.folder else started_in
    return project.branch(here if here.git_dir == started_in.git_dir else started_in)


def _guard(home: Home, current: settings.Settings, event: Event, env: Mapping[str, str]) -> Reply:
    """gitmem's own files are guarded everywhere, and the user's enforced rules in their project."""
    # Both guards are imported late: that takes longer than most hooks do.
    from gitmem.hosts.guard import refusal

    stores = [settings.store_folder(home, current, env), *home.teams.glob("*")]
    cwd, user_home = event.cwd or event.folder, expand("~", env)
    if event.tool and (reason := refusal(event.tool, home=home.path, stores=stores, cwd=cwd, user_home=user_home)):
        return Reply(refusal=reason)
    if not (home.local / "enforced").is_dir() or not (placed := _in_its_project(home, current, event, env)):
        return Reply()
    from gitmem.recall import guard

    return guard.refusal(home, placed, env)


def _compaction_refusal(current: settings.Settings, event: Event) -> str:
    required = current.compact_requires_file
    if required and (event.kind, event.reason, event.host) == (Kind.BEFORE_COMPACT, "auto", "claude-code"):
        if not Path(event.folder, required).exists():
            return f"Automatic compaction waits until {required} exists; write down the state of the work there."
    return ""
