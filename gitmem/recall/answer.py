"""The reply to one event: what the agent is told, and the line that the user sees."""

from collections.abc import Sequence
from contextlib import suppress

from gitmem import hosts
from gitmem.errors import Refused
from gitmem.events import Action, Event, Kind, Reply
from gitmem.recall import action, handover, past, prompt, start
from gitmem.recall.notes import Teller
from gitmem.recall.quoting import Group, Note, fitted, quote, render
from gitmem.state.injections import Injection, Injections, Occasion
from gitmem.state.notices import Notices
from gitmem.state.prompts import Prompts
from gitmem.state.told import Start, Starts
from gitmem.state.usage import Used
from gitmem.store import enforced
from gitmem.store.memories import Memories
from gitmem.sync import trust

_STARTS = (Kind.SESSION_START, Kind.SUBAGENT_START)
_MOST_NOTICES = 3


def answer(memories: Memories, event: Event, warnings: Sequence[str] = (), *, unrecorded: bool = False) -> Reply:
    """`warnings` say what has been failing out of sight. The user must hear of them, if need be from the agent.

    `unrecorded` says that other sessions' events still wait, which may teach something.
    """
    owed = _start_owed(memories, event)
    relayed = f"Tell the user that gitmem needs attention: {quote(' '.join(warnings))}" if warnings else ""
    texts, notices = [render([], relayed)], list(warnings)
    if event.room and (owed or event.kind is Kind.PROMPT or _may_call_for_something(event)):
        with suppress(Refused), memories.one_look():
            if owed and (unrecorded or not all(folder.is_level for folder in memories.folders())):
                _owe_the_rest(memories, event)
            told, summary = _tell(memories, event, owed, event.room - len(texts[0].encode()) - 100)
            texts.insert(0, told)
            notices += [summary, *trust.notices(memories)] if summary else []
    if event.shows_notice and not event.scripted and not event.agent and not event.tool:
        notices += _waiting_notices(memories)
    notice = " ".join(notices)
    return Reply("\n".join(filter(None, texts)), notice=notice and f"gitmem: {notice}")


def take_back(memories: Memories, event: Event) -> None:
    """The host stopped waiting. What it missed may come again, and a session's start does with the next event."""
    Injections(memories.database).take_back(event.session, event.time)
    starts = Starts(memories.database)
    if (state := starts.get(_key(event))) and state.given_at == event.time:
        starts.put(_key(event), state._replace(owed=state.given))


def log(memories: Memories, event: Event, told: Sequence[tuple[Occasion, Note]], chars: int) -> None:
    where = (event.time, event.session, event.agent, memories.repo, event.kind)
    rows = [Injection(*where, n.id, n.why, chars, occasion, n.digest, n.line[2:], n.evidence) for occasion, n in told]
    used = {note.id: event.time for occasion, note in told if occasion is not Occasion.START}
    memories.runtime.last_used.update(used)
    with memories.database.transaction():
        Injections(memories.database).add(rows)
        Used(memories.database).note(used)


def _may_call_for_something(event: Event) -> bool:
    return bool(event.tool and (event.tool.failed or event.tool.paths or event.tool.action is Action.SHELL))


def _tell(memories: Memories, event: Event, owed: str, room: int) -> tuple[str, str]:
    """The context, and for a session's start the line that tells the user what was loaded."""
    teller = Teller(memories, Injections(memories.database).in_context(event.session, event.agent))
    if not event.tool:
        enforced.note_project(memories)
    opening = _opening(teller, event, owed, room) if owed else start.Start("", [], "")
    teller.given |= {(note.id, note.digest) for note in opening.notes}
    paths = action.paths_of(teller, event)
    clash = quote(handover.clash(memories, event, paths)) if paths else ""
    groups = _called_for(teller, event, paths, compacted=owed == "compact")
    notes = fitted(groups, memories.settings.recall_max_chars, room - len(opening.text.encode()), clash)
    text = "\n".join(filter(None, (opening.text, render(notes, clash))))
    told = [(Occasion.START, note) for note in opening.notes]
    told += [(Occasion.TOOL if event.tool else Occasion.PROMPT, note) for note in notes]
    if told:
        log(memories, event, told, len(text))
    is_fresh = owed == "start" and not event.agent and not event.scripted and event.reason != "resume"
    return text, opening.summary if is_fresh else ""


def _opening(teller: Teller, event: Event, owed: str, room: int) -> start.Start:
    memories = teller.memories
    work = past.story(teller) if owed == "compact" and not event.agent else []
    if owed == "start" and not event.agent and event.reason != "resume":
        work = teller.of_handover(handover.for_start(memories), "where work stood on this branch")
    # A subagent's lines do not count, and a script may want its answer in an exact format.
    ask = memories.settings.learning and not event.agent and not event.scripted and owed != "resume"
    return start.build(teller, room, ask=ask, work=work)


def _called_for(teller: Teller, event: Event, paths: Sequence[str], *, compacted: bool) -> list[Group]:
    if event.tool:
        return action.groups(teller, event, event.tool, paths)
    if event.kind is not Kind.PROMPT and not compacted:
        return []
    earlier = [old.text for old in Prompts(teller.memories.database).of(event.session) if old.time != event.time]
    if event.kind is Kind.PROMPT:
        return prompt.groups(teller, event.text, opens_task=not any(map(prompt.names_a_task, earlier)))
    return prompt.groups(teller, "\n".join(earlier[-2:]), opens_task=False) if earlier else []


def _waiting_notices(memories: Memories) -> list[str]:
    notices = Notices(memories.database)
    waiting = dict(list(notices.waiting(memories.repo).items())[:_MOST_NOTICES])
    for topic in waiting:
        notices.mark_shown(topic)
    return [notice.text for notice in waiting.values()]


def _key(event: Event) -> str:
    return f"{event.session}:{event.agent}"


def _owe_the_rest(memories: Memories, event: Event) -> None:
    """This start may lack rules, as after a clone or a large pull. The next event then adds what it can."""
    starts = Starts(memories.database)
    if state := starts.get(_key(event)):
        starts.put(_key(event), state._replace(owed="resume"))


def _start_owed(memories: Memories, event: Event) -> str:
    """`start`, `resume` or `compact` if one is due. Where its event can carry no context, a later one does."""
    starts = Starts(memories.database)
    known = starts.get(_key(event))
    before = known or Start()
    owed, compacting = before.owed, before.compacting
    if event.kind is Kind.BEFORE_COMPACT or (event.kind is Kind.AFTER_COMPACT and not compacting):
        owed = "compact"
    elif event.kind in _STARTS:
        is_resumed = event.reason == "resume" and before.given
        owed = "compact" if event.reason == "compact" else "resume" if is_resumed else "start"
    elif not known and event.session and hosts.starts_late(event.host):
        owed = "start"  # Its start event is skipped, or may have gone to the spool unanswered.
    elif not owed and before.repo not in ("", memories.repo):
        owed = "resume"  # It was started above several repositories, and has gone into another.
    if owed != before.owed and (owed == "compact" or event.reason == "clear"):
        Injections(memories.database).lose_context(event.session, event.agent)
    if event.kind in (Kind.BEFORE_COMPACT, Kind.AFTER_COMPACT) or event.reason == "compact":
        compacting = event.kind is not Kind.AFTER_COMPACT
    after = before._replace(owed="" if event.room else owed, compacting=compacting)
    if owed and event.room:
        after = after._replace(given=owed, given_at=event.time, repo=memories.repo)
    if after != before:
        starts.put(_key(event), after._replace(time=event.time))
    return owed
