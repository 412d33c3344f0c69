"""What was captured."""

import time
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from gitmem import hosts
from gitmem.api.verbs import Verbs, verb
from gitmem.capture import records, replay, spool, trouble
from gitmem.errors import GitmemError, NotFound
from gitmem.events import Action, Event, Kind
from gitmem.home import expand
from gitmem.hosts.transcripts import Reader
from gitmem.memory import record
from gitmem.memory.model import Card
from gitmem.state import sessions
from gitmem.state.episodes import Episode, Episodes
from gitmem.state.hosts import Deliveries, Delivery
from gitmem.state.prompts import Prompt, Prompts

_UNDER_WAY_SECONDS = 3600
_MOST_FOUND = 500


class Session(NamedTuple):
    id: str
    repo: str
    host: str
    title: str
    branch: str
    started: float
    records: list[Card]  # oldest first; a long session has several
    learned: list[Card]  # newest first


class Captured(NamedTuple):
    """What hooks left on this machine of one session."""

    id: str
    host: str
    prompts: list[Prompt]
    episodes: list[Episode]
    unrecorded: int  # events that are still in the spool, or that failed
    in_transcript: Counter[Kind]  # the main agent's events, by the host's own account


class Sessions(Verbs):
    def find(
        self, text: str = "", *, since: datetime | None = None, until: datetime | None = None, everywhere: bool = False
    ) -> list[Session]:
        """Those that have a record or taught something: the newest first, or the best match for `text`."""
        found = _grouped(self._memories.cards(everywhere=everywhere))
        if text := text.strip():
            hits = self._memories.search(text, limit=_MOST_FOUND, everywhere=everywhere)
            ids = [*(id for id in found if id.startswith(text)), *(hit.memory.session for hit in hits)]
            found = {id: found[id] for id in ids if id in found}
        start, end = since.timestamp() if since else float("-inf"), until.timestamp() if until else float("inf")
        return [session for session in found.values() if start <= session.started < end]

    def get(self, ref: str) -> Session:
        """By its id or the start of that, or by its record's id or suffix."""
        found = _grouped(self._memories.cards(everywhere=True))
        named = (id for id, each in found.items() if any(f"-{card.id}".endswith(f"-{ref}") for card in each.records))
        return found[_only(ref, [id for id in found if ref and id.startswith(ref)] or named)]

    def forget_turn(self, ref: str, turn: str | int) -> record.Turn:
        """Take a turn, named by its id or its number from 1, out of a record. What it taught stays."""
        self._memories.require_user("forget a turn")
        with self._memories.one_look():
            memory = self._memories.get(ref)
            turns = record.turns(memory.content) if memory.type == "session" else ()
            if not turns:
                raise GitmemError(f"{memory.id} is no session record, so it has no turns; forget it whole.")
            named = [each for number, each in enumerate(turns, 1) if str(turn) in (each.id, str(number))]
            if not named or record.is_emptied(named[0]):
                raise NotFound(f"{memory.id} has no turn {turn} left; `gitmem show {memory.id[-6:]}` has its turns.")
            records.empty_turn(self._memories, memory, named[0], "forgotten")
            return named[0]

    def working(self, host: str) -> list[str]:
        """The ids of that host's sessions in this repo whose turn is under way."""
        since = time.time() - _UNDER_WAY_SECONDS
        lately = sessions.Sessions(self._memories.database).latest(self._memories.repo, since=since)
        return [progress.session for progress in lately if progress.host == host and progress.turn.open]

    def deliveries(self) -> dict[str, Delivery]:
        """For each host that ever delivered an event, the last one."""
        return Deliveries(self._memories.database).all()

    def last_capture(self) -> Delivery | None:
        return max(self.deliveries().values(), default=None)

    def waiting(self) -> int:
        """How many events are yet to be recorded."""
        return len(spool.waiting(self._memories.home))

    def waiting_since(self) -> float:
        return spool.waiting_since(self._memories.home)

    def record_waiting(self) -> None:
        runtime, env = self._memories.runtime, self._memories.caller.env
        for lane in spool.lanes(runtime.home):
            replay.drain(runtime, lane, env, patience=10)

    trouble = verb(trouble.urgent)

    def captured(self, ref: str) -> Captured:
        """Of a session that hooks followed on this machine: by its id, the start of that, or `last`."""
        self._memories.require_user("read full prompts")
        database = self._memories.database
        ref = last.session if ref == "last" and (last := self.last_capture()) else ref
        followed = {progress.session: progress for progress in sessions.Sessions(database).starting_with(ref)}
        if not followed:
            raise NotFound(f"No hook on this machine has reported a session {ref[:80]!r}; check one that ran lately.")
        progress = followed[_only(ref, followed)]
        id, episodes = progress.session, Episodes(database).of(progress.session)
        host = progress.host or next((episode.host for episode in episodes), "")
        lane = spool.lane_of(Event(Kind.STOP, host, session=id))
        unrecorded = len(list(self._memories.home.spool.glob(f"{lane}-*")))
        events = self._transcript(host, id, progress.offsets) if host else ()
        kinds = Counter(e.kind for e in events if not e.agent and not (e.tool and e.tool.action is Action.SKIP))
        return Captured(id, host, Prompts(database).of(id), episodes, unrecorded, kinds)

    def _transcript(self, host: str, id: str, known_paths: Iterable[str]) -> Iterable[Event]:
        env = self._memories.caller.env
        files = hosts.get(host).transcripts(Path(expand("~", env)), env)
        paths = [*known_paths, *(str(file) for file in files if file.stem.endswith(id) or file.parent.name == id)]
        return Reader(host, paths[0]) if paths else ()


def _grouped(newest_first: list[Card]) -> dict[str, Session]:
    by_session: dict[str, list[Card]] = {}
    for card in newest_first:
        if card.session:
            by_session.setdefault(card.session, []).append(card)
    found = []
    for id, cards in by_session.items():
        own = [card for card in reversed(cards) if card.type == "session"]
        learned = [card for card in cards if card.type != "session"]
        first = own[0] if own else cards[-1]
        title = first.title if own else ""
        branch = str(first.marks.get("branch", ""))
        found.append(Session(id, first.repo, first.source, title, branch, cards[-1].created, own, learned))
    return {session.id: session for session in sorted(found, key=lambda each: (-each.started, each.id))}


def _only(ref: str, matching: Iterable[str]) -> str:
    ids = list(matching)
    if not ids:
        raise NotFound(f"No session matches {ref[:80]!r}; find its id with `gitmem list --type session`.")
    if len(ids) > 1 and ref not in ids:
        raise GitmemError(f"{ref!r} is the start of {len(ids)} sessions' ids; give more of it.")
    return min(ids)
