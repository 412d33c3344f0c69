"""What has been failing out of sight, and must be told to the user."""

import time

from gitmem.capture import spool
from gitmem.store import hand_edits, journal
from gitmem.store.memories import Memories
from gitmem.sync.status import trouble as sync_trouble
from gitmem.text import age, count

PATIENCE_SECONDS = 3600


def urgent(store: Memories) -> list[str]:
    """A sentence for each. Cheap enough for every session start."""
    failure = store.runtime.failure()
    commits, oldest_commit = journal.waiting(store.runtime)
    captures, oldest_capture = len(spool.waiting(store.home)), spool.waiting_since(store.home)
    deleted = hand_edits.waiting_deletions(store)
    overdue = time.time() - PATIENCE_SECONDS
    found = [store.settings.problem]
    if failure and min(oldest_commit or oldest_capture, oldest_capture) < failure.time:
        found.append(f"Saving fails: {failure.cause} Run `gitmem doctor`.")
    elif commits and oldest_commit < overdue:
        found.append(f"{count(commits, 'change')} not committed since {age(oldest_commit)}; run `gitmem doctor`.")
    elif captures and oldest_capture < overdue and store.runtime.is_alone:
        found.append(f"{count(captures, 'capture')} not stored since {age(oldest_capture)}; run `gitmem doctor`.")
    if deleted:
        cure = "confirm with `gitmem forget --deleted` or undo with `gitmem restore --deleted`"
        found.append(f"{deleted:,} memory files were deleted by hand; {cure}.")
    return list(filter(None, [*found, *sync_trouble(store)]))
