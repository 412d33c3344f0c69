"""From a hook's raw input to an event that is safe to write down. Light enough to run when the worker is stuck."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gitmem import hosts, project, settings
from gitmem.capture.scrubbing import scrubbed
from gitmem.events import Event, Kind, Reply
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
        """A file or an error may have a memory waiting for it, and with no prompt event the manifest may be owed."""
        tool = self.event.tool
        is_routine = tool and not (tool.failed or tool.paths) and hosts.has_prompt_event(self.event.host)
        return self.event.room > 0 and not is_routine


def receive(home: Home, env: Mapping[str, str], args: list[str], payload: bytes, now: float) -> Arrival | None:
    """None if the call is to leave no trace."""
    current = settings.load(home, env)
    if current.hooks_disabled or not (event := parse(env, args, payload)):
        return None
    if event.kind is Kind.BEFORE_TOOL:
        return Arrival(event, Reply(refusal=_guard(home, current, event, env)))
    event = event._replace(session=one_line(event.session, 200), agent=one_line(event.agent, 200), time=now)
    if not (event := _in_its_project(home, current, event, env)):
        return None
    if refusal := _compaction_refusal(current, event):
        return Arrival(event, Reply(refusal=refusal))
    return Arrival(scrubbed(home, event._replace(branch=_branch(event))), None)


def parse(env: Mapping[str, str], args: list[str], payload: bytes) -> Event | None:
    """`args` are the host and perhaps the event's name."""
    fields = json.loads(payload.decode("utf-8-sig", errors="replace").strip() or "null")
    host, name, *_ = [arg for arg in args if not arg.startswith("-")] + ["", ""]
    return hosts.parse(host, name, fields, env) if isinstance(fields, dict) else None


has_prompt_event = hosts.has_prompt_event


def folder_of(folder: str) -> Path | None:
    return Path(folder) if os.path.isabs(folder) else None


def _in_its_project(home: Home, current: settings.Settings, event: Event, env: Mapping[str, str]) -> Event | None:
    """A session stays in the project that it started in, wherever its agent goes. None if either is excluded."""

    def is_excluded(folder: str) -> bool:
        return project.is_excluded(folder_of(folder), current.excluded_projects, env)

    pin = home.local / "sessions" / suffix(event.session, 16)
    here = event._replace(cwd=event.cwd or event.folder)
    excluded = any(map(is_excluded, {here.folder, here.cwd}))
    started, pinned = False, event.folder
    with suppress(OSError, ValueError):
        started, pinned = json.loads(pin.read_bytes())
    starts = event.kind is Kind.SESSION_START and event.reason != "compact"
    # If we missed its start, the latest prompt says where a session is.
    if event.session and (starts or (event.kind is Kind.PROMPT and not started)):
        with suppress(OSError):
            home.create()
            write_atomically(pin, json.dumps([starts, None if excluded else event.folder]).encode())
        pinned = event.folder
    return None if excluded or pinned is None or is_excluded(pinned) else here._replace(folder=pinned)


def _branch(event: Event) -> str:
    """Looked up now, since the event may be recorded after a checkout. An agent may have gone into a worktree."""
    if event.kind not in (Kind.PROMPT, Kind.STOP):
        return ""
    started_in = project.locate(folder_of(event.folder))
    here = project.locate(folder_of(event.cwd)) if event.cwd != event.folder else started_in
    return project.branch(here if here.git_dir == started_in.git_dir else started_in)


def _guard(home: Home, current: settings.Settings, event: Event, env: Mapping[str, str]) -> str:
    from gitmem.hosts.guard import refusal  # Late: it is slow to import, and only this one event needs it.

    stores = [settings.store_folder(home, current, env), *home.teams.glob("*")]
    cwd, user_home = event.cwd or event.folder, expand("~", env)
    return refusal(event.tool, home=home.path, stores=stores, cwd=cwd, user_home=user_home) if event.tool else ""


def _compaction_refusal(current: settings.Settings, event: Event) -> str:
    required = current.compact_requires_file
    if required and (event.kind, event.reason, event.host) == (Kind.BEFORE_COMPACT, "auto", "claude-code"):
        if not Path(event.folder, required).exists():
            return f"Automatic compaction waits until {required} exists; write down the state of the work there."
    return ""
