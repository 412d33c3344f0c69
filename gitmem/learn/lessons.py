"""Keeping a fix with the errors that it cured: commands, paths and an error's first words, never other output."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from gitmem.errors import Conflict, Refused
from gitmem.events import Action, Tool
from gitmem.learn import errors, fixes
from gitmem.learn.commands import working_parts
from gitmem.learn.fixes import Fix, code
from gitmem.learn.keeping import may_change
from gitmem.memory import mentions
from gitmem.memory.markdown import title_of
from gitmem.memory.model import Card, Memory, moment
from gitmem.memory.names import new_id, suffix
from gitmem.redact import without_credentials
from gitmem.state.failures import Failure, UnfixedFailures
from gitmem.state.learned import Learned, Saying
from gitmem.store import drafts, forgetting, writing
from gitmem.store.anchors import relative
from gitmem.store.memories import Memories

MAX_FIXES = 3  # different ones, for one error
MAX_ERRORS = 50  # that one lesson lists


def observe(memories: Memories, tool: Tool, earlier: Sequence[Tool], *, turn: str, time: float) -> Memory | None:
    """Look at a finished call; `earlier` are the session's calls before it, oldest first. Returns a lesson it wrote."""
    if tool.action != Action.SHELL:
        return None
    ended = [earlier[at] for at in fixes.ended_failures(tool, earlier)]
    if not (ended or errors.is_notable(tool)) or not memories.settings.learning:
        return None
    try:
        with memories.one_look():
            if tool.failed:
                return _recurring(memories, tool, turn, time)
            for failure in ended:
                UnfixedFailures(memories.database).delete(f"{memories.repo}:{errors.signature(failure)}")
            fix = fixes.find_fix(tool, earlier)
            return _fixed(memories, fix, turn, time) if fix else None
    except (Refused, Conflict) as error:
        memories.home.log(f"A lesson was not stored. {error}")
        return None


def for_failure(memories: Memories, tool: Tool) -> list[Card]:
    """The lessons that can help with this error. Those that have cured the most errors come first."""
    cards = memories.cards_with("signature", errors.signature(tool))
    ranked = sorted(cards, key=lambda card: (-len(mentions.listed(card.marks["signature"])), -card.created))
    # `python` and `python3` fail under one signature, and "use `python3`" is no help to whoever just did.
    heeded = tuple(
        f"Use {code(' '.join(part.launcher[:length]))} instead of "
        for part in working_parts(tool.command)[-1:]
        for length in (1, len(part.launcher))
    )
    wanted = [card for card in ranked if not card.title.startswith(heeded) or ", and " in card.title]
    # Where one step was enough for this error, a longer repair that starts with it waits for its own error.
    longer = tuple(f"{card.title.removesuffix('.')}, " for card in wanted)
    return [card for card in wanted if not card.title.startswith(longer)]


def _fixed(memories: Memories, fix: Fix, turn: str, time: float) -> Memory | None:
    root = memories.project.root
    inside = {path: relative(path, root) if root else "" for path in fix.edited}
    steps = [f"run {code(without_credentials(command))}" for command in fix.commands]
    steps += [f"edit {code(name or PurePath(path).name)}" for path, name in inside.items()]
    advice = ", and ".join(filter(None, [*fix.changes, ", then ".join(steps)]))
    signatures = list(dict.fromkeys(map(errors.signature, fix.failures)))
    known = [card for signature in signatures for card in memories.cards_with("signature", signature)]
    warnings = {card.id: memories.load(card) for card in known if "unfixed" in card.marks}
    solved = [old for old in warnings.values() if old and may_change(memories, old)]
    if twin := _with_remedy(memories, suffix(advice)):
        return _extend(memories, twin, signatures, solved)
    if sum("unfixed" not in card.marks for card in memories.cards_with("signature", signatures[-1])) >= MAX_FIXES:
        return None
    content = f"{advice[0].upper()}{advice[1:]}.\n\nThis fixed it when {_what_failed(fix.failures[0])}."
    fields = {"turn": turn, "signature": signatures, "files": list(filter(None, inside.values()))}
    return _write(memories, content, suffix(advice), time, solved, fields)


def _extend(memories: Memories, lesson: Memory, signatures: list[str], solved: Sequence[Memory]) -> Memory | None:
    """The same fix has cured another error. The text stays, so that two machines never change it in two ways."""
    listed = mentions.listed(lesson.extra.get("signature"))
    more = [signature for signature in signatures if signature not in listed]
    if not more or len(listed) >= MAX_ERRORS:
        return None
    draft = drafts.revised(memories, lesson, signature=[*listed, *more])
    return writing.change(memories, [draft], solved, subject=f"Reinforce: {lesson.title}", wait=False)[0]


def _recurring(memories: Memories, failure: Tool, turn: str, time: float) -> Memory | None:
    """A failure that no session has got past becomes a warning when a second session meets it."""
    signature, unfixed = errors.signature(failure), UnfixedFailures(memories.database)
    if errors.is_slip(failure) or memories.cards_with("signature", signature):
        return None
    key = f"{memories.repo}:{signature}"
    first = unfixed.get(key)
    if not first or first.time < time - memories.settings.episode_days * 86400:
        unfixed.put(key, first := Failure(memories.caller.session, time))
    if first.session == memories.caller.session:
        return None
    content = f"{_what_failed(failure)}.\n\nIt has failed like this in more than one session, and no fix is known."
    fields = {"turn": turn, "signature": signature, "unfixed": "true", "importance": 0.3}
    return _write(memories, content, signature, time, [], fields)


def _write(
    memories: Memories, content: str, remedy: str, time: float, solved: Sequence[Memory], fields: dict[str, Any]
) -> Memory | None:
    content, session = drafts.scrub(content), memories.caller.session
    id, key = new_id(title_of(content), f"{session} {remedy}"), suffix(f"{memories.repo} {remedy}", 16)
    learned = Learned(memories.database, memories.personal.identity)
    # Nobody asks for a lesson, so one that the user has forgotten is never written again.
    if learned.get(key) or id in forgetting.Gone(memories) or memories.cards_with("id", id):
        return None
    fields |= {"remedy": remedy, "created": moment(time), "supersedes": [old.id for old in solved]}
    draft = drafts.new(memories, content, type="lesson", id=id, tie=False, **fields)
    lesson = writing.change(memories, [draft], solved, wait=False)[0]
    learned.put(key, Saying(key, session, lesson.id, time))
    return lesson


def _what_failed(failure: Tool) -> str:
    return f"{code(without_credentials(failure.command))} failed with {code(errors.error_of(failure))}"


def _with_remedy(memories: Memories, remedy: str) -> Memory | None:
    own = (memories.load(card) for card in memories.folders()[0].cards() if "signature" in card.marks)
    return next((lesson for lesson in own if lesson and lesson.extra.get("remedy") == remedy), None)
