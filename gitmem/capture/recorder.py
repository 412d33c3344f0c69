"""Following a session turn by turn, whether its events come from hooks or from an old transcript."""

import os
import time
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gitmem import hosts, project
from gitmem.capture import intake, records
from gitmem.errors import Refused
from gitmem.events import Action, Event, Kind, Tool
from gitmem.hosts.transcripts import Reader
from gitmem.learn import extraction, lessons, statements
from gitmem.memory import record
from gitmem.memory.model import Card
from gitmem.memory.names import suffix
from gitmem.state.episodes import Episodes
from gitmem.store import episodes
from gitmem.store.anchors import relative
from gitmem.store.memories import Memories
from gitmem.text import one_line, shorten, timestamp

MAX_SUBAGENT_CHARS = 1000


@dataclass
class Progress:
    """Where a session stands. It is saved after each event, so that any process can take the next."""

    turn: str = ""
    prompt_key: str = ""
    title: str = ""
    started: float = 0
    time: float = 0
    open: bool = False
    said: str = ""  # the agent's latest words, until a stop makes them the answer
    answer: str = ""
    results: list[str] = field(default_factory=list)  # of subagents
    files: list[str] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)  # not yet given to a turn
    taught: list[str] = field(default_factory=list)
    written: str = ""  # the id under which this turn stands in the record
    asked: dict[str, int] = field(default_factory=dict)  # how often each prompt has come
    offsets: dict[str, int] = field(default_factory=dict)  # how far each transcript has been read


class Recorder:
    """`store` is bound to the session and its project. Past sessions leave no episodes and queue no extraction."""

    def __init__(self, store: Memories, *, live: bool) -> None:
        self._store = store
        self._live = live
        self._episodes = Episodes(store.database)
        self._key = f"{'session' if live else 'imported'}:{store.caller.session or store.repo}"
        self.progress = Progress(**store.database.get(self._key, {}))
        self._record = records.Record(store, live)
        self._recent: deque[Tool] = deque(maxlen=60)

    def take(self, event: Event, id: str = "") -> None:
        """`event` has been through `intake.scrubbed`."""
        now = self.progress
        now.time = max(event.time, now.time)
        if self._live and event.kind not in (Kind.PROMPT, Kind.ANSWER, Kind.TOOL):
            crumb = event.text if event.kind not in (Kind.STOP, Kind.SUBAGENT_STOP) else ""
            episodes.record(self._store, event._replace(text=crumb or event.reason), id, now.turn)
        match event.kind:
            case Kind.PROMPT if not event.agent:
                self._begin(event)
            case Kind.TOOL if event.tool and event.tool.action is not Action.SKIP:
                self._tool(event, event.tool, id)
            case Kind.ANSWER if not event.agent:
                now.said = event.text
            case Kind.SUBAGENT_STOP if event.text.strip():
                self._subagent_result(event.text)
            case Kind.STOP if not event.agent:
                self._stop(event)
            case Kind.BEFORE_COMPACT:
                self._before_compaction(event)
            case Kind.AFTER_COMPACT if self._live and event.text:
                extraction.consider(
                    self._store, turn=now.turn, prompt="", answer=event.text, compaction=True, time=now.time
                )
            case Kind.SESSION_END:
                self._read_transcript(event)
                self.end_turn()
                self._record.end(event.time)

    def end_turn(self) -> None:
        """Take what the agent last said as the answer."""
        now = self.progress
        if now.said and now.said not in now.answer:
            # A stop hook or a finished background task can draw a second answer to one prompt.
            earlier = "" if now.answer in now.said else shorten(now.answer, intake.MAX_ANSWER_CHARS - len(now.said))
            now.answer = f"{earlier}\n\n{now.said}".strip("…\n ")[: intake.MAX_ANSWER_CHARS] if earlier else now.said
        elif not now.open and not now.edits:
            return
        now.said, now.open = "", False
        self._write_turn()

    def save(self) -> int:
        """Write the record and the progress. Returns how many turns were added or changed."""
        written = self._record.save()
        self._store.database.put(self._key, asdict(self.progress))
        return written

    def _begin(self, event: Event) -> None:
        now, key = self.progress, suffix(" ".join(event.text.split()) or "-", 8)
        if not event.text.strip() or (now.open and now.prompt_key == key and not now.said):
            return
        if now.turn:
            self.end_turn()
        asked = now.asked | {key: now.asked.get(key, 0) + 1}
        turn = suffix(f"{event.session} {key} {asked[key]}", 8)
        now = self.progress = Progress(
            turn,
            key,
            one_line(event.text),
            event.time,
            event.time,
            True,
            edits=now.edits,
            asked=asked,
            offsets=now.offsets,
        )
        self._record.keep_prompt(turn, event)
        if self._store.settings.learning:
            with suppress(Refused):
                self._note_taught(
                    m.card() for m in statements.learn(self._store, event.text, turn=turn, time=event.time)
                )

    def _tool(self, event: Event, tool: Tool, id: str) -> None:
        earlier = self._episodes.recent_tools(event.session, 60) if self._live else list(self._recent)
        self._note_edits(event, tool)
        if self._live and not episodes.record(self._store, event, id, self.progress.turn):
            return
        self._recent.append(tool)
        if self._store.settings.learning:
            with suppress(Refused):
                if lesson := lessons.observe(self._store, tool, earlier, turn=self.progress.turn, time=event.time):
                    self._note_taught([lesson.card()])

    def _note_edits(self, event: Event, tool: Tool) -> None:
        for path in tool.paths if tool.action is Action.EDIT and not tool.failed else ():
            root, path = self._store.project.root, os.path.join(event.cwd or event.folder, path)
            name = (root and relative(path, root)) or path
            if name not in self.progress.edits and len(self.progress.edits) < records.MAX_FILES:
                self.progress.edits.append(name)

    def _note_taught(self, cards: Iterable[Card]) -> None:
        marks = {card.id: f"{card.id}@{card.digest[:6]}" for card in cards if " " not in card.id}
        kept = [mark for mark in self.progress.taught if mark.rpartition("@")[0] not in marks]
        self.progress.taught = [*kept, *marks.values()][:50]

    def _subagent_result(self, text: str) -> None:
        result = shorten(text.strip(), MAX_SUBAGENT_CHARS)
        if result not in self.progress.results:
            self.progress.results = [*self.progress.results, result][-10:]
            if not self.progress.open:
                self._write_turn()

    def _stop(self, event: Event) -> None:
        self._read_transcript(event)
        now = self.progress
        now.said, was_open = event.text or now.said, now.open
        self.end_turn()
        # A gate that refuses or rewrites a turn takes its prompt away, and then no LLM may read it either.
        if self._live and was_open and (prompt := self._record.prompt(now.turn)):
            extraction.consider(
                self._store, turn=now.turn, prompt=prompt, answer=now.answer, compaction=False, time=now.time
            )

    def _before_compaction(self, event: Event) -> None:
        self._read_transcript(event)
        if self.progress.open:
            self._write_turn()
        if event.text.strip():
            turn = suffix(f"{event.session} {self.progress.turn} {event.text}", 8)
            self._record.keep_prompt(turn, event)
            self._record.add(record.Turn(turn, timestamp(event.time), one_line(f"Compact: {event.text}"), ""))

    def _read_transcript(self, stop: Event) -> None:
        """Fill in what no hook reported: failures, and for some hosts the prompt or the answer."""
        if not self._live or not stop.transcript:
            return
        now, lag = self.progress, hosts.get(stop.host).transcript_lag
        time.sleep(min(max(stop.time + lag - time.time(), 0), lag))
        reader = Reader(stop.host, Path(stop.transcript), now.offsets.get(stop.transcript, 0))
        turn: list[Event] = []
        excluded = self._store.settings.excluded_projects
        for event in reader:
            if event.time > stop.time + 1:
                break  # This stop was spooled, and the session has since gone on.
            if project.is_excluded(intake.folder_of(event.cwd or event.folder), excluded, self._store.caller.env):
                continue
            event = event._replace(session=stop.session, time=event.time or stop.time)
            if event.tool and event.tool.failed:
                self._unreported_failure(intake.scrubbed(event))
            elif event.kind is Kind.PROMPT and not event.agent:
                turn = [event]
            elif (event.kind is Kind.ANSWER and not event.agent) or (event.tool and event.tool.action is Action.EDIT):
                turn.append(event._replace(tool=event.tool and event.tool._replace(output="", command="")))
        else:
            now.offsets[stop.transcript] = reader.offset
        for event in map(intake.scrubbed, turn):
            if event.kind is Kind.PROMPT and (not now.turn or not intake.has_prompt_event(stop.host)):
                edits, now.edits = now.edits, []
                self._begin(event)
                self.progress.edits = edits
            elif event.kind is Kind.ANSWER and self.progress.open:
                self.progress.said = event.text
            elif event.tool and self.progress.open:
                self._note_edits(event, event.tool)

    def _unreported_failure(self, event: Event) -> None:
        tool, known = event.tool, self._episodes.recent_tools(event.session, 500)
        # Some hosts give a call's id only in the transcript.
        if tool and tool.action is not Action.SKIP:
            if not any(old.failed and not old.call and old[1:4] == tool[1:4] for old in known):
                self._tool(event, tool, suffix(f"{event.session} {event.time} {tool}", 16))

    def _write_turn(self) -> None:
        now = self.progress
        now.files, now.edits = list(dict.fromkeys(now.files + now.edits))[: records.MAX_FILES], []
        answer = "\n\n".join([now.answer or now.said, *(f"Subagent: {result}" for result in now.results)])
        if not now.turn:
            if not answer.strip() and not now.files:
                return
            now.turn, now.title = suffix(f"{self._key} {answer}", 8), one_line(answer or "Edits")
        if self._live:
            self._note_taught(self._record.sources(now.started, only_talk=not now.files))
        text = record.turn_text(answer, now.files)
        turn = record.Turn(now.turn, timestamp(now.started or now.time), now.title, text, taught=tuple(now.taught))
        now.written = self._record.add(turn, now.written)
