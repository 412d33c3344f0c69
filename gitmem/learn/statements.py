"""Keeping what the user says outright."""

from gitmem.learn import keeping
from gitmem.learn.phrases import statements
from gitmem.memory.echo import without_echo
from gitmem.memory.model import Memory
from gitmem.store import drafts
from gitmem.store.memories import Memories


def learn(memories: Memories, prompt: str, *, turn: str, time: float) -> list[Memory]:
    """The memories that hold what this prompt says, whether new or known. Replaying a turn changes nothing."""
    notes = [
        keeping.Note(said.text, said.type, turn, time, by_agent=False, everywhere=said.everywhere)
        for said in statements(without_echo(drafts.scrub(prompt)))
    ]
    return keeping.keep_all(memories, notes) if notes and memories.settings.learning else []
