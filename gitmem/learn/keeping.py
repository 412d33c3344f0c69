"""Storing what a turn taught: once, however often it is said or replayed, and never in place of a guess."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gitmem.errors import Busy, GitmemError, Refused
from gitmem.learn import conflicts
from gitmem.learn.wording import wording
from gitmem.memory.markdown import title_of
from gitmem.memory.mentions import listed
from gitmem.memory.model import GLOBAL, PERSONAL, TYPES, Memory, digest_of, moment
from gitmem.memory.names import new_id, suffix
from gitmem.state.injections import Repeats
from gitmem.state.learned import Learned, Saying
from gitmem.state.notices import Notices
from gitmem.store import drafts, forgetting, writing
from gitmem.store.memories import Memories
from gitmem.sync import trust
from gitmem.text import one_line

MAX_REPEATS = 20  # sessions that a memory's file lists
MAX_FILES = 12
MOST_IMPORTANCE = 0.9  # that repeating can give


class Note(NamedTuple):
    text: str  # redacted already
    type: str
    turn: str
    time: float
    by_agent: bool
    doubtful: bool = False  # kept as a belief
    everywhere: bool = False
    replaces: tuple[str, ...] = ()  # ids, or their suffixes
    files: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()


def keep_all(memories: Memories, notes: Sequence[Note]) -> list[Memory]:
    """The memories that hold these notes, whether new or known. The user is told of any that could not be saved."""
    if not notes or memories.excluded:
        return []
    kept, memories = [], memories.acting(agent=False)  # Each note says whose rights it has.
    with memories.one_look():
        for note in notes:
            try:
                kept += _keep(memories, note)
            except Busy:
                raise  # The caller tries the whole turn again.
            except GitmemError as error:
                tell_unsaved(memories, note.text, str(error))
    return kept


def tell_unsaved(memories: Memories, text: str, cause: str) -> None:
    # The words are left out: a gate may have refused them so that they are kept nowhere.
    topic = f"unsaved:{suffix(memories.caller.session + text, 12)}"
    message = f"Something meant to be remembered was not saved. {one_line(drafts.scrub(cause), 300)}"
    Notices(memories.database).add(topic, message, memories.repo)


def confirmed(memory: Memory, type: str = "fact") -> dict[str, Any]:
    """The changes that turn a belief, or what an agent wrote, into something that the user stands behind."""
    believed = memory.extra.get("believed")
    type = believed if isinstance(believed, str) and believed in TYPES and believed != "session" else type
    return {"type": type if memory.type == "belief" else "", "believed": None, "by": None}


def may_change(memories: Memories, memory: Memory) -> bool:
    """Whether what is learned may change or replace this memory without the user's word."""
    guarded = memory.pinned or memory.enforced
    return (memory.store, memory.repo) == (PERSONAL, memories.repo) and not guarded


def with_id(memories: Memories, id: str) -> list[Memory]:
    """Several, if the user has kept a copy of a shared memory."""
    return list(filter(None, map(memories.load, memories.cards_with("id", id))))


def named(memories: Memories, ref: str) -> Memory | None:
    """Only an exact id or suffix counts, and only if it names one memory."""
    cards = memories.cards_with("id", ref) or memories.cards_with("suffix", ref.lower())
    return memories.load(cards[0]) if len(cards) == 1 and cards[0].type != "session" else None


def _keep(memories: Memories, note: Note) -> list[Memory]:
    """The memory that holds the note, or none if the user has forgotten it."""
    session, words = memories.caller.session, wording(note.text)
    learned, gone = Learned(memories.database, memories.personal.identity), forgetting.Gone(memories)
    wording_hash = suffix(f"{memories.repo} {words}", 16)
    key = suffix(f"{session} {wording_hash} {note.replaces}", 16)
    # A replayed hook looks like a new turn, so it is the session that says a thing once.
    if before := learned.get(key):
        return with_id(memories, before.memory)[:1]
    id = new_id(title_of(note.text), f"{session} {note.text}")[:-3] + suffix(f"{session} {note.turn}", 3)
    if (written := with_id(memories, id)) or id in gone:
        return written[:1]  # Another machine has taken in this very turn, or this one did before it lost its state.

    same = map(memories.load, memories.cards_with("digest", digest_of(note.text)))
    near = [memory for memory in (*same, *conflicts.neighbours(memories, note.text)) if memory]
    twin = next((memory for memory in near if _can_stand_for(memories, memory, note, words)), None)
    targets = [old for ref in note.replaces if (old := named(memories, ref)) and old != twin]
    # Words that were said before their memory was forgotten or purged do not bring it back.
    ends = (gone.since(said.memory) if said.memory else said.time for said in learned.with_wording(wording_hash))
    if not (twin or targets) and any(end > note.time for end in ends):
        return []
    rivals = conflicts.among(note.text, {memory.id: memory for memory in near if memory not in targets}.values())

    def write(going: list[Memory]) -> Memory:
        """The targets that are not `going` stay, and wait in review."""
        staying = [old.id for old in targets if old not in going]
        if twin:
            return _reinforce(memories, twin, note, going, staying)
        return _add(memories, note, id, going, staying, rivals)

    going = [old for old in targets if not note.doubtful and may_change(memories, old)]
    try:
        memory = write(going)
    except Refused:
        if not going:
            raise
        memory = write([])  # A gate may be guarding the old one.
    if twin:
        Repeats(memories.database).said_again(twin.id, session, note.turn)
    learned.put(key, Saying(wording_hash, session, memory.id, note.time))
    return [memory]


def _add(memories: Memories, note: Note, id: str, going: list[Memory], staying: list[str], rivals: list[str]) -> Memory:
    # `import --repo` is the user's own choice of a place, which an agent's rights would not reach.
    writer = memories.acting(agent=note.by_agent and not memories.caller.repo)
    draft = drafts.new(
        writer,
        note.text,
        id=id,
        repo=GLOBAL if note.everywhere else writer.repo,
        type="belief" if note.doubtful else note.type,
        believed=note.type if note.doubtful else None,
        by="agent" if note.by_agent else None,
        turn=note.turn or None,
        created=moment(note.time),
        files=note.files[:MAX_FILES],
        tags=list(dict.fromkeys([*note.tags, *(tag for old in going for tag in old.tags)])),
        importance=max((old.importance for old in going), default=None),
        supersedes=[old.id for old in going],
        conflicts=[*staying, *rivals] or None,
        replaces=staying or None,
    )
    return _save(writer, draft, going, staying)


def _reinforce(memories: Memories, twin: Memory, note: Note, going: list[Memory], staying: list[str]) -> Memory:
    if note.by_agent and not may_change(memories, twin):
        writing.change(memories, remove=going, reason=f"Superseded by {twin.id}.", wait=False)
        return twin
    session, sessions = memories.caller.session, listed(twin.extra.get("repeated"))
    fields: dict[str, Any] = {}
    if session not in (twin.session, *sessions) and len(sessions) < MAX_REPEATS:
        fields["repeated"] = [*sessions, session]
        fields["importance"] = max(twin.importance, min(round(twin.importance + 0.1, 2), MOST_IMPORTANCE))
    if not note.by_agent:
        fields |= confirmed(twin, note.type)
    elif twin.type == "belief" and not note.doubtful:
        fields |= confirmed(twin, note.type) | {"by": "agent"}
    may_retype = twin.type in ("fact", "insight") and (not note.by_agent or "by" in twin.extra)
    if note.type == "preference" and may_retype and not note.doubtful:
        fields["type"] = note.type  # Or it would still not be given as a rule.
    if going:
        fields["supersedes"] = [*twin.supersedes, *(old.id for old in going)]
    if staying:
        fields |= {"conflicts": [*listed(twin.extra.get("conflicts")), *staying], "replaces": staying}
    if twin.extra.get("branch") and not memories.caller.branch:
        fields["branch"] = None  # It holds on the default branch too.
    draft = drafts.revised(memories, twin, **fields)
    if draft.memory.revision == twin.revision:
        return twin
    return _save(memories, draft, going, staying, f"Reinforce: {twin.title}")


def _save(writer: Memories, draft: drafts.Draft, going: list[Memory], staying: list[str], subject: str = "") -> Memory:
    reason = f"Supersedes {', '.join(old.id for old in going)}." if going else ""
    saved = writing.change(writer, [draft], going, subject=subject, reason=reason, wait=False)[0]
    if staying:
        message = "An agent wants to replace a memory, and only you may. Both stay until you run `gitmem review`."
        Notices(writer.database).add(f"replaces:{saved.id[-6:]}", message, writer.repo)
    return saved


def _can_stand_for(memories: Memories, memory: Memory, note: Note, words: str) -> bool:
    in_force = not memory.expires or memory.expires > moment(note.time)
    reaches = memory.repo == GLOBAL or not note.everywhere
    # A team's rule can change or go, so the user's own words never depend on one.
    heeded = note.by_agent and trust.accepted(memories, memory) and not trust.muted(memories, memory)
    own = memory.store == PERSONAL or heeded
    return in_force and reaches and own and memory.type != "session" and wording(memory.content) == words
