"""What a reader should know before relying on a memory."""

from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.text import one_line

_DOUBTS = {"changed": "the code it names has changed since", "gone": "the file it concerns is gone"}


def cautions(memory: Memory, freshness: str | None = None) -> list[str]:
    shared = memory.store not in (PERSONAL, SECRET)
    notes = (
        shared and f"from team {memory.store}, by {one_line(memory.author, 60) or 'an unnamed author'}",
        memory.type == "belief" and "unconfirmed",
        memory.extra.get("by") == "agent" and "written by an agent",
        memory.extra.get("disputed") and "disputed",
        _DOUBTS.get(freshness or ""),
    )
    return [note for note in notes if note]
