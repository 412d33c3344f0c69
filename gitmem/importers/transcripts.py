"""Past sessions, replayed through the recorder that live hooks use."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from gitmem import hosts
from gitmem.capture import intake
from gitmem.capture.notes.base import Source, Tally
from gitmem.capture.recorder import Recorder
from gitmem.capture.scrubbing import scrubbed
from gitmem.errors import GitmemError
from gitmem.events import Action, Event, Kind
from gitmem.hosts.transcripts import Reader
from gitmem.state.prompts import Prompt, Prompts
from gitmem.state.sessions import Sessions
from gitmem.state.transcripts import Bookmark, Bookmarks
from gitmem.store import forgetting, hand_edits, writing
from gitmem.store.memories import Memories
from gitmem.text import count, one_line

_MOST_OPEN = 16  # sessions at once; OpenCode keeps all of them in one file
_COMMITS_HELD = 100  # sessions whose commits wait in the journal, to land together
_TURNS_HELD = 1000  # before a session is written in part
_HOOK_DELAY_SECONDS = 3  # between a prompt's row and its hook
_COPYING_SECONDS = 60
_UNKNOWN_PROMPTS = "it has answers but no request that gitmem can read, as if from a newer version of its host"
_UNKNOWN_PROJECT = "its project is not known, and may be an excluded one; to import it anyway, name it with --repo"


def opening(source: Source) -> Event | None:
    """The first event, which names the session and its folder."""
    try:
        return next(iter(Reader(source.host, source.path)), None)
    except (GitmemError, OSError):
        return None  # Reported when the file is imported.


def is_read(store: Memories, source: Source) -> bool:
    return _bookmark(store, source).stamp == _stamp(source)


class Replay:
    def __init__(self, store: Memories, tally: Tally, advance: Callable[[int], None]) -> None:
        self._store = store
        self._tally = tally
        self._advance = advance
        self._open: dict[str, _Session | None] = {}  # None: passed over
        self._met: set[str] = set()
        self._excluded: dict[str, bool] = {}
        self._kinds: dict[Source, set[Kind]] = {}  # of the main agent's events in each file of a session
        self._gave_nothing: dict[str, list[Path]] = {}  # by the reason

    def run(self, sources: Iterable[Source]) -> None:
        for number, group in enumerate(self._by_session(sources), 1):
            with self._tally.reporting(group[0].path):
                self._read(group)
            self._open.clear()
            self._met.clear()
            self._kinds.clear()
            if number % _COMMITS_HELD == 0:
                writing.commit(self._store, self._store.personal)
        writing.commit(self._store, self._store.personal)
        for reason, paths in self._gave_nothing.items():
            others = f" and {count(len(paths) - 1, 'other file')}" if paths[1:] else ""
            self._tally.warnings.append(f"{paths[0]}{others} gave nothing: {reason}.")

    def _by_session(self, sources: Iterable[Source]) -> Iterator[list[Source]]:
        """A session's file with those of its subagents. The oldest comes first, so that a change of mind wins."""
        subagents: dict[str, list[tuple[float, Source]]] = {}
        mains: dict[str, list[tuple[float, Source]]] = {}
        for source in sources:
            if is_read(self._store, source):
                self._tally.known += 1
                self._advance(source.size)
            else:
                first = opening(source) or Event(Kind.SESSION_START, source.host, session=str(source.path))
                (subagents if first.agent else mains).setdefault(first.session, []).append((first.time, source))
        # A resumed session's file may open with a copy of the old one's rows, so main files are never interleaved.
        groups = [[main, *subagents.pop(session, ())] for session, files in mains.items() for main in files]
        return ([source for _, source in group] for group in sorted([*groups, *subagents.values()]))

    def _read(self, group: Sequence[Source]) -> None:
        stamps, excluded = list(map(_stamp, group)), self._tally.excluded
        readers = [Reader(source.host, source.path, _bookmark(self._store, source).offset) for source in group]
        from_start = not any(reader.offset for reader in readers)
        for event in heapq.merge(*map(self._events, group, readers), key=lambda event: event.time):
            if event.session not in self._open:
                self._begin(event, from_start)
            if (session := self._open[event.session]) and not (event.cwd and self._is_excluded(event.cwd)):
                session.take(event)
        while self._open:
            self._close_oldest()
        self._tally.damaged += sum(reader.damaged for reader in readers)
        # Of an excluded project not even the file's name is kept, and it is read again once it is let in.
        if excluded != self._tally.excluded or group[0].path in self._gave_nothing.get(_UNKNOWN_PROJECT, ()):
            return
        if from_start and (reason := _why_nothing(readers[0], self._kinds[group[0]])):
            self._gave_nothing.setdefault(reason, []).append(group[0].path)
            if reason == _UNKNOWN_PROMPTS:  # A later gitmem may do better.
                return
        for source, reader, stamp in zip(group, readers, stamps, strict=True):
            _bookmarks(self._store).put(_key(self._store, source), Bookmark(reader.offset, stamp))

    def _events(self, source: Source, reader: Reader) -> Iterator[Event]:
        kinds = self._kinds[source] = set()
        done, last = 0, Event(Kind.TITLE, source.host, time=source.path.stat().st_mtime)
        for event in reader:
            if (position := min(reader.offset, source.size)) > done + (1 << 18):
                self._advance(position - done)
                done = position
            kinds.add(Kind.SUBAGENT_STOP if event.agent else event.kind)
            folder = event.folder or str(source.project or "")
            last = event._replace(session=one_line(event.session, 200), folder=folder, time=event.time or last.time)
            yield last
        self._advance(source.size - done)
        if Kind.PROMPT in kinds and source.host in hosts.NAMES:
            title = hosts.get(source.host).read_title(str(source.path), last.session)
            yield Event(Kind.TITLE, source.host, session=last.session, folder=last.folder, text=title, time=last.time)

    def _begin(self, event: Event, from_start: bool) -> None:
        if len(self._open) >= _MOST_OPEN:
            self._close_oldest()
        first_meeting = event.session not in self._met
        self._met.add(event.session)
        self._open[event.session] = None
        if self._is_excluded(event.folder):
            self._tally.excluded += first_meeting
        elif (followed := Sessions(self._store.database).get(event.session)) and followed.turn.id:  # by hooks
            self._tally.known += first_meeting
        elif event.session in self._forgotten:
            self._tally.forgotten += first_meeting
        elif self._store.settings.excluded_projects and not (intake.folder_of(event.folder) or self._store.caller.repo):
            self._gave_nothing.setdefault(_UNKNOWN_PROJECT, []).append(Path(event.transcript))
        else:
            store = self._store.acting(cwd=intake.folder_of(event.folder), source=event.host, session=event.session)
            self._open[event.session] = _Session(store, afresh=from_start and first_meeting and not event.agent)

    def _close_oldest(self) -> None:
        if session := self._open.pop(next(iter(self._open))):
            session.close(self._tally)

    def _is_excluded(self, folder: str) -> bool:
        if folder not in self._excluded:
            self._excluded[folder] = self._store.acting(cwd=intake.folder_of(folder)).excluded
        return self._excluded[folder]

    @cached_property
    def _forgotten(self) -> set[str]:
        records = (item for item in forgetting.archived(self._store, everywhere=True) if "/session/" in item.key)
        return {hand_edits.placeholder(item.store_dir, item.key, item.read() or b"").session for item in records}


class _Session:
    def __init__(self, store: Memories, *, afresh: bool) -> None:
        self._store = store
        # Read afresh, a copy of a transcript gives the same turn ids, and so adds nothing.
        self._recorder = Recorder(store, live=False, afresh=afresh)
        self._prompts = self._turns = 0
        self._inherited: list[Prompt] | None = None if afresh else []  # the parent's, until the fork goes its own way
        self._forked_at = 0.0
        self._batch = ExitStack()
        self._batch.enter_context(store.one_look())
        self._known = self._learned()

    def take(self, event: Event) -> None:
        if (tool := event.tool) and tool.action is not Action.SHELL:
            # The rest would only go into an episode, and redacting it takes time.
            paths = tool.paths if tool.action is Action.EDIT else ()
            event = event._replace(tool=tool._replace(command="", output="", paths=paths))
        event = scrubbed(self._store.home, event)
        if event.kind is Kind.PROMPT and self._is_copy(event):
            self._recorder.skip_turn(event)
            return
        self._recorder.take(event)
        if event.kind is Kind.PROMPT:
            self._prompts += 1
            self._turns += 0 if self._prompts % _TURNS_HELD else self._recorder.save()

    def close(self, tally: Tally) -> None:
        self._recorder.end_turn()
        turns, learned = self._turns + self._recorder.save(), len(self._learned() - self._known)
        self._batch.close()
        tally.sessions += bool(turns)
        tally.turns += turns
        tally.added += learned
        tally.known += not turns
        tally.repos[self._store.repo] += bool(turns) + learned

    def _is_copy(self, prompt: Event) -> bool:
        """Whether a fork opens with it, having copied it from a session that is stored already."""
        prompts = Prompts(self._store.database)
        if prompt.reason:  # Codex names the parent, and stamps its rows anew.
            if self._inherited is None:
                self._inherited, self._forked_at = self._stored(prompts.of(prompt.reason)), prompt.time
            self._inherited = self._inherited if any(prompt.text in each.text for each in self._inherited) else []
            return bool(self._inherited) and prompt.time - self._forked_at < _COPYING_SECONDS
        near = prompts.between(prompt.time - _HOOK_DELAY_SECONDS, prompt.time + _HOOK_DELAY_SECONDS)
        same_words = [each for each in near if each.session != prompt.session and each.text.startswith(prompt.text)]
        followed = Sessions(self._store.database).get
        return any(each.time == prompt.time or followed(each.session) for each in self._stored(same_words))

    def _stored(self, prompts: list[Prompt]) -> list[Prompt]:
        return [prompt for prompt in prompts if self._store.cards_with("session", prompt.session)]

    def _learned(self) -> set[str]:
        return {c.id for c in self._store.cards_with("session", self._store.caller.session) if c.type != "session"}


def _why_nothing(reader: Reader, kinds: set[Kind]) -> str:
    if reader.is_housekeeping:
        return "the host ran it for its own housekeeping"
    if Kind.PROMPT in kinds:
        return ""
    if kinds & {Kind.ANSWER, Kind.STOP, Kind.TOOL}:
        return _UNKNOWN_PROMPTS
    if Kind.SUBAGENT_STOP in kinds:
        return "it is a subagent's, and its session's own transcript is missing or was read earlier"
    return "its rows are damaged" if reader.damaged else "it holds no request that gitmem can read"


def _bookmarks(store: Memories) -> Bookmarks:
    return Bookmarks(store.database, store.personal.identity)


def _bookmark(store: Memories, source: Source) -> Bookmark:
    return _bookmarks(store).get(_key(store, source)) or Bookmark(0, [])


def _key(store: Memories, source: Source) -> str:
    return f"{store.caller.repo}:{source.path}"


def _stamp(source: Source) -> list[int]:
    """SQLite writes to a file beside the database first."""
    files = (source.path, Path(f"{source.path}-wal"))
    return [fact for file in files if file.exists() for fact in (file.stat().st_size, file.stat().st_mtime_ns)]
