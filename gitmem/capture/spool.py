"""Events that are yet to be recorded: one redacted file each, named so that they sort by session and time."""

import json
import os
from pathlib import Path

from gitmem.events import Action, Event
from gitmem.files import write_atomically
from gitmem.home import Home
from gitmem.memory.names import suffix


def lane_of(event: Event) -> str:
    """A session's events are recorded in order; different lanes do not wait for each other."""
    return suffix(f"{event.host} {event.session}", 8)


def put(home: Home, event: Event, id: str) -> str:
    """The hook and the worker may both write one event. They share `id`, so it is still recorded once."""
    name = f"{lane_of(event)}-{id}.json"
    if not (event.tool and event.tool.action is Action.SKIP):
        home.create()
        write_atomically(home.spool / name, json.dumps(event).encode())
    return name


def waiting(home: Home, lane: str = "") -> list[str]:
    try:
        return sorted(name for name in os.listdir(home.spool) if name.startswith(lane) and name.endswith(".json"))
    except FileNotFoundError:
        return []


def lanes(home: Home) -> list[str]:
    """The one with the oldest event first, so that a later change of mind is learned later."""
    oldest_first = sorted(waiting(home), key=lambda name: name.partition("-")[2])
    return list(dict.fromkeys(name.partition("-")[0] for name in oldest_first))


def read(path: Path) -> Event:
    return Event.from_list(json.loads(path.read_bytes()))
