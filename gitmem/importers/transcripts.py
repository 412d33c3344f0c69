"""Past sessions, replayed through the recorder that live hooks use."""

import heapq
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from gitmem import hosts
from gitmem.capture.intake import folder_of
from gitmem.capture.notes.base import Source, Tally
from gitmem.capture.recorder import Recorder
from gitmem.capture.scrubbing import scrubbed
from gitmem.errors import GitmemError
from gitmem.events import Event, Kind
from gitmem.hosts.transcripts import Reader
from gitmem.state.prompts import Prompt, Prompts
from gitmem.state.sessions import Sessions
from gitmem.state.transcripts import Bookmark, Bookmarks
from gitmem.store import forgetting, writing
from gitmem.store.memories import Memories
from gitmem.text import count, one_line

_FILES_A_BATCH = 100  # whose commits wait in the journal, to land together
_HOOK_DELAY_SECONDS = 3  # between a prompt's row and its hook
_COPYING_SECONDS = 60
_UNKNOWN_PROMPTS = "it has answers but no request that gitmem can read, as if from a newer version of its host"
_UNKNOWN_PROJECT = "its project is not known, and may be an excluded one; to import it anyway, name it with --repo"


def opening(source: Source) -> Event:
    """The first event, which names the session and its folder."""
    unknown = Event(Kind.SESSION_START, source.host, session=str(source.path))
    try:
        return next(iter(Reader(source.host, source.path)), unknown)
    except (GitmemError, OSError):
        return unknown  # The cause is reported when the file is imported.


class Replay:
    def __init__(self, store: Memories, tally: Tally) -> None:
        self._store = store
        self._tally = tally
        self._bookmarks = Bookmarks(store.database, store.personal.identity)
        self._is_excluded = cache(lambda folder: store.acting(cwd=folder_of(folder)).excluded)
        self._gave_nothing: dict[str, list[Path]] = {}  # by the reason

    def is_read(self, source: Source) -> bool:
        return self._bookmark(source).stamp == _stamp(source)

    def run(self, sources: Sequence[Source], advance: Callable[[int], None]) -> None:
        unread = [source for source in sources if not self.is_read(source)]
        self._tally.known += len(sources) - len(unread)
        advance(_size(sources) - _size(unread))
        groups = _with_subagents(unread)
        for start in range(0, len(groups), _FILES_A_BATCH):
            with self._store.one_look():
                for group in groups[start : start + _FILES_A_BATCH]:
                    with self._tally.reporting(group[0].path):
                        self._read(group, advance)
            writing.commit(self._store, self._store.personal)
        for reason, paths in self._gave_nothing.items():
            others = f" and {count(len(paths) - 1, 'other file')}" if paths[1:] else ""
            self._tally.warnings.append(f"{paths[0]}{others} gave nothing: {reason}.")

    def _read(self, group: Sequence[Source], advance: Callable[[int], None]) -> None:
        main, excluded_before = group[0].path, self._tally.excluded
        stamps = list(map(_stamp, group))
        readers = [Reader(source.host, source.path, self._bookmark(source).offset) for source in group]
        from_start = not any(reader.offset for reader in readers)
        sessions: dict[str, _Session | None] = {}  # OpenCode and Aider keep many in one file
        kinds: set[Kind] = set()  # of the main file's events
        streams = [_placed(source, reader, advance) for source, reader in zip(group, readers, strict=True)]
        try:
            for event in heapq.merge(*streams, key=lambda event: event.time):
                if event.transcript == str(main):
                    kinds.add(Kind.SUBAGENT_STOP if event.agent else event.kind)
                if event.session not in sessions:
                    afresh = from_start and not event.agent
                    sessions[event.session] = _Session(self._store, event, afresh) if self._wants(event) else None
                if (session := sessions[event.session]) and not (event.cwd and self._is_excluded(event.cwd)):
                    session.take(event, alongside=sessions)
        except (GitmemError, OSError):  # The file is damaged from here on. What came before is kept.
            self._close(sessions)
            raise
        self._close(sessions)
        self._tally.damaged += sum(reader.damaged for reader in readers)
        # Of an excluded project not even the file's name is kept, and it is read again once it is let in.
        if self._tally.excluded > excluded_before or main in self._gave_nothing.get(_UNKNOWN_PROJECT, ()):
            return
        if from_start and (reason := _why_nothing(readers[0], kinds)):
            self._gave_nothing.setdefault(reason, []).append(main)
            if reason == _UNKNOWN_PROMPTS:  # A later gitmem may do better.
                return
        for source, reader, stamp in zip(group, readers, stamps, strict=True):
            self._bookmarks.put(self._key(source), Bookmark(reader.offset, stamp))

    def _close(self, sessions: dict[str, "_Session | None"]) -> None:
        for session in filter(None, sessions.values()):
            session.close(self._tally)

    def _wants(self, first: Event) -> bool:
        """If not, the reason is counted."""
        followed_by_hooks = Sessions(self._store.database).get(first.session)
        if self._is_excluded(first.folder):
            self._tally.excluded += 1
        elif followed_by_hooks and followed_by_hooks.turn.id:
            self._tally.known += 1
        elif first.session in self._forgotten:
            self._tally.forgotten += 1
        elif self._store.settings.excluded_projects and not (folder_of(first.folder) or self._store.caller.repo):
            self._gave_nothing.setdefault(_UNKNOWN_PROJECT, []).append(Path(first.transcript))
        else:
            return True
        return False

    @cached_property
    def _forgotten(self) -> set[str]:
        records = (item for item in forgetting.archived(self._store, everywhere=True) if "/session/" in item.key)
        return {item.memory().session for item in records}

    def _bookmark(self, source: Source) -> Bookmark:
        return self._bookmarks.get(self._key(source)) or Bookmark(0, [])

    def _key(self, source: Source) -> str:
        return f"{self._store.caller.repo}:{source.path}"


class _Session:
    def __init__(self, store: Memories, first: Event, afresh: bool) -> None:
        self._store = store.acting(cwd=folder_of(first.folder), source=first.host, session=first.session)
        # Read afresh, a copy of a transcript gives the same turn ids, and so adds nothing.
        self._recorder = Recorder(self._store, live=False, afresh=afresh)
        self._inherited: list[Prompt] | None = None if afresh else []  # the parent's, until the fork goes its own way
        self._forked_at = 0.0
        self._learned_before = self._learned()
        if first.host in hosts.NAMES:
            title = hosts.get(first.host).read_title(first.transcript, first.session)
            self.take(Event(Kind.TITLE, first.host, session=first.session, text=title), alongside=())

    def take(self, event: Event, alongside: Container[str]) -> None:
        """`alongside` are the sessions of the same file, which are not stored until its end."""
        event = scrubbed(self._store.home, event)
        if event.kind is Kind.PROMPT and self._is_copy(event, alongside):
            self._recorder.skip_turn(event)
        else:
            self._recorder.take(event)

    def close(self, tally: Tally) -> None:
        self._recorder.end_turn()
        turns, learned = self._recorder.save(), len(self._learned() - self._learned_before)
        tally.sessions += bool(turns)
        tally.turns += turns
        tally.added += learned
        tally.known += not turns
        tally.repos[self._store.repo] += bool(turns) + learned

    def _is_copy(self, prompt: Event, alongside: Container[str]) -> bool:
        """Whether a fork opens with it, having copied it from a session that is stored already."""

        def stored(prompts: list[Prompt]) -> list[Prompt]:
            return [
                old for old in prompts if old.session in alongside or self._store.cards_with("session", old.session)
            ]

        prompts = Prompts(self._store.database)
        if prompt.reason:  # Codex names the parent, and stamps its rows anew.
            if self._inherited is None:
                self._inherited, self._forked_at = stored(prompts.of(prompt.reason)), prompt.time
            if not any(prompt.text in old.text for old in self._inherited):
                self._inherited = []
            return bool(self._inherited) and prompt.time - self._forked_at < _COPYING_SECONDS
        near = prompts.between(prompt.time - _HOOK_DELAY_SECONDS, prompt.time + _HOOK_DELAY_SECONDS)
        same_words = [old for old in near if old.session != prompt.session and old.text.startswith(prompt.text)]
        followed_by_hooks = Sessions(self._store.database).get
        return any(old.time == prompt.time or followed_by_hooks(old.session) for old in stored(same_words))

    def _learned(self) -> set[str]:
        return {c.id for c in self._store.cards_with("session", self._store.caller.session) if c.type != "session"}


def _with_subagents(sources: Sequence[Source]) -> list[list[Source]]:
    """Each session's file, with those of its subagents. The oldest comes first, so that a change of mind wins."""
    subagents: dict[str, list[tuple[float, Source]]] = {}
    mains: dict[str, list[tuple[float, Source]]] = {}
    for source in sources:
        first = opening(source)
        (subagents if first.agent else mains).setdefault(first.session, []).append((first.time, source))
    # A resumed session's file may open with a copy of the old one's rows, so main files are never interleaved.
    groups = [[main, *subagents.pop(session, ())] for session, files in mains.items() for main in files]
    return [[source for _, source in group] for group in sorted([*groups, *subagents.values()])]


def _placed(source: Source, reader: Reader, advance: Callable[[int], None]) -> Iterator[Event]:
    """Its events, each with a folder and a time where the rows name none."""
    time, done = source.path.stat().st_mtime, 0
    for event in reader:
        if (position := min(reader.offset, source.size)) > done:
            advance(position - done)
            done = position
        time, folder = event.time or time, event.folder or str(source.project or "")
        yield event._replace(session=one_line(event.session, 200), folder=folder, time=time)
    advance(source.size - done)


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


def _size(sources: Sequence[Source]) -> int:
    return sum(source.size for source in sources)


def _stamp(source: Source) -> list[int]:
    """SQLite writes to a file beside the database first."""
    files = (source.path, Path(f"{source.path}-wal"))
    return [fact for file in files if file.exists() for fact in (file.stat().st_size, file.stat().st_mtime_ns)]
