"""A session's one file in git."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from gitmem.capture import titles
from gitmem.errors import Refused
from gitmem.memory import markdown, record
from gitmem.memory.echo import without_echo
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, Memory, moment
from gitmem.memory.names import suffix
from gitmem.memory.record import Turn
from gitmem.state.episodes import Episodes
from gitmem.state.prompts import Prompts
from gitmem.state.sessions import Progress
from gitmem.store import drafts, forgetting, gates, hand_edits, writing
from gitmem.store.memories import Memories
from gitmem.text import one_line

MAX_CHARS = 400_000  # a longer session goes on in a second file
MAX_FILES = 100
_TURNS_A_COMMIT = 50
_MAX_LISTED_PATH = 250


class Record:
    """Gathers turns, and writes them at `save`, after which it is not used again."""

    def __init__(self, store: Memories, progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._waiting: dict[str, Turn] = {}

    @cached_property
    def files(self) -> list[Memory]:
        session = self._progress.session
        cards = self._store.cards_with("session", session) if session else []
        own = [card for card in cards if (card.store, card.repo, card.type) == (PERSONAL, self._store.repo, "session")]
        return list(filter(None, map(self._store.load, own)))

    @cached_property
    def stored(self) -> dict[str, Turn]:
        return {turn.id: turn for memory in self.files for turn in record.turns(memory.content)}

    def is_emptied(self, id: str) -> bool:
        return id in self.stored and record.is_emptied(self.stored[id])

    def add(self, turn: Turn, written_as: str = "") -> str:
        """Returns the id to pass as `written_as` when that turn grows."""
        turn = turn._replace(id=written_as or turn.id, text=markdown.tidy(without_echo(turn.text)))
        if written_as and self.is_emptied(written_as):
            return written_as
        if not written_as and any((old.title, old.text) == (turn.title, turn.text) for old in self.stored.values()):
            return ""
        if not written_as and (namesake := self.stored.get(turn.id)):
            if self._progress.live:  # The session was resumed after its progress was pruned.
                turn = turn._replace(id=suffix(f"{turn.id} {turn.time}", 8))
            elif not record.parts(namesake.text).is_cut_off:  # Otherwise the transcript may now have its end.
                return ""
        if passed := self._gate(turn):
            self._waiting[turn.id] = passed
        return turn.id

    def save(self) -> int:
        """Returns how many turns were added or changed."""
        turns = list(self._waiting.values())
        if not turns and not self._progress.ended:
            return 0
        with_room = (memory for memory in self.files if len(memory.content) < MAX_CHARS)
        file = next((each for each in with_room if hand_edits.adopt(self._store, self._store.personal, each.key)), None)
        if not turns and file and not file.extra.get("ended"):
            self._write([], file)
        saved = 0
        for at in range(0, len(turns), _TURNS_A_COMMIT):
            batch = turns[at : at + _TURNS_A_COMMIT]
            if not file and self._was_forgotten(batch[0]):
                for turn in turns:
                    Prompts(self._store.database).delete(self._progress.session, turn.id)
                break
            if written := self._write(batch, file):
                saved += len(batch)
                file = written if len(written.content) < MAX_CHARS else None
        return saved

    def _write(self, turns: list[Turn], old: Memory | None) -> Memory | None:
        """None if nothing changed."""
        progress, content = self._progress, old.content if old else ""
        for turn in turns:
            content = record.with_turn(content, turn)
        fields: dict[str, Any] = {
            "files": _fitting([*(old.files if old else ()), *_edited(turns)]),
            "branch": progress.branch or None,
            "ended": moment(progress.time) if progress.ended else None,
        }
        if title := self._new_host_title(content):
            fields["title"] = title
        if old:
            draft = drafts.revised(self._store, old, content, **fields)
        else:
            first = turns[0]
            id = self._id(fields.setdefault("title", titles.of_session(first)), first)
            if self._store.personal.stamp(Key(self._store.repo, "session", id).path):
                id = record.new_id(fields["title"], first.time, suffix())  # That file is full, unreadable or held back.
            draft = drafts.new(self._store, content, type="session", id=id, tie=False, created=first.time, **fields)
        progress.record = draft.memory.id
        if old and draft.memory.revision == old.revision:
            return None
        subject = f"Session: {turns[-1].title}" if turns else f"End session: {draft.memory.title}"
        writing.change(self._store, [draft._replace(gate="passed")], subject=subject, wait=False, announce=False)
        gates.announce_change(self._store, [replace(draft.memory, content=_content(turn)) for turn in turns])
        return draft.memory

    def _new_host_title(self, content: str) -> str:
        """Each is written once, so that a title given by hand stays. It may retell a turn that had to go."""
        progress = self._progress
        if progress.title in ("", progress.written_title) or any(map(record.is_emptied, record.turns(content))):
            return ""
        progress.written_title = progress.title
        passed = self._gate(Turn("", "", progress.title, ""))
        return passed.title if passed else ""

    def _was_forgotten(self, first: Turn) -> bool:
        """Whether the very record that would begin with this turn was."""
        gone = forgetting.Gone(self._store)
        return any(self._id(title, first) in gone for title in ("", self._progress.title, titles.of_session(first)))

    def _id(self, title: str, first: Turn) -> str:
        return record.new_id(title, first.time, suffix(f"{self._progress.session} {first.id}"))

    def _gate(self, turn: Turn) -> Turn | None:
        """Gates see one turn at a time."""
        content, session = _content(turn), self._progress.session
        data = {"type": "session", "tags": [], "importance": 0.5, "source": self._store.caller.source}
        try:
            answer = str(gates.check(self._store, "preStore", self._store.repo, {"content": content} | data)["content"])
        except Refused as error:
            self._store.home.log(f"A turn of session {session} was not recorded. {error}")
            answer = ""
        if answer == content:
            return turn
        # What a gate took out must not stay findable through the full prompt.
        Prompts(self._store.database).delete(session, turn.id)
        title, _, text = drafts.scrub(answer).strip().partition("\n")
        return turn._replace(title=one_line(title), text=text.strip()) if title else None


def empty_turn(store: Memories, memory: Memory, turn: Turn, why: str) -> None:
    """Take one turn out of a record, and its prompt and episodes off this machine. History keeps its text."""
    content = record.with_turn(memory.content, record.emptied(turn, why))
    left = [each for each in record.turns(content) if not record.is_emptied(each)]
    fields: dict[str, Any] = {"files": _fitting(_edited(left))}
    if memory.title.startswith(turn.title.rstrip(".:")):
        fields["title"] = left[0].title if left else f"[{why}]"
    draft = drafts.revised(store, memory, content, **fields)._replace(gate="passed")
    Prompts(store.database).delete(memory.session, turn.id)  # First, or it would be indexed again.
    Episodes(store.database).delete_turn(memory.session, turn.id)
    writing.change(store, [draft], subject=f"Turn {why}: {turn.title}")


def _edited(turns: Sequence[Turn]) -> list[str]:
    return [file for turn in turns for file in record.answer_and_files(turn.text)[1]]


def _fitting(files: list[str]) -> list[str]:
    """For the front matter, which has a limit. Each turn still names its own."""
    return [file for file in dict.fromkeys(files) if len(file) <= _MAX_LISTED_PATH][:MAX_FILES]


def _content(turn: Turn) -> str:
    return f"{turn.title}\n\n{turn.text}".strip()
