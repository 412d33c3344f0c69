"""Telling of earlier work by how it ended. The turn that matches a prompt is often the one that was wrong."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from gitmem.index.tokens import tokens
from gitmem.memory import record
from gitmem.memory.record import Turn
from gitmem.recall.gist import gist
from gitmem.recall.notes import Teller
from gitmem.recall.quoting import Note, Section
from gitmem.recall.records import is_overruled, still_holds
from gitmem.search.vocabulary import COMMON, FILLER
from gitmem.store.searching import Hit
from gitmem.text import one_line

OUTCOME_CHARS = 450
MAX_FILES = 4
_FEW_TERMS = 2  # A request with no more than these leans on the turn before it.
_NEAR_TURNS = 3
_STORY_TURNS = 6

_OBJECTION = re.compile(
    r"(?i)\b(?:no|nope|not|never|wrong|still|instead|actually|revert|undo|stop|but|again|rather|mistake|scrap)\b|n['’]t\b"
)
_RETRACTION = re.compile(
    r"(?i)\b(?:I was wrong|my mistake|correction|real (?:root )?cause|actual (?:root )?cause|turn(?:s|ed) out"
    r"|misdiagnos\w+|revert\w+|(?:was|is)(?:n['’]t| not) the)\b"
)
_REFERS_BACK = re.compile(r"(?i)^\W*(?:\w+\W+){0,5}(?:it|that|this|those|these|them)\b")
_ADDITION = re.compile(
    r"(?i)^\W*(?:(?:ok(?:ay)?|thanks?(?: you)?|great|good|nice|perfect|cool|lgtm|please|can you|could you|let'?s)\W*)*"
    r"(?:$|(?:also|now|and|then)? ?(?:add (?:a |some )?(?:test|comment|doc)|commit|push|open a pr|create a pr|run the))"
)
_SCRATCH = re.compile(r"(?i)test|spec|tmp|scratch|\.json$|\.md$")


def outcome(teller: Teller, hit: Hit, why: str) -> Note | None:
    """None if what ended the thread may not be told, or says nothing."""
    turns = record.turns(hit.memory.content)
    at = next((at for at, turn in enumerate(turns) if turn.id == hit.turn), None)
    if at is None:  # A record written by hand.
        return teller.of_record(hit.memory, Section.HISTORY, gist(hit.passage, OUTCOME_CHARS), why)
    thread = _thread(turns, at)
    while len(thread) > 1 and _only_adds(thread[-1]):
        thread.pop()
    opening = next((turn for turn in reversed(turns[: at + 1]) if len(_terms(turn.title)) > _FEW_TERMS), turns[at])
    last, parts = thread[-1], record.parts(thread[-1].text)
    if turns.index(last) - at > _NEAR_TURNS and hit.terms.isdisjoint(_terms(f"{last.title} {parts.answer}")):
        return None  # The talk moved on to other things, and we cannot say how this one ended.
    said = gist(parts.answer, OUTCOME_CHARS)
    if not all(still_holds(teller.memories, turn) for turn in (opening, *thread)) or is_overruled(
        teller.memories, said
    ):
        return None
    if (last.taught and not parts.files) or not (said or parts.files or last is not turns[at]):
        return None  # A memory says it better, or there is nothing to say.
    files = _main_files(
        parts.files or [name for turn in thread for name in record.parts(turn.text).files], parts.answer
    )
    lines = {
        "Asked": opening.title,
        "Then": "" if last is opening else last.title,
        "The user added": one_line(" ".join(parts.remarks), 200),
        "Cut off at" if parts.is_cut_off else "Outcome": said,
        "Changed": ", ".join(files),
    }
    text = "\n".join(f"{name}: {value}" for name, value in lines.items() if value)
    return teller.of_record(hit.memory, Section.HISTORY, text, why, last.time[:10])


def story(teller: Teller) -> list[Note]:
    """The caller's own session, for after a compaction."""
    own = [
        card
        for card in teller.folders[0].cards_with("session", teller.memories.caller.session)
        if card.type == "session"
    ]
    for memory in teller.load(sorted(own, key=lambda card: -card.created)):
        turns = [turn for turn in record.turns(memory.content)[-_STORY_TURNS:] if still_holds(teller.memories, turn)]
        lines = [f"Asked: {turn.title}" for turn in turns]
        if turns and (said := gist(record.parts(turns[-1].text).answer, OUTCOME_CHARS)):
            lines.append(f"Outcome: {said}")
        lines += [f"Changed: {one_line(', '.join(memory.files), 300)}"] if memory.files else []
        return [teller.of_record(memory, Section.HANDOVER, "\n".join(lines), "this session so far")] if turns else []
    return []


def _thread(turns: Sequence[Turn], at: int) -> list[Turn]:
    """The turn and those that follow it up: at once, or coming back to its subject later."""
    thread, subject = (
        [turns[at]],
        _terms(f"{turns[at].title} {gist(record.parts(turns[at].text).answer, 2 * OUTCOME_CHARS)}"),
    )
    for before, turn in zip(turns[at:], turns[at + 1 :], strict=False):
        asked, answer = _terms(turn.title), record.parts(turn.text).answer[:600]
        objects = bool(_OBJECTION.search(turn.title) or _RETRACTION.search(answer))
        shared = len(asked & subject)
        if before is thread[-1]:
            leans_back = len(asked) <= _FEW_TERMS or bool(_REFERS_BACK.match(turn.title))
            follows = objects or leans_back or 3 * shared >= len(asked) or len(_terms(answer) & subject) > 3
        else:
            follows = shared > _FEW_TERMS or (objects and shared + len(_terms(answer) & subject) > 1)
        thread += [turn] if follows else []
    return thread


def _only_adds(turn: Turn) -> bool:
    """Thanks and chores leave the outcome as it was."""
    objects = _OBJECTION.search(turn.title) or _RETRACTION.search(record.parts(turn.text).answer)
    return bool(_ADDITION.match(turn.title)) and not objects


def _main_files(files: Sequence[str], answer: str) -> list[str]:
    """Those that the answer names come first, and tests and notes last."""

    def rank(name: str) -> tuple[bool, bool]:
        base = PurePosixPath(name).name
        return bool(_SCRATCH.search(base)), base not in answer

    return ["/".join(PurePosixPath(name).parts[-4:]) for name in sorted(dict.fromkeys(files), key=rank)[:MAX_FILES]]


def _terms(text: str) -> set[str]:
    return set(tokens(text)) - FILLER - COMMON
