"""One memory: its text, files, relatives and history, and the actions that need no form."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from starlette.responses import Response

from gitmem.errors import NotFound
from gitmem.git.log import Change
from gitmem.history import diffs, revisions
from gitmem.memory.model import PERSONAL, Memory, id_of
from gitmem.sync import teams
from gitmem.web import finding
from gitmem.web.markup import diff_lines, headline_and_rest
from gitmem.web.visit import Visit

FIRST_CHARS = 3000  # of the text, in the first response
_CHANGES = 10
_DIFF_LINES = 300


class Version(NamedTuple):
    change: Change
    moved_from: str
    lines: list[tuple[str, str]]
    cut: bool
    restorable: bool


def by_ref(visit: Visit) -> Response:
    try:
        return visit.go(finding.by_ref(visit, visit.parts["ref"]), "")
    except NotFound:
        for item in finding.archived(visit):
            if id_of(item.key) == visit.parts["ref"]:
                return visit.go(finding.unearthed(item), "")
        raise


def show(visit: Visit) -> Response:
    try:
        memory, forgotten = finding.addressed_or_forgotten(visit)
    except NotFound:
        if not visit.catalog.named(visit.parts["id"]):
            raise
        return visit.go(finding.by_ref(visit, visit.parts["id"]), "")  # It was retyped or moved.
    store, page = visit.store, visit.number("page", 1, 1000)
    entries = revisions.entries(store, str(memory.path), limit=page * _CHANGES + 1) if visit.full else []
    changes = visit.page_of(entries, _CHANGES)
    headline, text = headline_and_rest(memory)
    return visit.show(
        "memory",
        memory=memory,
        forgotten=forgotten,
        headline=headline,
        text=text if visit.full else text[:FIRST_CHARS],
        freshness=store.freshness(memory),
        files=_files(visit, memory),
        teams=[name for name, repos in store.teams().items() if memory.repo in repos and _may_share(memory)],
        related=store.related(memory) if visit.full and not forgotten else [],
        page=changes,
        versions=[version for entry in changes.items for version in _versions(visit, entry, memory, forgotten)],
    )


def pin(visit: Visit) -> Response:
    memory = visit.store.update(finding.addressed(visit), pinned=bool(visit.form.get("pinned")))
    return visit.go(memory, "Pinned. It will lead every session start." if memory.pinned else "Unpinned.")


def share(visit: Visit) -> Response:
    memory = finding.addressed(visit)
    shared = teams.share(visit.store_for(memory.repo), str(memory.path), visit.form.get("team", ""))
    return visit.go(shared, f"Shared with {shared.store}. It reaches the team at the next sync.")


def forget(visit: Visit) -> Response:
    return visit.go(visit.store.forget(str(finding.addressed(visit).path), visit.form.get("reason", "")), "")


def restore(visit: Visit) -> Response:
    path = str(finding.addressed_or_forgotten(visit)[0].path)
    if commit := visit.form.get("commit"):
        return visit.go(revisions.restore_to(visit.store, path, commit), "That version is back.")
    return visit.go(visit.store.restore(path), "Restored.")


def _may_share(memory: Memory) -> bool:
    return memory.store == PERSONAL and memory.type != "session"


def _files(visit: Visit, memory: Memory) -> list[tuple[str, str, tuple[str, ...]]]:
    """Each file's name, its state (empty if it cannot be checked from here) and the words that have left it."""
    root = visit.store.project.root
    lost = visit.store.runtime.freshness.losses(memory, root) if root and visit.store.freshness(memory) else {}
    states = {name: "gone" if words is None else "changed" if words else "fresh" for name, words in lost.items()}
    return [(name, states.get(name, ""), lost.get(name) or ()) for name in dict.fromkeys([*memory.files, *lost])]


def _versions(visit: Visit, entry: revisions.Revision, memory: Memory, forgotten: bool) -> Iterator[Version]:
    blobs = {file.new for file in entry.change.files} - {None, None if forgotten else memory.revision}
    for difference in diffs.of_files(visit.store.store_dir(entry.store), entry.change.files):
        old, new = difference.old_path, difference.new_path
        lines = list(islice(diff_lines(difference.patch.split("\n")), _DIFF_LINES + 1))
        moved_from = old if old and new and old != new else ""
        yield Version(entry.change, moved_from, lines[:_DIFF_LINES], len(lines) > _DIFF_LINES, bool(blobs))
