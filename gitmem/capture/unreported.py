"""What no hook reports, read from the session's transcript: failures, remarks, and for some hosts whole turns."""

import time

from gitmem import hosts, project
from gitmem.capture.intake import folder_of
from gitmem.capture.scrubbing import scrubbed
from gitmem.errors import GitmemError
from gitmem.events import Action, Event, Kind, Tool
from gitmem.hosts.transcripts import Reader
from gitmem.state.episodes import Episodes
from gitmem.state.sessions import CurrentTurn, Progress
from gitmem.store.memories import Memories


def is_due(turn: CurrentTurn, event: Event) -> bool:
    """Whether the transcript is to be read before this hook event is recorded."""
    if not event.transcript:
        return False
    if event.kind is Kind.PROMPT:  # The last turn was interrupted, or its answer reached the file late.
        is_remark = event.turn and event.turn == turn.host_id
        return bool(turn.id) and not turn.answer and not is_remark
    if event.kind is Kind.TOOL:
        return not turn.open and not hosts.has_prompt_event(event.host)
    return event.kind in (Kind.STOP, Kind.BEFORE_COMPACT, Kind.SESSION_END) and not event.agent


def events(store: Memories, progress: Progress, cause: Event) -> list[Event]:
    """Those that the recorder lacks at the hook event `cause`, scrubbed and in order."""
    turn = progress.turn
    lacks_prompt = not turn.id or not hosts.has_prompt_event(cause.host)
    lacks_answer = not cause.text if cause.kind is Kind.STOP else turn.open or not turn.answer
    of_session: list[Event] = []
    of_last_turn: list[Event] = []
    for event in _unread(store, progress, cause):
        is_edit = event.tool and event.tool.action is Action.EDIT
        if event.kind in (Kind.TITLE, Kind.REWIND) or (event.tool and event.tool.failed):
            of_session.append(event)
        elif event.kind is Kind.PROMPT:
            is_remark = turn.open and event.turn and of_last_turn and of_last_turn[0].turn == event.turn
            of_last_turn = of_last_turn if is_remark else [event]
        elif is_edit or event.kind in (Kind.REMARK, Kind.TODO) or (event.kind is Kind.ANSWER and lacks_answer):
            of_last_turn.append(event)
    # A prompt stands first, and so has marked as private what the others hold.
    lacking = [event for event in (*of_last_turn, *of_session) if lacks_prompt or event.kind is not Kind.PROMPT]
    found = [scrubbed(store.home, event) for event in lacking if not (event.tool and event.tool.action is Action.SKIP)]
    return _without_known_failures(store, cause.session, found)


def _unread(store: Memories, progress: Progress, cause: Event) -> list[Event]:
    lag = hosts.get(cause.host).transcript_lag if cause.kind is Kind.STOP else 0
    time.sleep(min(max(cause.time + lag - time.time(), 0), lag))
    reader = Reader(cause.host, cause.transcript, progress.offsets.get(cause.transcript, 0))
    excluded = store.settings.excluded_projects
    found: list[Event] = []
    try:
        for event in reader:
            is_cause = event.kind is cause.kind is Kind.PROMPT and scrubbed(store.home, event).text == cause.text
            if is_cause or event.time > cause.time + 1:  # The session has gone on since.
                return found
            if not project.is_excluded(folder_of(event.cwd or event.folder), excluded, store.caller.env):
                found.append(event._replace(session=cause.session, time=event.time or cause.time))
    except (GitmemError, OSError) as error:  # What the hooks brought is recorded all the same.
        store.home.log(f"{cause.transcript} was not read: {error}")
    progress.offsets[cause.transcript] = reader.offset
    return found


def _without_known_failures(store: Memories, session: str, found: list[Event]) -> list[Event]:
    """Some hosts give a call's id only in the transcript, so that its hook's report is known by its looks."""
    if not any(event.tool and event.tool.failed for event in found):
        return found
    recent = Episodes(store.database).recent_tools(session, 500)
    known = {_looks(tool) for tool in recent if tool.failed and not tool.call}
    return [event for event in found if not (event.tool and _looks(event.tool) in known)]


def _looks(tool: Tool) -> tuple[object, ...]:
    return tool.failed, tool.action, tool.command, tool.paths
