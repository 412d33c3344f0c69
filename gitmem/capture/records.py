"""A session's one file in git, and the full prompts that stay on this machine beside it."""

from dataclasses import replace
from typing import Any

from gitmem.errors import Refused
from gitmem.events import Event
from gitmem.memory import markdown, record
from gitmem.memory.echo import without_echo
from gitmem.memory.model import PERSONAL, Card, Memory, moment
from gitmem.memory.names import suffix
from gitmem.memory.record import Turn
from gitmem.state.prompts import Prompt, Prompts
from gitmem.store import drafts, forgetting, gates, hand_edits, writing
from gitmem.store.memories import Memories
from gitmem.text import one_line

MAX_CHARS = 400_000  # a longer session goes on in a second file
MAX_FILES = 100


class Record:
    def __init__(self, store: Memories, live: bool) -> None:
        self._store = store
        self._live = live
        self._session = store.caller.session
        self._turns: dict[str, Turn] = {}
        self._ended = 0.0

    def keep_prompt(self, turn: str, event: Event) -> None:
        Prompts(self._store.database).add(Prompt(self._session, turn, event.time, event.text, self._store.repo))

    def prompt(self, turn: str) -> str:
        rows = self._store.database.run("SELECT text FROM prompts WHERE session = ? AND turn = ?", self._session, turn)
        return str(rows[0][0]) if rows else ""

    def sources(self, since: float, *, only_talk: bool) -> list[Card]:
        """What the agent saved during the turn and, if it only talked, what it was told for the prompt."""
        cards = [card for card in self._store.cards_with("session", self._session) if card.created >= int(since)]
        cards = [card for card in cards if "by" in card.marks]
        if only_talk:
            sql = "SELECT id FROM injections WHERE session = ? AND time = ? AND why NOT LIKE 'session start%'"
            told = self._store.database.run(sql, self._session, since)
            cards += [card for (id,) in told for card in self._store.cards_with("id", id)]
        return [card for card in cards if card.type != "session"]

    def add(self, turn: Turn, written_as: str = "") -> str:
        """Queue a turn for `save`. Returns the id to pass as `written_as` when that turn grows."""
        turn = turn._replace(id=written_as or turn.id, text=markdown.tidy(without_echo(turn.text)))
        known = [] if written_as else [old for memory in self._files() for old in record.turns(memory.content)]
        taken = any(old.id == turn.id for old in known)
        if (taken and not self._live) or any((old.title, old.text) == (turn.title, turn.text) for old in known):
            return ""
        if taken:
            turn = turn._replace(id=suffix(f"{turn.id} {turn.time}", 8))
        if gated := self._gate(turn):
            self._turns[turn.id] = gated
        return turn.id

    def end(self, time: float) -> None:
        self._ended = time

    def save(self) -> int:
        turns, self._turns = list(self._turns.values()), {}
        if not turns and not self._ended:
            return 0
        files = [memory for memory in self._files() if len(memory.content) < MAX_CHARS]
        old = next(
            (memory for memory in files if hand_edits.adopt(self._store, self._store.personal, memory.key)), None
        )
        if old and (turns or not old.extra.get("ended")):
            saved = self._write(turns[:50], old)
        else:
            saved = self._write(turns[:50], None) if turns else 0
        self._turns = {turn.id: turn for turn in turns[50:]}
        return saved + self.save() if saved and self._turns else saved

    def _files(self) -> list[Memory]:
        cards = self._store.cards_with("session", self._session) if self._session else []
        own = [card for card in cards if (card.store, card.repo, card.type) == (PERSONAL, self._store.repo, "session")]
        return list(filter(None, map(self._store.load, own)))

    def _write(self, turns: list[Turn], old: Memory | None) -> int:
        content = old.content if old else ""
        for turn in turns:
            content = record.with_turn(content, turn)
        edited = [file for turn in turns for file in record.answer_and_files(turn.text)[1]]
        files = list(dict.fromkeys([*(old.files if old else ()), *edited]))[:MAX_FILES]
        ended = moment(self._ended) if self._ended else None
        if old:
            draft = drafts.revised(self._store, old, content, files=files, ended=ended)
        elif id := self._free_id(turns[0]):
            first: dict[str, Any] = {"title": turns[0].title, "created": turns[0].time, "files": files, "ended": ended}
            draft = drafts.new(self._store, content, type="session", id=id, tie=False, **first)
        else:
            self._store.database.run("DELETE FROM prompts WHERE session = ?", self._session)
            return 0
        if old and draft.memory.revision == old.revision:
            return 0
        subject = f"Session: {turns[-1].title}" if turns else f"End session: {draft.memory.title}"
        writing.change(self._store, [draft._replace(gate="passed")], subject=subject, wait=False, announce=False)
        gates.announce_change(self._store, [replace(draft.memory, content=_content(turn)) for turn in turns])
        return len(turns)

    def _free_id(self, first: Turn) -> str:
        """Empty if this very record was forgotten. A taken id means a file that is full, unreadable or held back."""
        # No word of the prompt goes into the name: a purge can empty a turn but cannot rename its file.
        slug = f"session-{first.time[:10]}-"
        id = slug + suffix(f"{self._session} {first.id}")
        if id in forgetting.Gone(self._store):
            return ""
        return slug + suffix() if self._store.personal.stamp(f"memories/{self._store.repo}/session/{id}.md") else id

    def _gate(self, turn: Turn) -> Turn | None:
        """Gates see one turn at a time."""
        content = _content(turn)
        data = {
            "content": content,
            "type": "session",
            "tags": [],
            "importance": 0.5,
            "source": self._store.caller.source,
        }
        try:
            answer = str(gates.check(self._store, "preStore", self._store.repo, data)["content"])
        except Refused as error:
            self._store.home.log(f"A turn of session {self._session} was not recorded. {error}")
            answer = ""
        if answer == content:
            return turn
        # What a gate took out must not stay findable through the full prompt.
        self._store.database.run("DELETE FROM prompts WHERE session = ? AND turn = ?", self._session, turn.id)
        title, _, text = drafts.scrub(answer).strip().partition("\n")
        return turn._replace(title=one_line(title), text=text.strip()) if title else None


def _content(turn: Turn) -> str:
    return f"{turn.title}\n\n{turn.text}".strip()
