"""The one write road: rights, gates, journal, file, index, commit."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from gitmem.errors import Conflict, GitmemError, Refused
from gitmem.files import write_atomically
from gitmem.git.message import Message
from gitmem.memory.model import PERSONAL, SECRET, Memory, blob_id
from gitmem.state.forgotten import Forgotten
from gitmem.store import drafts, enforced, gates, hand_edits, journal
from gitmem.store.access import Access
from gitmem.store.drafts import Draft
from gitmem.store.store_dir import StoreDir
from gitmem.text import one_line

COMMIT_PATIENCE = 2
_FAILURES = (GitmemError, OSError, sqlite3.Error)


def change(
    access: Access,
    save: Sequence[Draft] = (),
    remove: Sequence[Memory] = (),
    *,
    subject: str = "",
    reason: str = "",
    wait: bool = True,
    announce: bool = True,
) -> list[Memory]:
    """Save and remove memories as one commit in each of their stores, or raise and change nothing.

    With `wait`, the commit is made before this returns unless git stays busy; without, `commit` or the worker does.
    """
    if not save and not remove:
        return []
    reason = drafts.scrub(reason)
    old = [*(draft.replaces for draft in save if draft.replaces), *remove]
    touched = [*old, *(draft.memory for draft in save)]
    arriving = (draft for draft in save if not draft.replaces or draft.replaces.repo != draft.memory.repo)
    check_not_excluded(access, {draft.memory.repo for draft in arriving})
    _check_rights(access, touched)
    store_dirs = {name: _writable(access, name) for name in {memory.store for memory in touched}}
    save = [gate(access, draft) for draft in save]
    for memory in remove:
        gates.check(access, "preForget", memory.repo, gates.forget_data(memory, reason))
    saved = [draft.memory for draft in save]
    kept_out_of_git = [m for m in old if m.store == SECRET or not hand_edits.adopt(access, store_dirs[m.store], m.key)]
    with access.runtime.lock.held():
        _check_unchanged(store_dirs, old, saved)
        for memory in kept_out_of_git:
            if memory.store != SECRET or memory in remove:
                _archive(access, store_dirs[memory.store], memory.key)
        for name, store_dir in store_dirs.items():
            its_drafts = [draft for draft in save if draft.memory.store == name]
            its_old = [memory for memory in old if memory.store == name]
            if kept_out_of_git and not save:  # The title of a held-back edit may not enter git either.
                said = journal.subject("Forget", [memory.id for memory in its_old])
            else:
                said = one_line(drafts.scrub(subject), 100) or _subject(its_drafts, its_old)
            message = Message(said, reason, access.caller.source, access.caller.session, access.machine)
            _write(access, store_dir, its_drafts, its_old, message)
        with _after_writing(access), access.database.transaction():
            forgotten = Forgotten(access.database, access.personal.identity)
            forgotten.add(memory.id for memory in remove)
            forgotten.remove(memory.id for memory in saved)
    if wait:
        for store_dir in store_dirs.values():
            commit(access, store_dir)
    access.runtime.written()
    if announce:
        gates.announce_change(access, saved, remove, reason)
    return saved


def write_files(access: Access, store_dir: StoreDir, files: Mapping[str, bytes | None], subject: str) -> None:
    """Write, or for None remove, files of a store's own. They are no memories, and so pass no gate."""
    with access.runtime.lock.held():
        if changes := {path: data for path, data in files.items() if store_dir.read(path) != data}:
            message = Message(subject, source=access.caller.source, machine=access.machine)
            journal.write(access.runtime, store_dir, changes, message)
    commit(access, store_dir)


def gate(access: Access, draft: Draft) -> Draft:
    """The draft as the `preStore` gates leave it, or `Refused`."""
    if draft.gate == "passed" or not gates.active(access, "preStore"):
        return draft
    given = gates.store_data(draft.memory)
    answer = gates.check(access, "preStore", draft.memory.repo, given)
    changes = {key: value for key, value in answer.items() if value != given[key]}
    if changes and draft.gate == "may-rewrite":
        draft = drafts.as_gate_left_it(access, draft, changes)
    return draft._replace(gate="passed")


def commit(access: Access, store_dir: StoreDir, patience: float = COMMIT_PATIENCE) -> bool:
    """False if the commit has to wait. The writes stand in any case, so this never raises."""
    store_dir.commit_failure = ""
    try:
        return store_dir.name == SECRET or journal.commit(access.runtime, store_dir, patience)
    except _FAILURES as error:
        store_dir.commit_failure = str(error)
        access.runtime.failed(error)
        return False


@contextmanager
def _after_writing(access: Access) -> Iterator[None]:
    """The memory is saved, so a failure in the bookkeeping must not pass for a refusal."""
    try:
        yield
    except _FAILURES as error:
        access.runtime.mark_stale()
        access.runtime.failed(error)


def _writable(access: Access, name: str) -> StoreDir:
    """Opening a store's repository raises if gitmem could never commit to it."""
    store_dir = access.store_dir(name)
    if name != SECRET:
        store_dir.git.head()
    return store_dir


def check_not_excluded(access: Access, repos: set[str]) -> None:
    named = repos.intersection(pattern.lower() for pattern in access.settings.excluded_projects)
    if named or (not access.caller.repo and access.repo in repos and access.excluded):
        raise Refused("That project is excluded; take it out of the `excludedProjects` setting to keep memories of it.")


def _check_rights(access: Access, touched: Sequence[Memory]) -> None:
    for memory in touched if access.caller.agent else ():
        if memory.pinned or memory.store == SECRET:
            access.require_user("pin memories or change pinned or secret ones")
        if memory.enforced:
            access.require_user("enforce a memory, or change or forget an enforced one")
        if memory.store != PERSONAL or memory.repo != access.repo or access.caller.repo:
            access.require_user("change global or team memories, or another project's")


def _check_unchanged(store_dirs: Mapping[str, StoreDir], old: Sequence[Memory], saved: Sequence[Memory]) -> None:
    for memory in old:
        if (data := store_dirs[memory.store].read(memory.key)) is None or blob_id(data) != memory.revision:
            raise drafts.changed_meanwhile(memory)
    replaced, taken = {memory.path for memory in old}, set()
    for memory in saved:
        store_dir = store_dirs[memory.store]
        store_dir.refuse_links(memory.key)
        if memory.path in taken or (memory.path not in replaced and store_dir.stamp(memory.key)):
            raise Conflict(f"{memory.path} already exists, so nothing was written; edit or forget it first.")
        taken.add(memory.path)


def _archive(access: Access, store_dir: StoreDir, key: str) -> None:
    """Keep in `local/` the last bytes of what may not enter git."""
    if (data := store_dir.read(key)) is not None:
        write_atomically(access.home.archive / store_dir.name / key, data, durable=True)


def _write(access: Access, store_dir: StoreDir, save: Sequence[Draft], old: Sequence[Memory], message: Message) -> None:
    # New files come first, so that a crash in the middle of a move loses nothing.
    changes: dict[str, bytes | None] = {draft.memory.key: draft.data for draft in save}
    changes |= {memory.key: None for memory in old if memory.key not in changes}
    if store_dir.name == SECRET:
        for key, data in changes.items():
            store_dir.write(key, data)
        return
    by_repo: dict[str, dict[str, Memory | None]] = {}
    for memory in old:
        by_repo.setdefault(memory.repo, {})[memory.key] = None
    for draft in save:
        by_repo.setdefault(draft.memory.repo, {})[draft.memory.key] = draft.memory
    if store_dir.name == PERSONAL and not access.caller.repo and access.repo in by_repo:
        changes |= access.identity.origin_note(access.repo)
    folders = {repo: access.runtime.folder(store_dir, repo) for repo in by_repo}
    journal.write(access.runtime, store_dir, changes, message)
    with _after_writing(access):
        for repo, memories in by_repo.items():
            folders[repo].written(memories)
        if any(memory.enforced for memory in [*old, *(draft.memory for draft in save)]):
            enforced.note(access, by_repo)


def _subject(save: Sequence[Draft], old: Sequence[Memory]) -> str:
    if not save:
        return journal.subject("Forget", [memory.title for memory in old])
    verb = "Update" if all(draft.replaces for draft in save) else "Remember"
    return journal.subject(verb, [draft.memory.title for draft in save])
