"""Giving a session's words and calls to `learn`, and noting on each turn which memories came of it."""

from collections import deque
from collections.abc import Iterable
from functools import cache

from gitmem import project
from gitmem.events import Event, Tool
from gitmem.learn import closing, lessons, statements
from gitmem.memory.model import Card
from gitmem.state.episodes import Episodes
from gitmem.state.injections import Injections
from gitmem.state.sessions import Progress
from gitmem.store import episodes
from gitmem.store.memories import Memories

_CALLS_FOR_A_LESSON = 60
_MOST_TAUGHT = 50


class Learning:
    def __init__(self, store: Memories, progress: Progress) -> None:
        self._store = store
        self._progress = progress
        self._imported_calls: deque[Tool] = deque(maxlen=_CALLS_FOR_A_LESSON)
        self._default_branch = cache(lambda: project.default_branch(store.project))  # It may read every branch.

    def from_user(self, event: Event) -> None:
        learned = statements.learn(self._learner(), event.text, turn=self._progress.turn.id, time=event.time)
        self._note(memory.card() for memory in learned)

    def from_answer(self, event: Event) -> None:
        turn = self._progress.turn
        files = list(dict.fromkeys(turn.files + self._progress.edits))
        learned = closing.take(self._learner(), event.text, turn=turn.id, time=event.time, files=files)
        self._note(memory.card() for memory in learned)

    def from_call(self, event: Event, tool: Tool, id: str) -> None:
        """A live call is kept as the episode `id`, where the next one finds it."""
        turn = self._progress.turn
        if self._progress.live:
            earlier = Episodes(self._store.database).recent_tools(event.session, _CALLS_FOR_A_LESSON)
            if not episodes.record(self._store, event, id, turn.id):
                return
        else:
            earlier = list(self._imported_calls)
            self._imported_calls.append(tool)
        lessons.observe(self._learner(), tool, earlier, turn=turn.id, time=event.time)

    def note_sources(self) -> None:
        """What the agent saved during the turn and, if it only talked, what it was told for the prompt."""
        store, session, turn = self._store, self._progress.session, self._progress.turn
        saved = [card for card in store.cards_with("session", session) if card.created >= int(turn.started)]
        cards = [card for card in saved if "by" in card.marks and card.marks.get("turn", turn.id) == turn.id]
        told = [] if turn.files else Injections(store.database).for_prompt(session, turn.started)
        cards += [card for id in told for card in store.cards_with("id", id)]
        # A lesson grows as its error recurs, which says nothing against the turn that it came from.
        self._note(card for card in cards if card.type != "session" and "signature" not in card.marks)

    def _note(self, cards: Iterable[Card]) -> None:
        turn = self._progress.turn
        marks = {card.id: f"{card.id}@{card.digest[:6]}" for card in cards if " " not in card.id}
        kept = [mark for mark in turn.taught if mark.rpartition("@")[0] not in marks]
        turn.taught = [*kept, *marks.values()][:_MOST_TAUGHT]

    def _learner(self) -> Memories:
        """What is learned off the default branch says so."""
        branch = self._progress.branch
        default = branch and self._default_branch()
        return self._store.acting(branch=branch) if default and branch != default else self._store
