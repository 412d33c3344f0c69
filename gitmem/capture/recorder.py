"""Following a session turn by turn, whether its events come from hooks or from an old transcript."""

import os
from contextlib import suppress
from operator import itemgetter
from pathlib import Path

from gitmem.capture import records, rewinds, titles, unreported
from gitmem.capture.learning import Learning
from gitmem.capture.notes import live as notes
from gitmem.capture.scrubbing import MAX_ANSWER_CHARS, MAX_PROMPT_CHARS, MAX_TODOS, both_ends, scrubbed
from gitmem.errors import Refused
from gitmem.events import Action, Event, Kind, Tool
from gitmem.memory import record
from gitmem.memory.names import suffix
from gitmem.recall import handover
from gitmem.state.prompts import Prompt, Prompts
from gitmem.state.sessions import CurrentTurn, Progress, Sessions
from gitmem.store import episodes
from gitmem.store.anchors import relative
from gitmem.store.memories import Memories
from gitmem.text import one_line, shorten, timestamp

RECORDED_ANSWER_CHARS = 4000
MAX_SUBAGENT_CHARS = 1000
# These go into the record or, being calls, become episodes in `Learning`.
_KEPT_OTHERWISE = (Kind.PROMPT, Kind.REMARK, Kind.ANSWER, Kind.TOOL, Kind.TODO, Kind.TITLE)


class Recorder:
    """`store` is bound to the session and its project. Past sessions leave no episodes."""

    def __init__(self, store: Memories, *, live: bool, afresh: bool = False) -> None:
        self._store = store
        self._live = live
        self._session = store.caller.session
        saved = None if afresh else Sessions(store.database).get(self._session or store.repo, live=live)
        self._progress = saved or Progress(self._session or store.repo, live)
        self._progress.host, self._progress.repo = store.caller.source, store.repo
        self._progress.checkout = str(store.project.root or "")
        self._prompts = Prompts(store.database)
        self._record = records.Record(store, self._progress)
        self._learning = Learning(store, self._progress)
        self._rewinds: list[Event] = []

    @property
    def _turn(self) -> CurrentTurn:
        return self._progress.turn

    def take(self, event: Event, id: str = "") -> None:
        """`event` has been scrubbed. `id` names its episode."""
        progress = self._progress
        progress.time = max(event.time, progress.time)
        progress.ended = event.kind is Kind.SESSION_END
        progress.title = event.title or progress.title
        if self._live and unreported.is_due(self._turn, event):
            self._catch_up(event)
            event = scrubbed(self._store.home, event) if event.tool else event  # A prompt may have marked its text.
        if event.branch and not event.agent and event.kind is not Kind.PROMPT:
            progress.branch = event.branch
        if self._live and event.kind not in _KEPT_OTHERWISE:
            text = event.reason if event.kind in (Kind.STOP, Kind.SUBAGENT_STOP) else event.text or event.reason
            episodes.record(self._store, event._replace(text=text), id, self._turn.id)
        self._follow(event, id)

    def skip_turn(self, prompt: Event) -> None:
        """Pass over this prompt and all that follows it, up to the next."""
        self.end_turn()
        self._progress.turn = CurrentTurn(self._next_turn_id(prompt), is_skipped=True)

    def end_turn(self) -> None:
        """Take what the agent last said as the answer."""
        turn = self._turn
        is_new = turn.said not in turn.answer
        if is_new:
            # A stop hook or a finished background task can draw a second answer to one prompt.
            earlier = "" if turn.answer in turn.said else turn.answer
            turn.answer = f"{both_ends(earlier, MAX_ANSWER_CHARS)}\n\n{turn.said}".strip()
        if is_new or turn.open or self._progress.edits:
            turn.said, turn.open = "", False
            self.write_turn()

    def write_turn(self) -> None:
        """Put the turn into the record as it stands. It is written again if it goes on."""
        progress, turn = self._progress, self._turn
        turn.files = list(dict.fromkeys(turn.files + progress.edits))[: records.MAX_FILES]
        progress.edits = []
        turn.written_at = progress.time
        answer = both_ends(turn.answer or turn.said, RECORDED_ANSWER_CHARS)
        if self._live and turn.id:
            self._learning.note_sources()
        if turn.is_skipped or self._is_idle_talk(answer):
            return
        turn.id = turn.id or suffix(f"{progress.session} {answer}", 8)
        turn.title = turn.title or one_line(answer or "Edits")
        is_worth_listing = turn.began_with_todos or not all(todo.done for todo in progress.todos)
        todos = progress.todos if turn.changed_todos and is_worth_listing else []
        text = record.Parts(turn.remarks, answer, turn.results, todos, not turn.is_answered, turn.files).text()
        section = record.Turn(turn.id, timestamp(turn.started or progress.time), turn.title, text)
        turn.written = self._record.add(section._replace(taught=tuple(turn.taught)), turn.written)

    def save(self) -> int:
        """Write the record and the progress, last of all. Returns how many turns were added or changed."""
        written = self._record.save()
        for rewind in reversed(self._rewinds):  # Only now is it known what the new turn said again.
            with suppress(Refused):
                rewinds.take_back(self._store, self._progress, rewind)
        Sessions(self._store.database).put(self._progress)
        return written

    def _follow(self, event: Event, id: str = "") -> None:
        turn = self._turn
        match event.kind:
            case Kind.TITLE:
                self._progress.title = event.text or self._progress.title
            case Kind.REWIND:
                self._rewinds.append(event)
            case Kind.PROMPT if turn.open and event.turn and event.turn == turn.host_id:
                self._remark(event)
            case Kind.PROMPT if not event.agent:
                self._begin(event)
            case _ if turn.is_skipped:
                pass
            case Kind.REMARK:
                self._remark(event)
            case Kind.TOOL if event.tool and event.tool.action is not Action.SKIP:
                self._tool(event, event.tool, id)
            case Kind.TODO if not event.agent:
                self._update_todos(event)
            case Kind.ANSWER if not event.agent:
                self._answer(event)
            case Kind.SUBAGENT_STOP if event.text.strip() and turn.id:
                self._subagent_result(event.text)
            case Kind.STOP if not event.agent:
                self._answer(event)
                self.end_turn()
            case Kind.BEFORE_COMPACT:
                self._before_compaction(event)
            case Kind.SESSION_END:
                self.end_turn()

    def _catch_up(self, cause: Event) -> None:
        progress = self._progress
        for event in unreported.events(self._store, progress, cause):
            if event.kind is Kind.PROMPT:  # Hooks have reported this turn's edits ahead of its prompt.
                edits, progress.edits = progress.edits, []
                self._begin(event)
                progress.edits = edits
            elif not event.tool:
                self._follow(event)
            elif event.tool.failed:
                self._learning.from_call(event, event.tool, suffix(f"{event.session} {event.time} {event.tool}", 16))
            elif self._turn.open:
                self._note_edits(event, event.tool)
                self._turn.is_answered = False

    def _begin(self, event: Event) -> None:
        progress, key = self._progress, _prompt_key(event)
        is_delivered_twice = self._turn.open and self._turn.prompt_key == key and not self._turn.said
        if not event.text.strip() or is_delivered_twice:
            return
        if self._turn.id:
            self.end_turn()
        progress.branch = event.branch or progress.branch
        turn = progress.turn = CurrentTurn(self._next_turn_id(event), host_id=event.turn, prompt_key=key)
        if not self._live and self._record.is_emptied(turn.id):
            turn.is_skipped = True
            return
        turn.title, turn.started, turn.open = titles.of_turn(event.text), event.time, True
        turn.began_with_todos = not all(todo.done for todo in progress.todos)
        self._prompts.add(Prompt(self._session, turn.id, event.time, event.text, self._store.repo))
        self._learning.from_user(event)

    def _next_turn_id(self, prompt: Event) -> str:
        """The same on every replay of the session."""
        asked, key = self._progress.asked, _prompt_key(prompt)
        asked[key] = asked.get(key, 0) + 1
        return suffix(f"{prompt.session} {key} {asked[key]}", 8)

    def _remark(self, event: Event) -> None:
        """Both a hook and the transcript may bring it."""
        turn, line = self._turn, one_line(event.text, 300)
        if not turn.id:
            self._begin(event)
        elif line not in turn.remarks and _prompt_key(event) != turn.prompt_key:
            turn.remarks = [*turn.remarks, line][-20:]
            self._prompts.extend(self._session, turn.id, event.text[:MAX_PROMPT_CHARS])
            self._learning.from_user(event)
            if not turn.open:
                self.write_turn()

    def _answer(self, event: Event) -> None:
        turn = self._turn
        turn.is_answered = True
        if not event.text or event.text == turn.said or event.text in turn.answer:
            return
        turn.said = event.text
        if turn.id or self._live:
            self._learning.from_answer(event)

    def _tool(self, event: Event, tool: Tool, id: str) -> None:
        turn = self._turn
        turn.used_tools = True
        if turn.open and not event.agent:
            turn.is_answered = False
        self._note_edits(event, tool)
        self._learning.from_call(event, tool, id)

    def _note_edits(self, event: Event, tool: Tool) -> None:
        progress = self._progress
        if tool.action is not Action.EDIT or tool.failed:
            return
        for named in tool.paths:
            real = Path(os.path.realpath(os.path.join(event.cwd or event.folder, named)))
            if self._live and notes.is_hosts_note(self._store, real):
                notes.take(self._store, real)
                continue
            name = self._name_of(named, event)
            if name not in progress.edits and len(progress.edits) < records.MAX_FILES:
                progress.edits.append(name)
            if self._live:  # Another session that is about to edit this file is warned.
                by_time = sorted((progress.edited_at | {str(real): event.time}).items(), key=itemgetter(1))
                progress.edited_at = dict(by_time[-records.MAX_FILES :])

    def _update_todos(self, event: Event) -> None:
        known = {todo.id: todo for todo in self._progress.todos} if event.reason == "changes" else {}
        for todo in event.todos:
            if text := todo.text or (known[todo.id].text if todo.id in known else ""):
                known[todo.id] = todo._replace(text=text)
        self._progress.todos = list(known.values())[-MAX_TODOS:]
        self._turn.changed_todos = True

    def _subagent_result(self, text: str) -> None:
        turn, result = self._turn, shorten(text.strip(), MAX_SUBAGENT_CHARS)
        if result not in turn.results:
            turn.results = [*turn.results, result][-10:]
            if not turn.open:
                self.write_turn()

    def _before_compaction(self, event: Event) -> None:
        if self._turn.open:
            self.write_turn()
        if event.text.strip():
            id = suffix(f"{event.session} {self._turn.id} {event.text}", 8)
            self._prompts.add(Prompt(self._session, id, event.time, event.text, self._store.repo))
            self._record.add(record.Turn(id, timestamp(event.time), one_line(f"Compact: {event.text}"), ""))

    def _is_idle_talk(self, answer: str) -> bool:
        """Thanks and its reply, or a command that the host answered by itself."""
        turn = self._turn
        if not turn.id:  # Hooks can miss a prompt. A transcript without one is not the user's work.
            return not self._live or not (answer or turn.files)
        if turn.written or turn.used_tools or turn.files or turn.remarks or turn.results or turn.changed_todos:
            return False
        if handover.is_courtesy(turn.title):
            return len(answer) <= 200 and not turn.taught
        return turn.title.startswith("/") and not answer and not self._live

    def _name_of(self, named: str, event: Event) -> str:
        """From the project's top. A transcript from elsewhere names folders that mean nothing on this machine."""
        if root := self._store.project.root:
            path = os.path.join(event.cwd or event.folder, named)
            return relative(path, root) or path
        top = event.folder.replace("\\", "/").rstrip("/")
        return named.replace("\\", "/").removeprefix(f"{top}/") if top else named


def _prompt_key(event: Event) -> str:
    return suffix(" ".join(event.text.split()) or "-", 8)
