"""What an agent is told as it acts: on the file that it touches, the command that it runs, the error that it meets."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from gitmem.events import Action, Event, Tool
from gitmem.hosts import shell
from gitmem.index.tokens import tokens
from gitmem.learn import lessons
from gitmem.memory import mentions
from gitmem.memory.model import Card
from gitmem.recall.notes import Teller
from gitmem.recall.quoting import Group
from gitmem.search.query import Query
from gitmem.search.vocabulary import FILLER
from gitmem.state.injections import Injections
from gitmem.state.prompts import Prompts
from gitmem.store import searching
from gitmem.store.anchors import relative

# What no key of a memory asks for comes only until the agent has been told this much beyond a full start.
GUESS_CHARS = 3000
MAX_GUESSED_CHARS = 700  # of one memory
_MOST_PATHS = 20
_SEARCHED = 4
_FEW_FILES = 3
_FENCE_CHARS = 130
_ANY_GLOB = "*"  # Memories with a glob are filed together, since each must be tried.
# Too usual for the name alone to say what is being done.
_EVERYDAY = frozenset("git cd ls cat echo grep rg find sed head tail test time true which file type set".split())
_ANY_PATH = frozenset(tokens("src lib pkg internal main index init app apps packages"))


class _Reason(NamedTuple):
    card: Card
    why: str
    is_certain: bool  # The memory's own keys name it, or it is a rule and its text does.


def groups(teller: Teller, event: Event, tool: Tool, paths: Sequence[str]) -> list[Group]:
    reasons = [*_for_error(teller, tool), *_for_command(teller, tool)]
    reasons += [reason for path in paths for reason in _for_path(teller, path)]
    reasons = [reason for reason in reasons if not teller.has_told(reason.card)]
    reasons.sort(key=lambda reason: (not reason.is_certain, not teller.section(reason.card).is_rules, reason.card.size))
    if not reasons and tool.action is not Action.EDIT:
        return []
    told = Injections(teller.memories.database).chars_in_context(event.session, event.agent)
    left = min(teller.memories.settings.start_max_chars + GUESS_CHARS - told, GUESS_CHARS) - _FENCE_CHARS
    if tool.action is Action.EDIT and left > 0:
        reasons += _about_place(teller, paths, event.session)
    chosen: dict[str, Group] = {}
    for card, why, is_certain in reasons:
        is_affordable = card.size <= min(left - 20, MAX_GUESSED_CHARS) and card.id not in teller.noise
        if (
            (is_certain or is_affordable)
            and card.id not in chosen
            and len(chosen) < teller.memories.settings.recall_limit
        ):
            for memory in teller.load([card]):
                chosen[card.id] = teller.untold(teller.group(memory, why))
                left -= sum(len(note.line) for note in chosen[card.id])
    passed = teller.through_gates(
        tool.command or " ".join(paths), [note for group in chosen.values() for note in group]
    )
    return [[note for note in group if note in passed] for group in chosen.values()]


def paths_of(teller: Teller, event: Event) -> list[str]:
    """The files inside the project that a tool read or edited, from the project's top."""
    if not (tool := event.tool) or tool.action not in (Action.READ, Action.EDIT):
        return []
    root = teller.memories.project.root
    found = (relative(os.path.join(event.cwd, path), root) for path in tool.paths[:_MOST_PATHS]) if root else ()
    return list(filter(None, found))


def _for_error(teller: Teller, tool: Tool) -> Iterator[_Reason]:
    for card in lessons.for_failure(teller.memories, tool)[:2] if tool.failed else ():
        yield _Reason(card, "the same error happened before", True)


def _for_command(teller: Teller, tool: Tool) -> Iterator[_Reason]:
    for command in shell.commands(tool.command) if tool.action is Action.SHELL else ():
        for words in {tuple(command.words), tuple(command.launched().words)}:
            for card in _filed_under(teller, mentions.COMMAND + words[0]):
                is_certain = card.type == "preference" or "commands" in card.marks
                patterns = (pattern for pattern in _commands(card) if mentions.runs(pattern, words))
                yield from (_Reason(card, f"it concerns `{pattern}`", is_certain) for pattern in patterns)
        if "/" in command.path:  # A script of the project's.
            yield from _for_path(teller, command.path.removeprefix("./"))


def _for_path(teller: Teller, path: str) -> Iterator[_Reason]:
    for place in (path, PurePosixPath(path).name, *map(str, PurePosixPath(path).parents), _ANY_GLOB):
        for card in _filed_under(teller, place):
            for name, is_certain in _paths(card).items():
                if _place(name) == place and (place != _ANY_GLOB or mentions.covers(name, path)):
                    yield _Reason(card, f"it concerns {path}", is_certain)


def _about_place(teller: Teller, paths: Sequence[str], session: str) -> list[_Reason]:
    """Knowledge in the words of a path, as a rule on migrations is for `db/migrations/0042.sql`, or of the request."""
    words = [word for path in paths for word in path.replace("/", " ").replace(".", " ").split()]
    words += [
        word for prompt in Prompts(teller.memories.database).of(session)[-1:] for word in prompt.text[:300].split()
    ]
    words = [word for word in words if set(tokens(word)) - _ANY_PATH - FILLER]

    def skip(card: Card) -> bool:
        return card.type in ("belief", "lesson") or teller.has_told(card)

    query = Query(" ".join(words), _SEARCHED, sessions=False, skip=skip, by_meaning=False)
    hits = searching.in_folders(teller.memories, teller.folders, query) if paths and words else []
    why = f"it shares words with the request or with {', '.join(paths[:3])}"
    return [_Reason(hit.memory.card(), why, False) for hit in hits if hit.terms]


def _filed_under(teller: Teller, trigger: str) -> list[Card]:
    return [card for folder in teller.folders for card in folder.cards_by(_triggers, trigger)]


def _triggers(card: Card) -> set[str]:
    """The places and programs at which it may be called for."""
    if card.type == "session" or "unfixed" in card.marks or not (card.files or card.mentions or card.marks):
        return set()
    programs = (pattern.split()[0].rpartition("/")[2] for pattern in _commands(card))
    return {*map(_place, _paths(card)), *(mentions.COMMAND + program for program in programs)}


def _place(name: str) -> str:
    return _ANY_GLOB if mentions.is_pattern(name.rstrip("/")) else name.strip("/")


def _paths(card: Card) -> dict[str, bool]:
    """Each with whether the memory is certainly about it."""
    # What an agent noted lists whatever its turn happened to edit. Only a finding's few files are its subject.
    is_rule = card.type == "preference"
    is_own = "turn" not in card.marks or (not is_rule and len(card.files) <= _FEW_FILES)
    named = {name: is_rule for name in card.mentions if not name.startswith(mentions.COMMAND)}
    return named | {name: is_own or name in named or mentions.is_pattern(name) for name in card.files}


def _commands(card: Card) -> Collection[str]:
    return mentions.listed(card.marks.get("commands")) or _named_commands(card)


def _named_commands(card: Card) -> set[str]:
    """Without their arguments, since a note on `go test -race` bears on any `go test`. A lesson waits for its error."""
    found = set()
    for name in card.mentions if card.type != "lesson" else ():
        if name.startswith(mentions.COMMAND):
            program, *arguments = name.removeprefix(mentions.COMMAND).split()
            has_subcommand = arguments and re.fullmatch(r"[a-z][a-z-]*", arguments[0])
            found.add(f"{program} {arguments[0]}" if has_subcommand else program)
    return found - _EVERYDAY
