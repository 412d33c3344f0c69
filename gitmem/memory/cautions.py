"""What a reader should know before relying on a memory."""

from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.text import one_line

BY_AGENT = "written by an agent"
_DOUBTS = {"changed": "the code it names has changed since", "gone": "the file it concerns is gone"}


def cautions(memory: Memory, freshness: str | None = None, author: str = "") -> list[str]:
    """`author` is who committed a team's memory. Its front matter may name anyone."""
    shared = memory.store not in (PERSONAL, SECRET)
    notes = (
        shared and f"from team {memory.store}" + (f", by {one_line(author, 60)}" if author else ""),
        memory.type == "belief" and "unconfirmed",
        memory.extra.get("by") == "agent" and BY_AGENT,
        memory.extra.get("disputed") and "disputed",
        _DOUBTS.get(freshness or ""),
    )
    return [note for note in notes if note]
