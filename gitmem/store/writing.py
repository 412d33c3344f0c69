"""The one write road: rights, gates, journal, file, index, commit."""

from collections.abc import Sequence
from dataclasses import replace

from gitmem.errors import Conflict, Refused
from gitmem.files import write_atomically
from gitmem.git.message import Message
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, SECRET, Memory, blob_id
from gitmem.state.forgotten import Forgotten
from gitmem.store import drafts, enforced, gates, hand_edits, identity, journal
from gitmem.store.access import Access
from gitmem.store.drafts import Draft
from gitmem.store.store_dir import StoreDir
from gitmem.text import count, one_line

COMMIT_PATIENCE = 2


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
    """Save and remove memories of one store as one commit, or raise and change nothing.

    With `wait`, the commit is made before this returns unless git stays busy; without, `commit` or the worker does.
    """
    if not save and not remove:
        return []
    reason = drafts.scrub(reason)
    old = [*(draft.replaces for draft in save if draft.replaces), *remove]
    store_dir = access.store_dir((save[0].memory if save else remove[0]).store)
    check_not_excluded(access, {draft.memory.repo for draft in save if not draft.replaces})
    _check_rights(access, [*old, *(draft.memory for draft in save)])
    save = [gate(access, draft) for draft in save]
    for memory in remove:
        gates.check(access, "preForget", memory.repo, gates.forget_data(memory, reason))
    unfit = [
        memory for memory in old if store_dir.name == SECRET or not hand_edits.adopt(access, store_dir, memory.key)
    ]
    saved = [draft.memory for draft in save]
    if unfit and not save:  # The title of a held-back edit may not enter git either.
        subject = _subject(save, [replace(memory, title=memory.id) for memory in remove])
    message = Message(
        one_line(drafts.scrub(subject) or _subject(save, remove), 100),
        reason,
        access.caller.source,
        access.caller.session,
        access.machine,
    )
    with access.runtime.lock.held():
        _check_unchanged(store_dir, old, saved)
        for memory in unfit:
            _archive(access, store_dir, memory, removed=memory in remove)
        _write(access, store_dir, save, old, message)
        _note_forgotten(access, remove, saved)
    if wait:
        commit(access, store_dir)
    if access.runtime.wake:
        access.runtime.wake()
    if announce:
        gates.announce_change(access, saved, remove, reason)
    return saved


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


def commit(access: Access, store_dir: StoreDir) -> bool:
    return store_dir.name == SECRET or journal.commit(access.runtime, store_dir, COMMIT_PATIENCE)


def _note_forgotten(access: Access, removed: Sequence[Memory], saved: Sequence[Memory]) -> None:
    forgotten = Forgotten(access.database, access.personal.identity)
    with access.database.transaction():
        forgotten.add(memory.id for memory in removed)
        forgotten.remove(memory.id for memory in saved)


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


def _check_unchanged(store_dir: StoreDir, old: Sequence[Memory], saved: Sequence[Memory]) -> None:
    for memory in old:
        if (data := store_dir.read(memory.key)) is None or blob_id(data) != memory.revision:
            raise drafts.changed_meanwhile(memory)
    replaced = {memory.key for memory in old}
    for memory in saved:
        if memory.key not in replaced and store_dir.stamp(memory.key):
            raise Conflict(f"{memory.path} already exists, so nothing was written; edit or forget it first.")


def _archive(access: Access, store_dir: StoreDir, memory: Memory, *, removed: bool) -> None:
    """Keep in `local/` the last bytes of what may not enter git."""
    if (removed or store_dir.name != SECRET) and (data := store_dir.read(memory.key)) is not None:
        write_atomically(access.home.archive / store_dir.name / memory.key, data, durable=True)


def _write(access: Access, store_dir: StoreDir, save: Sequence[Draft], old: Sequence[Memory], message: Message) -> None:
    written = {draft.memory.key: draft for draft in save}
    changes: dict[str, bytes | None] = {key: draft.data for key, draft in written.items()}
    changes |= {memory.key: None for memory in old if memory.key not in written}
    by_repo: dict[str, dict[str, Memory | None]] = {}
    for key in changes:
        by_repo.setdefault(Key.of(key).repo, {})[key] = written[key].memory if key in written else None
    if store_dir.name == SECRET:
        for key, data in changes.items():
            store_dir.write(key, data)
        return
    if store_dir.name == PERSONAL and not access.caller.repo and access.repo in by_repo:
        changes |= identity.origin_note(store_dir, access.project, access.repo)
    folders = {repo: access.runtime.folder(store_dir, repo) for repo in by_repo}
    journal.write(access.runtime, store_dir, changes, message)
    for repo, memories in by_repo.items():
        folders[repo].written(memories)
    if any(memory.enforced for memory in [*old, *(draft.memory for draft in save)]):
        enforced.note(access, by_repo)


def _subject(save: Sequence[Draft], remove: Sequence[Memory]) -> str:
    if len(save) == 1:
        return f"{'Update' if save[0].replaces else 'Remember'}: {save[0].memory.title}"
    if save:
        return f"Remember {count(len(save), 'memory', 'memories')}"
    return f"Forget: {remove[0].title}" if len(remove) == 1 else f"Forget {len(remove):,} memories"
