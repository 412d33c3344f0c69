"""One memory: its text, files, use, relatives and history."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from starlette.responses import Response

from gitmem.api.history import Revision
from gitmem.api.recall import Usage
from gitmem.errors import NotFound
from gitmem.memory import record
from gitmem.memory.enforcing import refusals
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, Memory
from gitmem.web import finding
from gitmem.web.markup import diff_lines, headline_and_rest
from gitmem.web.visit import Visit

_CHANGES = 10
_DIFF_LINES = 300


class Version(NamedTuple):
    revision: Revision
    moved_from: str
    lines: list[tuple[str, str]]
    is_cut: bool
    is_restorable: bool


def by_ref(visit: Visit) -> Response:
    try:
        return visit.go(visit.store.browsing.get(visit.parts["ref"]))
    except NotFound:
        for item in visit.store.browsing.forgotten():
            if Key.of(item.key).id == visit.parts["ref"]:
                return visit.go(item.memory())
        raise


def show(visit: Visit) -> Response:
    try:
        memory, forgotten = finding.addressed_or_forgotten(visit)
    except NotFound:
        return _follow(visit)
    store, page = visit.store, visit.number("page", 1, 1000)
    history = store.history.log(str(memory.path), limit=page * _CHANGES + 1) if visit.full else []
    changes = visit.page_of(history, _CHANGES)
    headline, text = headline_and_rest(memory)
    is_own_knowledge = memory.store == PERSONAL and memory.type != "session"
    with (project := visit.store_for(memory.repo)).one_look():

        @cache
        def resolve(link: str) -> str:
            return visit.url(card) if (card := project.indexing.resolve(link)) else ""

        return visit.show(
            "memory",
            memory=memory,
            forgotten=forgotten,
            headline=headline,
            text=text,
            turns=record.turns(memory.content) if memory.type == "session" else [],
            resolve=resolve,
            problems=[problem.cause for problem in store.problems() if problem.path == memory.path],
            freshness=store.freshness(memory),
            files=_files(visit, memory),
            refused=str(refusals(memory)) if is_own_knowledge else None,
            teams=store.teams.of_repo(memory.repo) if is_own_knowledge else [],
            usage=store.recall.usage().get(memory.id, Usage()),
            related=store.related(memory) if visit.full and not forgotten else [],
            page=changes,
            versions=list(_versions(visit, changes.items, None if forgotten else memory)),
        )


def _follow(visit: Visit) -> Response:
    """It was given another type, shared or moved."""
    try:
        memory = finding.moved(visit)
    except NotFound:
        memory = visit.store.browsing.get(f"{visit.parts['type']}/{visit.parts['id']}")
    return visit.go(memory, done=visit.query.get("done"))


def _files(visit: Visit, memory: Memory) -> list[tuple[str, str, tuple[str, ...]]]:
    """Each file's name, its state (empty if it cannot be checked from here) and the words that have left it."""
    lost = visit.store.browsing.losses(memory)
    states = {name: "gone" if words is None else "changed" if words else "fresh" for name, words in lost.items()}
    return [(name, states.get(name, ""), lost.get(name) or ()) for name in dict.fromkeys([*memory.files, *lost])]


def _versions(visit: Visit, revisions: Sequence[Revision], present: Memory | None) -> Iterator[Version]:
    current = present and (present.key, present.revision)
    for revision in revisions:
        is_restorable = any(file.new and (file.path, file.new) != current for file in revision.change.files)
        for difference in visit.store.history.patch(revision):
            old, new = difference.old_path, difference.new_path
            lines = list(islice(diff_lines(difference.patch.split("\n")), _DIFF_LINES + 1))
            moved_from = old if old and new and old != new else ""
            yield Version(revision, moved_from, lines[:_DIFF_LINES], len(lines) > _DIFF_LINES, is_restorable)
