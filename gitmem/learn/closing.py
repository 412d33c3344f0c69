"""Keeping the rules and findings with which an agent closes its answer."""

from collections.abc import Sequence

from gitmem.learn import conflicts, keeping, lines, phrases, vouching
from gitmem.memory.model import Memory
from gitmem.state.prompts import Prompts
from gitmem.store import drafts
from gitmem.store.memories import Memories

MAX_LINES = 2  # in one answer, as the agent is told
MAX_LINE_CHARS = 1000


def take(memories: Memories, answer: str, *, turn: str, time: float, files: Sequence[str], typed: str) -> list[Memory]:
    """The memories that hold this answer's lines, whether new or known. Taking it again changes nothing.

    `answer` is the main agent's, and `typed` is all that the user has typed in the session.
    """
    found = lines.find(drafts.scrub(answer)) if lines.find(answer) else []
    if not found or not memories.settings.learning or memories.excluded:
        return []
    notes, prompt = [], Prompts(memories.database).by_turn(memories.caller.session).get(turn, "")
    for place, line in enumerate(found):
        if place >= MAX_LINES:
            keeping.tell_unsaved(
                memories, turn, f"Only the first {MAX_LINES} `Remembered` lines of an answer are kept."
            )
        elif len(line.text) > MAX_LINE_CHARS:
            keeping.tell_unsaved(
                memories, line.text, f"A `Remembered` line holds {MAX_LINE_CHARS:,} characters at most."
            )
        else:
            notes.append(note_of(line, turn, time, prompt, typed)._replace(files=tuple(files)))
    return keeping.keep_all(memories, notes)


def note_of(line: lines.Line, turn: str, time: float, prompt: str, typed: str) -> keeping.Note:
    # What the user said outright in this turn is kept already, and their words stand.
    for said in phrases.statements(prompt) if line.type != "insight" else ():
        if conflicts.restates(line.text, said.text, prompt):
            return keeping.Note(said.text, said.type, turn, time, by_agent=True, replaces=line.replaces)
    # A finding is given to later agents as data, so it may cite an address.
    sends_away = line.type != "insight" and vouching.unvouched_address(line.text, typed)
    doubtful = sends_away or vouching.unvouched_command(line.text, typed)
    return keeping.Note(line.text, line.type, turn, time, by_agent=True, doubtful=doubtful, replaces=line.replaces)
