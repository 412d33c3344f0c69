"""What a prompt gets: knowledge that bears on it, and seldom history."""

import re

from gitmem.index.tokens import tokens
from gitmem.memory.model import Card
from gitmem.recall import handover, past
from gitmem.recall.notes import Teller
from gitmem.recall.quoting import Group
from gitmem.search.excerpt import excerpt, marks
from gitmem.search.query import Query
from gitmem.search.vocabulary import FILLER
from gitmem.store import searching
from gitmem.store.searching import Hit

MAX_NOTE_CHARS = 900
MAX_SESSIONS = 2
RARE_HOLDERS = 3
# Bars for a match's evidence, which chance seldom takes to 1.
OPENING_BAR = 1.0
MID_TASK_BAR = 1.5  # Talk in the middle of a task touches on much, and the agent has had its rules.
AGENT_NOTE_COST = 0.2  # What agents note in passing is plentiful, and all in the words of the project.
PLAIN_HISTORY_BAR = 1.9  # for earlier work that tells of no cause and no correction
STANDOUT_BAR, STANDOUT_SCORE = 0.75, 7.5  # Less will do for a session that ranks far above the rest of the store.
PLAIN_HISTORY_SCORE = 12
RUNNER_UP = 0.85  # A second session needs this share of the first one's score, or strong evidence.

_LOOKS_BACK = re.compile(
    r"(?i)\b(?:last (?:time|week|night)|the other day|(?:previous|earlier|last) (?:conversation|chat|fix)"
    r"|(?:days?|weeks?|while) ago|(?:how|why|what|where|when) did we|(?:have|did)n['’]t we|(?:is|it['’]s) back"
    r"|remember (?:when|how|why|what)|(?:we|you) (?:already |once )?(?:fixed|discussed|decided|tried|hit|saw|solved)"
    r"|(?:from|in|like) (?:the|our|a) (?:last|previous|earlier) session|(?:from|like|did|had|this|that|it) yesterday)\b"
)
_IDENTIFIER = re.compile(
    r"\b(?=\w{8,60}\b)\w*?(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])\w*|\b[A-Z]{1,4}\d{3,5}\b|\bE[A-Z]{5,}\b"
)
_MOST_IDENTIFIERS = 8


def groups(teller: Teller, prompt: str, *, opens_task: bool) -> list[Group]:
    memories = teller.memories
    if handover.asks_to_continue(prompt):
        work = handover.in_full(memories) if opens_task else None
        notes = teller.of_handover(work, "you asked to go on")
        return [teller.through_gates(prompt, teller.untold(notes))]
    looks_back = bool(_LOOKS_BACK.search(prompt[:1000]))
    rare = [] if opens_task or looks_back else _rare_identifiers(teller, prompt)
    sessions: set[str] = set()

    def skip(card: Card) -> bool:
        if card.type != "session":
            return "unfixed" in card.marks or not teller.may_tell(card)
        if card.session and card.session == memories.caller.session:
            return True
        # Asked best first, so the weaker records leave their places to knowledge.
        sessions.update([card.id] if len(sessions) < MAX_SESSIONS else [])
        return card.id not in sessions

    found: dict[str, Group] = {}

    def find(query: Query) -> list[Hit]:
        # What was told still takes up its place, or a repeated prompt would dig up ever weaker matches.
        hits = searching.in_folders(memories, teller.folders, query)
        records = [hit for hit in hits if hit.memory.type == "session"]
        for hit in hits:
            if hit.evidence < teller.noise.get(hit.memory.id, 0):
                continue
            if hit not in records:
                notes = _knowledge(teller, hit, OPENING_BAR if opens_task else MID_TASK_BAR)
            elif hit.score >= RUNNER_UP * records[0].score or hit.evidence >= MID_TASK_BAR:
                notes = _history(teller, hit, rare, is_asked_for=looks_back)
            else:
                continue
            found[hit.memory.id] = [note._replace(evidence=hit.evidence) for note in notes]
        return [hit for hit in hits if found.get(hit.memory.id)]

    query = Query(
        prompt,
        limit=memories.settings.recall_limit,
        strict=True,
        least_evidence=STANDOUT_BAR,
        sessions=opens_task or looks_back or bool(rare),
        skip=skip,
    )
    return [found[hit.memory.id] for hit in searching.gated(memories, query, find)] if query.limit else []


def names_a_task(prompt: str) -> bool:
    """A greeting or an "ok" does not, so the prompt after it may still be the first of a task."""
    return not FILLER.issuperset(tokens(prompt[:300]))


def _knowledge(teller: Teller, hit: Hit, bar: float) -> Group:
    memory = hit.memory
    if hit.evidence < bar + (AGENT_NOTE_COST if "turn" in memory.extra else 0) or teller.host_files.hold_text(memory):
        return []
    part = excerpt(hit.passage, hit.terms, MAX_NOTE_CHARS) if len(memory.content) > MAX_NOTE_CHARS else ""
    return teller.untold(teller.group(memory, _why(hit), part, dated=True))


def _history(teller: Teller, hit: Hit, rare: list[str], *, is_asked_for: bool) -> Group:
    bar = STANDOUT_BAR if hit.score >= STANDOUT_SCORE else OPENING_BAR
    is_told = any(id == hit.memory.id for id, _ in teller.given)
    if hit.evidence < bar or is_told or (rare and not any(name in hit.passage for name in rare)):
        return []
    only_lessons = hit.evidence < PLAIN_HISTORY_BAR and hit.score < PLAIN_HISTORY_SCORE and not is_asked_for
    note = past.outcome(teller, hit, _why(hit), only_lessons=only_lessons)
    return [note] if note else []


def _rare_identifiers(teller: Teller, prompt: str) -> list[str]:
    """Names of errors and of code that only a few past turns hold."""
    names = list(dict.fromkeys(_IDENTIFIER.findall(prompt[:2000])))[:_MOST_IDENTIFIERS]
    return [name for name in names if 0 < searching.holders(teller.folders, name) <= RARE_HOLDERS]


def _why(hit: Hit) -> str:
    text = f"{hit.memory.title} {hit.passage[:600]}"
    words = list(dict.fromkeys(text[start:end].lower() for start, end in marks(text, hit.terms)))
    return (
        f"it shares words with the prompt: {', '.join(words[:6])}" if words else "it is close in meaning to the prompt"
    )
