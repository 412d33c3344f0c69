"""Telling of earlier work by how it ended. The turn that matches a prompt is often the one that was wrong."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePosixPath

from gitmem.index.tokens import tokens
from gitmem.memory import record
from gitmem.memory.record import Turn
from gitmem.recall.gist import gist, tells_a_cause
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
    r"(?:$|(?:also|and|now|next|then|commit|push|(?:open|create|make) a (?:pr|commit)|add (?:a |some )?tests?)\b)"
)
_SCRATCH = re.compile(r"(?i)test|spec|tmp|scratch|\.json$|\.md$")


def outcome(teller: Teller, hit: Hit, why: str, *, only_lessons: bool = False) -> Note | None:
    """None if what ended the thread may not be told, or says nothing.

    With `only_lessons` it must hold what the code cannot show: a cause, or something that the user turned down.
    """
    turns = record.turns(hit.memory.content)
    at = next((at for at, turn in enumerate(turns) if turn.id == hit.turn), None)
    if at is None:  # A record written by hand.
        return teller.of_record(hit.memory, Section.HISTORY, gist(hit.passage, OUTCOME_CHARS), why)
    thread = _thread(turns, at)
    opening = next((turn for turn in reversed(turns[: at + 1]) if len(_terms(turn.title)) > _FEW_TERMS), turns[at])
    last, parts = thread[-1], record.parts(thread[-1].text)
    if not _is_about(last, hit, distance=turns.index(last) - at):
        return None  # The talk moved on to other things, and we cannot say how this one ended.
    is_correction = last is not turns[at] and _objects(last)
    if only_lessons and not (is_correction or tells_a_cause(parts.answer)):
        return None
    said = gist(parts.answer, OUTCOME_CHARS)
    if not all(still_holds(teller.memories, turn) for turn in (opening, *thread)) or is_overruled(
        teller.memories, said
    ):
        return None
    if (last.taught and not parts.files) or not (said or is_correction):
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
    """The turn, and those that may have changed its outcome: at once, or by coming back to its subject later."""
    first = turns[at]
    thread, before = [first], first
    subject = _terms(f"{first.title} {gist(record.parts(first.text).answer, 2 * OUTCOME_CHARS)}")
    for previous, turn in pairwise(turns[at:]):
        asked, answer = _terms(turn.title), record.parts(turn.text).answer[:600]
        retracts = bool(_RETRACTION.search(answer)) and len(_terms(answer) & subject) > 1
        if previous is not before:
            follows = retracts or (_objects(turn) and 2 * len(asked & subject) >= max(len(asked), 1))
        elif _ADDITION.match(turn.title) and not _objects(turn):
            before = turn  # Thanks, chores and extras leave the outcome as it was.
            continue
        else:
            leans_back = len(asked) <= _FEW_TERMS or bool(_REFERS_BACK.match(turn.title))
            follows = _objects(turn) or leans_back or 3 * len(asked & subject) >= len(asked)
            follows = follows or len(_terms(answer) & subject) > len(subject) / 3
        if follows:
            thread.append(before := turn)
    return thread


def _objects(turn: Turn) -> bool:
    return bool(_OBJECTION.search(turn.title) or _RETRACTION.search(record.parts(turn.text).answer[:600]))


def _is_about(last: Turn, hit: Hit, distance: int) -> bool:
    """Whether the turn that ended a thread still concerns what the prompt matched."""
    is_bare_objection = _OBJECTION.search(last.title) and len(_terms(last.title)) <= 2 * _FEW_TERMS
    if distance == 0 or (distance <= _NEAR_TURNS and (is_bare_objection or _RETRACTION.search(last.text[:600]))):
        return True
    matched = hit.terms - FILLER - COMMON
    return len(matched & _terms(f"{last.title} {last.text[:1000]}")) >= max(len(matched) / 2, 1)


def _main_files(files: Sequence[str], answer: str) -> list[str]:
    """Those that the answer names come first. Tests and notes are named only where nothing else changed."""
    names = [name for name in dict.fromkeys(files) if not _SCRATCH.search(PurePosixPath(name).name)] or list(files)
    names.sort(key=lambda name: PurePosixPath(name).name not in answer)
    return [name if name[0] != "/" else "/".join(PurePosixPath(name).parts[-4:]) for name in names[:MAX_FILES]]


def _terms(text: str) -> set[str]:
    return set(tokens(text)) - FILLER - COMMON
