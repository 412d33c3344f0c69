"""Telling of earlier work by how it ended. The turn that matches a prompt is often the one that was wrong.

A later turn that plainly overturns it is told in its place. One that only might is told after it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.index.tokens import analyse, is_unspaced, tokens, words
from gitmem.memory import record
from gitmem.memory.model import Memory
from gitmem.memory.record import Turn
from gitmem.recall.gist import gist, retracts, tells_a_cause
from gitmem.recall.handover import is_chore
from gitmem.recall.notes import Teller
from gitmem.recall.quoting import Note, Section
from gitmem.recall.records import is_overruled, still_holds
from gitmem.search.query import Query
from gitmem.search.vocabulary import COMMON, FILLER
from gitmem.state.prompts import Prompts
from gitmem.store import searching
from gitmem.store.searching import Hit
from gitmem.text import one_line

OUTCOME_CHARS = 450
SEQUEL_CHARS = 240  # for each answer, where several are told
MAX_SEQUELS = 2  # With more, nobody can say in a few lines how the matter ended.
MAX_FILES = 4
_FEW_TERMS = 2  # A request with no more than these leans on the turn before it.
_NEAR_TURNS = 3  # of other work, after which only its words can tie a turn to a thread
_LATER_SESSIONS = 3
_STORY_TURNS = 6

_REJECTION = re.compile(
    r"(?i)^\W*(?:no|nope)\b|\b(?:wrong|still|revert|undo|scrap|rip out|(?:not|n['’]t) (?:work|help|fix))"
)
_OBJECTION = re.compile(r"(?i)\b(?:no|not|never|instead|actually|stop|but|again|rather|mistake)\b|n['’]t\b")
_REMOVAL = re.compile(r"(?i)\b(?:removed|dropped|undid|replaced) (?:the |my )?(\S+)")
_QUESTION = re.compile(r"(?i)[?？]$|^(?:explain|summari[sz]e|show)\b")
_EVIDENCE = re.compile(r"(?i)\b(?:here(?:'s| is| are)|logs?|traceback|screenshot)\b|(?-i:\w(?:Error|Exception)\b)")
_SCRATCH = re.compile(r"(?i)test|spec|tmp|scratch|\.json$|\.md$")


class _Step:
    """A turn, read for what ties it to others."""

    def __init__(self, source: Memory, turn: Turn) -> None:
        self.source, self.turn, self.parts = source, turn, record.parts(turn.text)
        self.asked = _terms(turn.title)
        self.objects = bool(_REJECTION.search(turn.title) or _OBJECTION.search(turn.title))
        self.retracts = retracts(self.parts.answer)

    @cached_property
    def said(self) -> str:
        return gist(self.parts.answer, OUTCOME_CHARS)

    @cached_property
    def terms(self) -> set[str]:
        return self.asked | _terms(self.said)

    def stands_alone(self) -> bool:
        """A new task names its subject, and the answer takes that up. "Customers see boxes" gets no such echo."""
        telling = {term for term in self.asked if len(term) > 3 or is_unspaced(term)}
        echoed = telling & _terms(" ".join([self.parts.answer[:600], *self.parts.files]))
        needed = len(telling) / 3 if len(self.asked) > _FEW_TERMS else len(self.asked)
        return len(echoed) >= max(needed, 1) and not _EVIDENCE.search(self.turn.title)

    def is_aside(self) -> bool:
        """A question or an errand that changed nothing and found nothing."""
        if self.parts.files or self.objects:
            return False
        return bool(_QUESTION.search(self.turn.title) or not self.said) and not tells_a_cause(self.parts.answer)

    def shares_a_file(self, other: "_Step") -> bool:
        return not set(self.parts.files).isdisjoint(other.parts.files)

    def rejects(self, other: "_Step") -> bool:
        """A proposal falls to any objection. Work that was done takes plainer words."""
        return bool(_REJECTION.search(self.turn.title)) or (self.objects and not other.parts.files)

    def undoes(self, other: "_Step") -> bool:
        removed = _terms(" ".join(_REMOVAL.findall(self.said)))
        return self.retracts or bool(removed & (other.terms - other.asked))


class _Thread(NamedTuple):
    last: _Step  # whose answer nothing has plainly overturned
    sequels: list[_Step]  # that may have changed it all the same


def outcome(teller: Teller, hit: Hit, why: str, *, only_lessons: bool = False) -> Note | None:
    """None if what ended the thread may not be told, or says nothing.

    With `only_lessons` it must hold what the code cannot show: a cause, or something that the user turned down.
    """
    turns = record.turns(hit.memory.content)
    at = next((at for at, turn in enumerate(turns) if turn.id == hit.turn), None)
    if at is None:  # A record written by hand.
        return teller.of_record(hit.memory, Section.HISTORY, gist(hit.passage, OUTCOME_CHARS), why)
    opening = next((turn for turn in reversed(turns[: at + 1]) if len(_terms(turn.title)) > _FEW_TERMS), turns[at])
    thread = _thread(hit.memory, turns[at:])
    # Looking through later sessions is a second search, so what would not be told anyway is ruled out first.
    if not _is_worth_telling(thread, hit, only_lessons=only_lessons):
        return None
    last, sequels = thread = _with_later_sessions(teller, thread)
    if not _is_worth_telling(thread, hit, only_lessons=only_lessons):
        return None
    if not _may_tell(teller, hit, [opening, turns[at]], [last, *sequels]):
        return None
    said = gist(last.parts.answer, SEQUEL_CHARS) if sequels else last.said
    files = [name for step in (last, *sequels) for name in step.parts.files]
    lines = [
        ("Asked", opening.title),
        ("Then", "" if last.turn.id == opening.id else last.turn.title),
        ("The user added", one_line(" ".join(last.parts.remarks), 200)),
        ("Cut off at" if last.parts.is_cut_off else "At first" if sequels else "Outcome", said),
        *(("Later", f"“{step.turn.title}” {gist(step.parts.answer, SEQUEL_CHARS)}".strip()) for step in sequels),
        ("Changed", ", ".join(_main_files(files, last.parts.answer))),
    ]
    text = "\n".join(f"{name}: {value}" for name, value in lines if value)
    return teller.of_record(last.source, Section.HISTORY, text, why, last.turn.time[:10])


def _is_worth_telling(thread: _Thread, hit: Hit, *, only_lessons: bool) -> bool:
    last, sequels = thread
    is_correction = last.turn.id != hit.turn
    if len(sequels) > MAX_SEQUELS or (is_correction and not _is_about(last, hit)):
        return False  # The talk drifted off, and we cannot say how this matter ended.
    if only_lessons and not (is_correction or any(tells_a_cause(step.parts.answer) for step in (last, *sequels))):
        return False
    is_in_a_memory = last.turn.taught and not last.parts.files
    return bool(last.said or is_correction) and not is_in_a_memory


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


def _thread(source: Memory, turns: Sequence[Turn]) -> _Thread:
    """What became of the first of these turns."""
    last, sequels, others = _Step(source, turns[0]), list[_Step](), 0
    request, subject = last.asked, last.terms
    for step in (_Step(source, turn) for turn in turns[1:]):
        if is_chore(step.turn.title, step.parts.answer) and not step.retracts:
            continue
        is_near = others < _NEAR_TURNS
        shared = len(step.terms & subject) if is_near or step.retracts else 0  # Reading an answer takes time.
        is_asked_again = 2 * len(step.asked & subject) >= max(len(step.asked), 1)
        is_tied = is_asked_again or (
            is_near and (shared > 2 or bool(step.asked & (subject if step.objects else request)))
        )
        leans_back = is_near and not step.stands_alone()
        was_only_talk = not last.parts.files
        rejects = step.rejects(last)
        if (step.retracts and (leans_back or shared > 1)) or (rejects and (is_tied or (leans_back and not others))):
            last, sequels, others = step, [], 0
        elif step.is_aside() and not (was_only_talk and (is_tied or not step.said)):
            continue
        elif is_tied or leans_back or (is_near and step.shares_a_file(last)):
            sequels.append(step)
        elif was_only_talk and not others and not any(each.parts.files for each in sequels):
            sequels.append(step)  # What follows a proposal may turn it down without a word in common.
        else:
            others += 1
    return _Thread(last, sequels)


def _with_later_sessions(teller: Teller, thread: _Thread) -> _Thread:
    """A diagnosis is often found wrong only the next day."""
    first, latest = thread.last, list[_Step]()
    for step, following in _later_steps(teller, first):
        shared, is_same_file = len(step.terms & first.asked), step.shares_a_file(first)
        names_its_answer = is_same_file or bool(step.terms & (first.terms - first.asked))
        is_same_matter = shared > 1 and 2 * shared + int(names_its_answer) > len(first.asked)
        if not step.said or not (is_same_matter or (is_same_file and step.undoes(first))):
            continue
        later = _thread(step.source, following)
        if step.undoes(first) or step.rejects(first) or later.last.turn.id != step.turn.id:
            thread, latest = later, []
        else:
            latest = [later.last, *later.sequels]
    return _Thread(thread.last, [*thread.sequels, *latest])


def _later_steps(teller: Teller, first: _Step) -> Iterator[tuple[_Step, Sequence[Turn]]]:
    """The turns of other sessions that are nearest to it in words, oldest first, each with the rest of its session."""
    memories = teller.memories

    def time_of(source: Memory, turn: Turn) -> tuple[str, float]:
        """A record counts whole seconds, and two sessions can ask within one."""
        prompts = Prompts(memories.database).of(source.session) if turn.time == first.turn.time else []
        return turn.time, next((prompt.time for prompt in prompts if prompt.turn == turn.id), 0)

    asked = re.findall(r"\w+", " ".join([first.turn.title, first.said, *first.parts.files[:MAX_FILES]]).lower())
    query = Query(
        " ".join(asked),
        _LATER_SESSIONS,
        types=("session",),
        since=record.seconds(first.turn),
        skip=lambda card: card.id == first.source.id,
        by_meaning=False,
    )
    found = []
    for hit in searching.in_folders(memories, teller.folders, query):
        turns = record.turns(hit.memory.content)
        found += [
            (time_of(hit.memory, turn), hit.memory, turns[at:]) for at, turn in enumerate(turns) if turn.id == hit.turn
        ]
    for time, source, turns in sorted(found, key=lambda each: each[0]):
        if time > time_of(first.source, first.turn):
            yield _Step(source, turns[0]), turns


def _is_about(last: _Step, hit: Hit) -> bool:
    """Whether the turn that ended a thread still concerns what the prompt matched."""
    if last.source.id != hit.memory.id:
        return True
    ids = [turn.id for turn in record.turns(hit.memory.content)]
    is_near = ids.index(last.turn.id) - ids.index(hit.turn) <= 2 * _NEAR_TURNS
    if is_near and (last.retracts or len(last.asked) <= 2 * _FEW_TERMS):
        return True
    matched = hit.terms - FILLER - COMMON
    return len(matched.intersection(tokens(f"{last.turn.title} {last.turn.text[:1000]}"))) >= max(len(matched) / 2, 1)


def _may_tell(teller: Teller, hit: Hit, earlier: list[Turn], steps: list[_Step]) -> bool:
    memories = teller.memories
    if not all(still_holds(memories, turn) for turn in (*earlier, *(step.turn for step in steps))):
        return False
    if any(is_overruled(memories, step.said) for step in steps):
        return False
    others = {step.source.id: step.source for step in steps if step.source.id != hit.memory.id}.values()
    if any(source.session == memories.caller.session for source in others):
        return False  # The agent has seen for itself how it went on.
    notes = [teller.of_record(source, Section.HISTORY, "", "") for source in others]
    return teller.through_gates(earlier[0].title, notes) == notes


def _main_files(files: Sequence[str], answer: str) -> list[str]:
    """Those that the answer names come first. Tests and notes are named only where nothing else changed."""
    files = record.of_the_project(files)
    names = [name for name in files if not _SCRATCH.search(PurePosixPath(name).name)] or files
    names.sort(key=lambda name: PurePosixPath(name).name not in answer)
    return [name if name[0] != "/" else "/".join(PurePosixPath(name).parts[-4:]) for name in names[:MAX_FILES]]


def _terms(text: str) -> set[str]:
    """An identifier counts once, and not by its parts: `QuerySet` alone must not tie two bugs together."""
    found = map(analyse, words(text).findall(text))
    return {term for word in found for term in word.wholes or word.terms} - FILLER - COMMON
