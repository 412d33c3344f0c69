"""Keeping the rules and findings with which an agent closes its answer."""

from collections.abc import Sequence

from gitmem.learn import conflicts, lines, phrases, vouching
from gitmem.learn.keeping import Note, keep_all, tell_unsaved
from gitmem.memory.model import Memory
from gitmem.state.prompts import Prompts
from gitmem.store import drafts
from gitmem.store.memories import Memories

MAX_LINES = 2  # in one answer, as the agent is told
MAX_LINE_CHARS = 1000


def take(memories: Memories, answer: str, *, turn: str, time: float, files: Sequence[str]) -> list[Memory]:
    """The memories that hold the lines of the main agent's answer, new or known. Taking it again changes nothing."""
    # Most answers have no line, and need not be redacted.
    if not lines.find(answer) or not memories.settings.learning or memories.excluded:
        return []
    found, notes = lines.find(drafts.scrub(answer)), []
    prompts = Prompts(memories.database).by_turn(memories.caller.session)
    for line in found[:MAX_LINES]:
        if len(line.text) > MAX_LINE_CHARS:
            tell_unsaved(memories, line.text, f"A `Remembered` line holds {MAX_LINE_CHARS:,} characters at most.")
        else:
            note = note_of(line, turn, time, prompts.get(turn, ""), "\n".join(prompts.values()))
            notes.append(note._replace(files=tuple(files)))
    if len(found) > MAX_LINES:
        tell_unsaved(memories, turn, f"Only the first {MAX_LINES} `Remembered` lines of an answer are kept.")
    return keep_all(memories, notes)


def note_of(line: lines.Line, turn: str, time: float, prompt: str, typed: str) -> Note:
    """`prompt` is that turn's, and `typed` is all that the user has typed in the session."""
    # What the user said outright in this turn is kept already, and their words stand.
    for said in phrases.statements(prompt) if line.type != "insight" else ():
        if conflicts.restates(line.text, said.text, prompt):
            return Note(said.text, said.type, turn, time, by_agent=True, replaces=line.replaces)
    # A finding is given to later agents as data, so it may cite an address.
    sends_away = line.type != "insight" and vouching.unvouched_address(line.text, typed)
    doubtful = sends_away or vouching.unvouched_command(line.text, typed)
    return Note(line.text, line.type, turn, time, by_agent=True, doubtful=doubtful, replaces=line.replaces)
