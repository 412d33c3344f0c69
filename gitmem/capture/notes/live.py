"""A note that a host has just written to its own memory, taken in as `import` would."""

from pathlib import Path

from gitmem import hosts
from gitmem.capture.notes.base import Form, Source, Tally
from gitmem.capture.notes.mirror import Mirror
from gitmem.home import expand
from gitmem.state.notices import Notices
from gitmem.store import drafts
from gitmem.store.memories import Memories

_WRITTEN_IN_SESSIONS = ("memory", "notes")  # Hosts fill their other folders in the background, for all projects.


def is_hosts_note(store: Memories, path: Path) -> bool:
    if path.suffix != ".md" or path.parent.name not in _WRITTEN_IN_SESSIONS:
        return False
    env = store.caller.env
    notes = hosts.get(store.caller.source).native_memory(Path(expand("~", env)), env)
    return any(note.name == path.name and note.resolve() == path for note in notes)


def take(store: Memories, path: Path) -> None:
    """It stays in the session's project, as anything that an agent writes does."""
    tally, host = Tally(), store.caller.source
    Mirror(store, tally).run([Source(Form.NATIVE, path, 0, host, store.project.root)], path.name, lambda size: None)
    for error in drafts.scrub(tally.errors):
        Notices(store.database).add(f"note {error}", f"A note of {host} was not taken in. {error}", store.repo)
