"""What no hook reports, read from the session's transcript: failures, remarks, and for some hosts whole turns."""

import time

from gitmem import hosts, project
from gitmem.capture.intake import folder_of
from gitmem.capture.scrubbing import scrubbed
from gitmem.errors import GitmemError
from gitmem.events import Action, Event, Kind
from gitmem.hosts.transcripts import Reader
from gitmem.state.episodes import Episodes
from gitmem.state.sessions import Progress
from gitmem.store.memories import Memories


def events(store: Memories, progress: Progress, cause: Event) -> list[Event]:
    """Those that the recorder lacks at the hook event `cause`, scrubbed and in order."""
    turn = progress.turn
    lacks_prompt = not turn.id or not hosts.has_prompt_event(cause.host)
    lacks_answer = not cause.text if cause.kind is Kind.STOP else turn.open or not turn.answer
    of_session: list[Event] = []
    of_last_turn: list[Event] = []
    for event in _unread(store, progress, cause):
        if event.tool and event.tool.failed:
            of_session += [event] if event.tool.action is not Action.SKIP else []
        elif event.kind in (Kind.TITLE, Kind.REWIND):
            of_session.append(event)
        elif event.kind is Kind.PROMPT and not (turn.open and event.turn and _continues(of_last_turn, event)):
            of_last_turn = [event]
        elif event.tool and event.tool.action is Action.EDIT:
            of_last_turn.append(event._replace(tool=event.tool._replace(output="", command="")))
        elif event.kind in (Kind.REMARK, Kind.TODO) or (event.kind is Kind.ANSWER and lacks_answer):
            of_last_turn.append(event)
    # Prompts go first, since they may mark as private what the others hold.
    prompts = [scrubbed(store.home, event) for event in of_last_turn if event.kind is Kind.PROMPT and lacks_prompt]
    rest = [scrubbed(store.home, event) for event in of_last_turn if event.kind is not Kind.PROMPT]
    others = [scrubbed(store.home, event) for event in of_session]
    return [*prompts, *rest, *_without_known_failures(store, cause.session, others)]


def _continues(of_last_turn: list[Event], prompt: Event) -> bool:
    return bool(of_last_turn) and of_last_turn[0].turn == prompt.turn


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
    if not any(event.tool for event in found):
        return found
    recent = Episodes(store.database).recent_tools(session, 500)
    known = {(tool.action, tool.command, tool.paths) for tool in recent if tool.failed and not tool.call}
    return [each for each in found if not (tool := each.tool) or (tool.action, tool.command, tool.paths) not in known]
