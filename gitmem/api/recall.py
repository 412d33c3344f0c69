"""What agents are told, what they were told, and what of it earned its place."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from gitmem.api.verbs import Verbs
from gitmem.events import Event, Kind
from gitmem.hosts.base import ROOM
from gitmem.memory.model import Card, Memory
from gitmem.recall import answer, handover, past, prompt, start
from gitmem.recall.notes import Teller
from gitmem.recall.quoting import Note, Section, fitted, quote, render
from gitmem.state.injections import Cost, Injection, Injections, Occasion, Repeats
from gitmem.state.usage import Marks, Noise, Used
from gitmem.store.searching import Hit

__all__ = ["Cost", "Injection", "Occasion", "Recall", "Usage", "quote"]

HIT_CHARS = 240
UNUSED_DAYS = 30
NOISE_COST = 1.25
HANDOVER_BYTES = 1000  # what a real start may spend on where work stood


class Usage(NamedTuple):
    """Of one memory, on this machine, over the last 90 days."""

    given: int = 0
    last: float = 0
    repeated: int = 0  # times that the user had to say it again, although the agent had it
    noise: int = 0


class Recall(Verbs):
    def context(self, text: str = "") -> str:
        """What a new session would be told at its start, or for this prompt."""
        with (memories := self._memories.acting(agent=True)).one_look():
            teller = Teller(memories)
            if not text:
                work = teller.of_handover(handover.for_start(memories), "")
                return start.build(teller, ROOM, ask=memories.settings.learning, work=work).text
            groups = prompt.groups(teller, text, opens_task=True)
            return render(fitted(groups, memories.settings.recall_max_chars, ROOM))

    def listing(self, hits: Sequence[Hit]) -> str:
        """Search hits as an agent should read them: fenced, and a past turn by how its thread ended."""
        teller, notes = Teller(self._memories), list[Note]()
        for hit in (hit for hit in hits if teller.may_tell(hit.memory.card())):
            if hit.memory.type == "session":
                notes += filter(None, [past.outcome(teller, hit, "")])
            else:
                group = teller.group(hit.memory, "", hit.excerpt(HIT_CHARS), dated=True)
                notes += [note for note in group if note.id not in {old.id for old in notes}]
        return render(notes)

    def reading(self, memory: Memory, page: str) -> str:
        """A page of one memory that an agent asked for."""
        note = Teller(self._memories).note(memory, "the agent asked for it", page, dated=True)
        text = render([note])
        # With no session: a subagent's reading must not keep the memory from the main agent.
        event = Event(Kind.TOOL, self._memories.caller.source, time=time.time())
        answer.log(self._memories, event, [(Occasion.ASKED, note)], len(text))
        return text

    def short_id(self, memory: Memory) -> str:
        """Its suffix where that names it alone. It is safe to put before an agent."""
        return quote(Teller(self._memories).short_id(memory))

    def injections(self, *, session: str = "", everywhere: bool = False, limit: int = 100) -> list[Injection]:
        """Newest first: of one session, of this repo, or of all."""
        if everywhere:
            self._memories.require_user("see what other projects' agents were told")
        repo = "" if everywhere else self._memories.repo
        found = Injections(self._memories.database).latest(session=session, repo=repo, limit=limit)
        return [row for row in found if row.repo == repo or not self._memories.caller.agent]

    def costs(self, *, everywhere: bool = False) -> dict[str, Cost]:
        """How many memories and characters each session was given."""
        return Injections(self._memories.database).costs("" if everywhere else self._memories.repo)

    def usage(self) -> dict[str, Usage]:
        """By id, for each memory that has any."""
        database = self._memories.database
        given, repeats, noise = Injections(database).times_given(), Repeats(database).counts(), Noise(database).all()
        return {
            id: Usage(*given.get(id, (0, 0)), repeats.get(id, 0), noise.get(id, Marks()).times)
            for id in {*given, *repeats, *noise}
        }

    def unused(self, *, everywhere: bool = False) -> list[Card]:
        """Knowledge that no prompt, file, command or agent has called for lately. Standing rules need no calling."""
        teller, used = Teller(self._memories), Used(self._memories.database).all()
        since = time.time() - UNUSED_DAYS * 86400
        cards = self._memories.cards(everywhere=everywhere)
        return [card for card in cards if teller.section(card) is Section.KNOWLEDGE and used.get(card.id, 0) < since]

    def rules_left_out(self) -> list[Card]:
        """Standing rules that no longer fit a session's start."""
        with self._memories.one_look():
            return start.choose(Teller(self._memories), ROOM - HANDOVER_BYTES).rules_left_out

    def mark_noise(self, id: str, *, noise: bool = True) -> None:
        """A prompt must then give clearly more evidence for it than the last one did. Guesses leave it out."""
        self._memories.require_user("mark a memory as noise")
        table = Noise(self._memories.database)
        if not noise:
            return table.delete(id)
        marks, last = table.get(id) or Marks(), Injections(self._memories.database).last_evidence(id)
        table.put(id, Marks(marks.times + 1, NOISE_COST * max(marks.least_evidence, last)))
