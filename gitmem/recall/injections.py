"""What each agent was told, so that it is not told twice and the user can see why."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.events import Event
from gitmem.recall.fence import Block
from gitmem.store.access import Access

KEPT_DAYS = 90


class Injection(NamedTuple):
    time: float
    session: str
    agent: str
    repo: str
    event: str
    id: str
    why: str
    chars: int  # of the whole block that it came in


def given(access: Access, event: Event) -> set[tuple[str, str]]:
    sql = "SELECT id, digest FROM injections WHERE session = ? AND agent = ? AND in_context"
    return {(id, digest) for id, digest in access.database.run(sql, event.session, event.agent)}


def note(access: Access, event: Event, blocks: Sequence[Block]) -> None:
    where = (event.time, event.session, event.agent, access.repo, event.kind)
    size = sum(len(block.text) for block in blocks)
    entries = [entry for block in blocks for entry in block.entries]
    # Being listed at session start is no sign of use.
    used = {entry.id: event.time for entry in entries if not entry.heading}
    access.runtime.last_used.update(used)
    with access.database.transaction():
        rows = [(*where, entry.id, entry.digest, entry.why, size, bool(event.session)) for entry in entries]
        access.database.run_many("INSERT INTO injections VALUES (?,?,?,?,?,?,?,?,?,?,'prompt','',0)", rows)
        access.database.run_many("INSERT OR REPLACE INTO used VALUES (?, ?)", used.items())


def take_back(access: Access, event: Event) -> None:
    """The host stopped waiting, so it never got the answer to this event."""
    access.database.run("DELETE FROM injections WHERE session = ? AND time = ?", event.session, event.time)


def context_lost(access: Access, event: Event) -> None:
    sql = "UPDATE injections SET in_context = 0 WHERE session = ? AND agent = ? AND in_context"
    access.database.run(sql, event.session, event.agent)


def history(access: Access, *, session: str = "", everywhere: bool = False, limit: int = 100) -> list[Injection]:
    """Newest first: of one session, of this repo, or of all."""
    where, value = ("session = ?", session) if session else ("?", 1) if everywhere else ("repo = ?", access.repo)
    sql = f"SELECT {', '.join(Injection._fields)} FROM injections WHERE {where} ORDER BY rowid DESC LIMIT ?"
    return [Injection(*row) for row in access.database.run(sql, value, limit)]


def prune(access: Access) -> None:
    access.database.run("DELETE FROM injections WHERE time < ?", time.time() - KEPT_DAYS * 86400)
