"""Storing what the user says: once, and in place of what it overturns."""

from collections.abc import Sequence
from typing import Any

from gitmem.errors import Conflict, Refused
from gitmem.learn import known
from gitmem.learn.phrases import Statement, statements
from gitmem.learn.relation import Relation, rejects_something
from gitmem.memory.echo import without_echo
from gitmem.memory.model import GLOBAL, PERSONAL, TYPES, Memory, moment
from gitmem.memory.names import suffix
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories

MAX_REPEATS = 4  # after this many, saying it again changes nothing
MAX_CONFLICTS = 3
MAX_ANCESTORS = 5  # earlier answers that a new one goes on naming, so that the user can return to any
_MOST_IMPORTANCE = 0.9


def learn(store: Memories, prompt: str, *, turn: str, time: float) -> list[Memory]:
    """The memories that hold what this prompt says, whether new or known. Replaying a turn changes nothing."""
    said = statements(without_echo(drafts.scrub(prompt)))
    if not said or not store.settings.learning:
        return []
    learned: list[Memory | None] = []
    with store.one_look():
        for statement in said:
            try:
                learned.append(_learn(store, statement, turn, time))
            except (Refused, Conflict) as error:
                store.home.log(f"A statement was not learned. {error}")
    return [memory for memory in learned if memory]


def confirmed(memory: Memory, type: str = "fact") -> dict[str, Any]:
    """The changes that turn a belief, or what an agent wrote, into something the user stands behind."""
    believed = memory.extra.get("believed")
    type = believed if isinstance(believed, str) and believed in TYPES and believed != "session" else type
    return {"type": type if memory.type == "belief" else "", "believed": None, "by": None}


def _learn(store: Memories, statement: Statement, turn: str, time: float) -> Memory | None:
    repo = GLOBAL if statement.everywhere else store.repo
    id = known.learned_id(statement.text, store.caller.session, turn)
    for card in store.cards_with("session", store.caller.session):
        if card.id[-7:] == id[-7:]:  # A gate may have changed the rest.
            return store.load(card)
    if known.stays_gone(store, id, time):
        return None
    related = [
        (_weighed(relation, statement, old, repo), old) for relation, old in known.related(store, statement.text)
    ]
    overturned = [old for relation, old in related if relation == Relation.CONTRADICTS]
    doubted = [old for relation, old in related if relation == Relation.UNSURE]
    if any(old.created > moment(time) for old in overturned):
        return None  # An old transcript: the user has since changed their mind.
    repeated = (old for relation, old in related if relation == Relation.REPEATS and repo in (store.repo, old.repo))
    if twin := next(repeated, None):
        return _reinforce(store, twin, statement, turn, overturned)
    fields = {"id": id, "repo": repo, "turn": turn, "created": moment(time)}
    try:
        return _add(store, statement, fields, overturned, doubted)
    except Refused:
        if not overturned:
            raise
        return _add(store, statement, fields, [], overturned + doubted)  # A gate may be guarding the old one.


def _weighed(relation: Relation, statement: Statement, old: Memory, repo: str) -> Relation:
    """Some memories are not for a passing remark to remove."""
    protected = old.pinned or old.store != PERSONAL or old.repo != repo
    # A bare "use npm" may be meant for this once.
    offhand = not statement.explicit and statement.type == "preference" and not rejects_something(statement.text)
    return min(relation, Relation.UNSURE) if protected or (offhand and old.type != "belief") else relation


def _add(
    store: Memories,
    statement: Statement,
    fields: dict[str, Any],
    overturned: Sequence[Memory],
    doubted: Sequence[Memory],
) -> Memory:
    # Correcting what was settled settles the new answer too.
    sure = statement.explicit or any(old.type != "belief" for old in overturned)
    draft = drafts.new(
        store,
        statement.text,
        type=statement.type if sure else "belief",
        believed=None if sure else statement.type,
        importance=max((old.importance for old in overturned), default=None),
        supersedes=[id for old in overturned for id in (*old.supersedes[-MAX_ANCESTORS:], old.id)],
        conflicts=[old.id for old in doubted[:MAX_CONFLICTS]] or None,
        **fields,
    )
    return writing.change(store, [draft], overturned, reason=_reason(overturned), wait=False)[0]


def _reinforce(store: Memories, twin: Memory, statement: Statement, turn: str, overturned: Sequence[Memory]) -> Memory:
    repeats, mark = known.ids_under(twin, "repeated"), suffix(f"{store.caller.session} {turn}")
    counted = mark in repeats or (twin.session, twin.extra.get("turn")) == (store.caller.session, turn)
    if twin.store != PERSONAL or counted or (len(repeats) >= MAX_REPEATS and not overturned):
        return twin
    draft = drafts.revised(
        store,
        twin,
        repeated=[*repeats, mark],
        importance=max(twin.importance, min(round(twin.importance + 0.1, 2), _MOST_IMPORTANCE)),
        supersedes=[*twin.supersedes, *(old.id for old in overturned)],
        **confirmed(twin, statement.type),
    )
    subject = f"Reinforce: {twin.title}"
    return writing.change(store, [draft], overturned, subject=subject, reason=_reason(overturned), wait=False)[0]


def _reason(overturned: Sequence[Memory]) -> str:
    return f"Supersedes {', '.join(old.id for old in overturned)}." if overturned else ""
