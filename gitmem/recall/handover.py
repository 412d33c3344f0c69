"""Where work stands for someone who comes to it new: on this branch, in this checkout, and on branches not merged."""

import heapq
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from gitmem import project
from gitmem.events import Event, Todo
from gitmem.git.program import ask
from gitmem.learn.lines import without_closing_lines
from gitmem.memory import record
from gitmem.memory.model import Card, Memory, moment
from gitmem.memory.record import Parts
from gitmem.recall import records
from gitmem.recall.gist import gist, retracts
from gitmem.state.handled import Handled
from gitmem.state.sessions import Progress, Sessions
from gitmem.store import gates
from gitmem.store.memories import Memories
from gitmem.text import age, one_line, shorten

JUST_EDITED_SECONDS = 15 * 60
_CANDIDATES = 5  # A session that began earlier may have ended later.
_TURNS_READ = 12
_COURTESY = re.compile(
    r"(?:(?:ok(?:ay)?|k|thanks?(?: you)?(?: a lot| so much| very much)?|thx|ty|cheers|great|perfect|nice|cool|good"
    r"|awesome|got it|looks good|lgtm|that works|that'?s all|hi|hello|hey|bye|danke|merci|gracias|obrigad[oa]|grazie"
    r"|спасибо|谢谢|ありがとう(?:ございます)?|👍|🙏)\W*)+"
)
_CHORE = re.compile(
    r"(?:(?:ok(?:ay)?|yes|thanks?|great|good|please|bitte|now|then|and|also|can you|let'?s|don'?t|do not)\W+)*"
    r"(?:/?(?:git )?(?:commit|push|lint)(?:ten|en|e|ea)?|(?:open|create|make) (?:a|the) (?:pr|pull request|commit)"
    r"|(?:add|write|run) (?:a |some |the )?(?:tests?|lint\w*))"
    r"(?:\W+(?:it|this|that|these|them|everything|all|the|other|changes?|for|to|and|up|commit|push|yet|now|please))*\W*"
)
_CONTINUE = re.compile(
    r"(?:(?:ok(?:ay)?|k|hi|hey|so|yes|yep|yeah|just|now|sorry|please|let'?s|can (?:you|we))\W+)*"
    r"(?:(?:continue|carry on|go on|keep going|resume|proceed|pick (?:it |this )?up)"
    r"(?: (?:with |from )?(?:the |our |your |my )?(?:last |previous )?(?:work(?:ing)?|task|session|yesterday|time))?"
    r"|where (?:were|are) we(?: at| up to)?|what were we (?:doing|working on)|what(?:'?s| is) (?:left|next|the status)"
    r"|weiter(?:machen)?|mach weiter|wo waren wir|contin[uú]a|continuez|on en était où"
    r"|продолж(?:ай|им|и)|继续|続けて|続きから)"
    r"(?:\W+please)?\W*"
)
_LEFT_OFF = re.compile(
    r"\bwhere (?:did |had )?(?:we|you|i|\w+ session|claude|codex) (?:(?:left|leave) off|stopped)\b"
    r"|\bwhere we(?:'re| are| were) (?:up to|at)\b"
)
_LEAVES_OPEN = re.compile(r"(?i)[?\uff1f]$|\b(?:next|still|remain\w*|left|not yet|to-?do)\b")


class Handover(NamedTuple):
    record: Memory  # an unsaved stand-in, if the session stopped in its first turn
    text: str


class _Step(NamedTuple):
    request: str
    parts: Parts


class _Work(NamedTuple):
    """One session's, from its record and from what only this machine knows."""

    time: float
    record: Memory
    task: str
    steps: list[_Step]
    may_be_running: bool


def for_start(memories: Memories) -> Handover | None:
    return _handover(memories, steps=1, answer_chars=400)


def in_full(memories: Memories) -> Handover | None:
    return _handover(memories, steps=5, answer_chars=1500)


def asks_to_continue(prompt: str) -> bool:
    words = _plain(prompt)
    return bool(len(words) <= 200 and (_CONTINUE.fullmatch(words) or _LEFT_OFF.search(words)))


def is_courtesy(prompt: str) -> bool:
    """Whether it only greets, thanks or nods."""
    words = _plain(prompt)
    return len(words) <= 40 and bool(_COURTESY.fullmatch(words))


def is_chore(prompt: str, answer: str) -> bool:
    """Whether a turn only nods or tidies up after the work, as "thanks" and "commit this" do."""
    return bool(_CHORE.fullmatch(_plain(prompt))) or (is_courtesy(prompt) and len(answer) <= 200)


def clash(memories: Memories, event: Event, paths: Sequence[str]) -> str:
    """A warning if another live session has just edited one of these very files. Each is given once."""
    since, warnings = event.time - JUST_EDITED_SECONDS, []
    for other in Sessions(memories.database).latest(memories.repo, since=since):
        for path in paths if other.session != event.session and not other.ended else ():
            real = os.path.realpath(os.path.join(memories.project.root or event.folder, path))
            edited = other.edited_at.get(real, 0)
            if edited > since and Handled(memories.database).add(f"clash {event.session} {other.session} {real}"):
                task = f' for "{other.turn.title}"' if other.turn.title and not _has_gates(memories) else ""
                warnings.append(f"Another {other.host} session in this checkout edited {path} {age(edited)}{task}.")
    return " ".join([*warnings[:3], "Keep its changes."]) if warnings else ""


def unmerged(memories: Memories, memory: Memory) -> str:
    """The branch that the memory comes from, if that is not the current one and its work is not merged."""
    branch, here = str(memory.extra.get("branch") or ""), memories.project
    if not branch or not here.root or not here.git_dir or memory.repo != memories.repo:
        return ""
    current, default = project.branch(here), project.default_branch(here)
    if branch in (current, default) or not re.fullmatch(r"\w[^\s~^:?*\[\\]*", branch) or ".." in branch:
        return ""
    # The same answer serves until this checkout moves, or for a minute.
    moved = max((file.stat().st_mtime_ns for file in here.git_dir.glob("logs/HEAD")), default=0)
    is_open = _is_open(here.root, here.git_dir, branch, default, (current, moved, time.time() // 60))
    return branch if is_open else ""


@lru_cache(maxsize=256)
def _is_open(root: Path, git_dir: Path, branch: str, default: str, stamp: object) -> bool:
    """A branch that is gone, here or from its remote, counts as merged: that is how a squash merge ends."""
    log = git_dir / "logs/refs/heads" / branch
    moves = log.read_text("utf-8", "replace").splitlines() if log.is_file() else []
    if len(moves) == 1 and not moves[0].endswith(f"/{branch}"):
        return True  # It was made here and has no commit yet, so git would call it merged.
    targets = ["HEAD", *ask(root, "for-each-ref", "--format=%(refname)", *_refs(default or "HEAD")).split()]
    outside = [f"--no-merged={target}" for target in targets]
    tips = ask(root, "for-each-ref", "--format=%(refname) %(upstream:track)", *outside, *_refs(branch))
    return bool(tips) and "[gone]" not in tips


def _refs(branch: str) -> tuple[str, str]:
    return f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"


def _handover(memories: Memories, steps: int, answer_chars: int) -> Handover | None:
    if not (found := sorted(_work_here(memories), key=lambda work: -work.time)):
        return None
    # A question in between does not bury work that was left unfinished.
    worked = next((work for work in found if _is_work(work)), found[0])
    latest, *earlier = found[found.index(worked) :] if _is_unfinished(worked) else found
    # A session that began with "continue" carries on the task of the one before.
    story = [latest]
    for work in earlier:
        if asks_to_continue(story[0].steps[0].request):
            story.insert(0, work)
    done = [step for work in story for step in work.steps]
    # "Committed" does not say what was done, so the last real step comes with it.
    real = [step for step in done if not is_chore(step.request, step.parts.answer)] or done
    shown = [step for step in done if step is done[-1] or step in real[-steps:]]
    lines = [f"Task: {story[0].task}", *_progress_lines(memories, shown, story[0].task, answer_chars)]
    if todos := _todos(done):
        lines += _listed("Ticked off", (todo.text for todo in todos if todo.done), answer_chars // 2)
        lines += _listed("Left to do", (todo.text for todo in todos if not todo.done), answer_chars)
    files = record.of_the_project(file for step in reversed(done) for file in step.parts.files)
    lines += _listed("Files edited", files, answer_chars // 2)
    last_heard = f"{latest.record.source or 'That session'} was last heard from {age(latest.time)}"
    if done[-1].parts.is_cut_off:
        state = "was cut off, or is still running" if latest.may_be_running else "was cut off"
        lines.append(f"The last turn {state} ({last_heard}); check the working tree before going on.")
    return Handover(latest.record, "\n".join(lines))


def _is_work(work: _Work) -> bool:
    return any(step.parts.files or step.parts.todos or asks_to_continue(step.request) for step in work.steps)


def _is_unfinished(work: _Work) -> bool:
    return work.steps[-1].parts.is_cut_off or not all(todo.done for todo in _todos(work.steps))


def _todos(steps: list[_Step]) -> Sequence[Todo]:
    """A list that has not changed for some turns was given up."""
    return next((step.parts.todos for step in reversed(steps[-3:]) if step.parts.todos), ())


def _progress_lines(memories: Memories, steps: list[_Step], task: str, answer_chars: int) -> Iterator[str]:
    for step, following in zip_longest(steps, steps[1:]):
        is_last = following is None
        if step.request != task and not asks_to_continue(step.request):
            yield f"{'Last asked' if is_last else 'Asked'}: {step.request}"
        yield from (f"The user added: {remark}" for remark in step.parts.remarks[-3:])
        outcome = _outcome(without_closing_lines(step.parts.answer), answer_chars if is_last else 200)
        is_taken_back = following and retracts(following.parts.answer)
        if outcome and not is_taken_back and not records.is_overruled(memories, outcome):
            yield f"{'Last said' if step.parts.is_cut_off else 'Answer'}: {outcome}"


def _outcome(answer: str, limit: int) -> str:
    """What was found and done, and the question or next step that the answer ended with."""
    found = gist(answer, limit) or one_line(answer, 100)
    last_line = next((line for line in reversed(answer.split("\n")) if line.strip()), "")
    ending = re.split(r"(?<=[.!]) ", last_line.replace("**", "").strip(" -*"))[-1]
    return f"{found} {ending}" if _LEAVES_OPEN.search(ending) and ending not in found and len(ending) < 250 else found


def _listed(label: str, items: Iterable[str], limit: int) -> list[str]:
    text = "; ".join(items)
    return [f"{label}: {shorten(text, limit)}"] if text else []


def _work_here(memories: Memories) -> Iterator[_Work]:
    here = memories.project
    branch, default = project.branch(here), project.default_branch(here)
    followed = {each.session: each for each in Sessions(memories.database).latest(memories.repo)}

    def is_here(session: str, recorded_branch: str) -> bool:
        if session and session == memories.caller.session:
            return False
        if (progress := followed.get(session)) and progress.checkout:
            in_checkout = progress.checkout == str(here.root)
            # A branch can be taken up in another folder, but two clones on the default one do different work.
            return progress.branch == branch and (in_checkout or branch not in ("", default)) if branch else in_checkout
        return (recorded_branch or default) == (branch or default)

    def last_heard(card: Card) -> float:
        return max(card.created, followed[card.session].time if card.session in followed else 0)

    def those_here(cards: Iterable[Card]) -> Iterator[Card]:
        return (card for card in cards if is_here(card.session, str(card.marks.get("branch", ""))))

    # There may be thousands of records. Only the last begun can be the latest, and those that hooks followed since.
    folder = memories.folders()[0]
    last_begun = sorted(folder.cards_with("role", "session"), key=attrgetter("created"), reverse=True)
    resumed = [card for session in followed for card in folder.cards_with("session", session) if card.type == "session"]
    candidates = {card.id: card for card in (*islice(those_here(last_begun), _CANDIDATES), *those_here(resumed))}
    newest = heapq.nlargest(_CANDIDATES, candidates.values(), key=last_heard)
    found = [_work(memories, memory, followed.get(memory.session)) for memory in records.usable(memories, newest)]
    unrecorded = (
        each for each in followed.values() if each.turn.open and not each.record and is_here(each.session, "")
    )
    found += [_work(memories, _stand_in(memories, each), each) for each in islice(unrecorded, _CANDIDATES)]
    return filter(None, found)


def _work(memories: Memories, memory: Memory, progress: Progress | None) -> _Work | None:
    turns = record.turns(memory.content)
    # Gates have not seen a turn that is still open.
    is_open = progress and progress.turn.open and progress.turn.title and not _has_gates(memories)
    current = progress if is_open else None
    shown = [turn for turn in turns[-_TURNS_READ:] if turn.text and not (current and turn.id == current.turn.written)]
    shown = [turn for turn in shown if records.still_holds(memories, turn)]
    steps = [_Step(turn.title, record.parts(turn.text)) for turn in shown] + ([_open_step(current)] if current else [])
    steps = [step for step in steps if not _says_nothing(step)]
    if not turns and memory.content:  # written by hand
        steps.insert(0, _Step(memory.title, Parts(answer=memory.content)))
    if not steps:
        return None
    title_holds = not turns or records.still_holds(memories, turns[0])
    task = memory.title if title_holds and not is_courtesy(memory.title) else steps[0].request
    last = max([memory.created.timestamp(), *map(record.seconds, turns[-1:])])
    if progress and progress.turn.id:
        last = max(last, progress.time if current else progress.turn.written_at)
    return _Work(last, memory, task, steps, may_be_running=bool(current))


def _open_step(progress: Progress) -> _Step:
    turn = progress.turn
    files = [*turn.files, *progress.edits]
    return _Step(turn.title, Parts(turn.remarks, turn.said, (), progress.todos, True, files))


def _says_nothing(step: _Step) -> bool:
    parts = step.parts
    is_nod = is_courtesy(step.request) and len(parts.answer) <= 200
    is_bare = asks_to_continue(step.request) and not parts.answer
    return (is_nod or is_bare) and not parts.files and not parts.todos


def _stand_in(memories: Memories, progress: Progress) -> Memory:
    return Memory(
        id=f"session-{progress.turn.id}",
        repo=memories.repo,
        type="session",
        title=progress.title or progress.turn.title,
        content="",
        created=moment(progress.turn.started),
        source=progress.host,
        session=progress.session,
    )


def _has_gates(memories: Memories) -> bool:
    return bool(gates.active(memories, "preStore"))


def _plain(prompt: str) -> str:
    return " ".join(prompt[:1000].lower().replace("\u2019", "'").split())
