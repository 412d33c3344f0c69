"""Storing an error with what fixed it. A lesson holds commands, paths and the error's first words, never output."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from gitmem.errors import Conflict, Refused
from gitmem.events import Action, Tool
from gitmem.learn import errors, known
from gitmem.learn.commands import working_parts
from gitmem.memory.model import PERSONAL, Memory, moment
from gitmem.memory.names import new_id, suffix
from gitmem.store import drafts, writing
from gitmem.store.anchors import relative
from gitmem.store.memories import Memories
from gitmem.text import one_line

QUIET_SECONDS = 24 * 3600
MAX_FIXES = 3  # different ones, for one error
_OPEN = "unfixed:"  # the time of each failure that nothing has ended yet, by repo and signature


def observe(store: Memories, tool: Tool, earlier: Sequence[Tool], *, turn: str, time: float) -> Memory | None:
    """Look at a finished call; `earlier` are the session's calls before it, oldest first. Returns a new lesson."""
    if tool.action != Action.SHELL:
        return None
    ended = [earlier[at] for at in errors.ended_failures(tool, earlier)]
    if not (ended or errors.is_notable(tool)) or not store.settings.learning:
        return None
    try:
        with store.one_look():
            if tool.failed:
                return _recurring(store, tool, turn, time)
            for failure in ended:
                store.database.put(_open_key(store, failure), None)
            fix = errors.find_fix(tool, earlier)
            return _fixed(store, fix, turn, time) if fix else None
    except (Refused, Conflict) as error:
        store.home.log(f"A lesson was not stored. {error}")
        return None


def _fixed(store: Memories, fix: errors.Fix, turn: str, time: float) -> Memory | None:
    cards = store.cards_with("signature", errors.signature(fix.failure))
    lessons = [lesson for lesson in map(store.load, cards) if lesson]
    fixes = [lesson for lesson in lessons if not lesson.extra.get("unfixed")]
    remedy = suffix(errors.remedy(fix))
    recent = any(abs(time - lesson.created.timestamp()) < QUIET_SECONDS for lesson in fixes)
    if recent or len(fixes) >= MAX_FIXES or any(lesson.extra.get("remedy") == remedy for lesson in fixes):
        return None
    root = store.project.root
    inside = {path: relative(path, root) if root else "" for path in fix.edited}
    steps = [f"Run {_code(command)}" for command in fix.commands]
    steps += [f"Edit {_code(name or PurePath(path).name)}" for path, name in inside.items()]
    steps += [f"Use {_code(fix.instead)} instead"] if fix.instead else []
    solved = [old for old in lessons if old not in fixes and old.store == PERSONAL and not old.pinned]
    advice = "What fixed it:\n" + "\n".join(f"- {step}" for step in steps)
    fields = {"turn": turn, "remedy": remedy, "files": list(filter(None, inside.values()))}
    return _write(store, fix.failure, advice, time, solved, fields)


def _recurring(store: Memories, failure: Tool, turn: str, time: float) -> Memory | None:
    """A failure that no session has got past becomes a warning when a second session meets it."""
    if errors.is_slip(failure) or store.cards_with("signature", errors.signature(failure)):
        return None
    key, horizon = _open_key(store, failure), time - store.settings.episode_days * 86400
    if not known.first_time(store, f"{key}:{store.caller.session}"):
        return None
    if store.database.get(key, 0) < horizon:
        for rest in [rest for rest, when in store.database.under(_OPEN).items() if when < horizon]:
            store.database.put(_OPEN + rest, None)
        store.database.put(key, time)
        return None
    advice = "It has failed like this in more than one session, and no fix is known."
    return _write(store, failure, advice, time, [], {"turn": turn, "unfixed": "true", "importance": 0.3})


def _write(
    store: Memories, failure: Tool, advice: str, time: float, solved: Sequence[Memory], fields: dict[str, Any]
) -> Memory | None:
    signature, error = errors.signature(failure), errors.error_of(failure)
    lead = f"{working_parts(failure.command)[-1].program}: "
    title = drafts.scrub(one_line(lead + error.removeprefix(lead), 100))
    # All lessons on one error share their id up to the last part, so forgetting one keeps the others from coming.
    id = f"{new_id(title, store.repo + signature)}-{suffix(store.caller.session + advice)}"
    if store.cards_with("id", id) or known.stays_gone(store, id, time - QUIET_SECONDS):
        return None
    content = f"{_code(failure.command)} failed with {_code(error)}.\n\n{advice}"
    fields |= {"title": title, "signature": signature, "created": moment(time), "supersedes": [m.id for m in solved]}
    draft = drafts.new(store, content, type="lesson", id=id, tie=False, **fields)
    return writing.change(store, [draft], solved, wait=False)[0]


def _open_key(store: Memories, failure: Tool) -> str:
    return f"{_OPEN}{store.repo}:{errors.signature(failure)}"


def _code(text: str) -> str:
    return f"`` {text.strip()} ``" if "`" in text else f"`{text.strip()}`"
