"""Events that are yet to be recorded: one redacted file each, named for its session and its time."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from gitmem.events import Action, Event
from gitmem.files import write_atomically
from gitmem.home import Home
from gitmem.memory.names import suffix


def lane_of(event: Event) -> str:
    """A session's events are recorded in order; different lanes do not wait for each other."""
    return suffix(f"{event.host} {event.session}", 8)


def put(home: Home, event: Event, id: str) -> str:
    """The hook and the worker may both bring one event. They share `id`, so it is still recorded once."""
    path = home.spool / f"{lane_of(event)}-{id}.json"
    is_skipped = event.tool and event.tool.action is Action.SKIP
    if not is_skipped and not path.exists():
        home.create()
        write_atomically(path, json.dumps(event).encode())
    return path.name


def waiting(home: Home, lane: str = "") -> list[str]:
    """The oldest first, so that a later change of mind is learned later."""
    try:
        names = [name for name in os.listdir(home.spool) if name.startswith(lane) and name.endswith(".json")]
    except FileNotFoundError:
        return []
    return sorted(names, key=lambda name: name.partition("-")[2])


def lanes(home: Home) -> list[str]:
    return list(dict.fromkeys(name.partition("-")[0] for name in waiting(home)))


def waiting_since(home: Home) -> float:
    """When the oldest event was spooled; now if there is none."""
    for name in waiting(home):
        with suppress(FileNotFoundError):
            return (home.spool / name).stat().st_mtime
    return time.time()


def read(path: Path) -> Event:
    return Event.from_list(json.loads(path.read_bytes()))
