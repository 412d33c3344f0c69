"""Removing a memory's text from files, history and local state, for good."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import NamedTuple

from gitmem.errors import Conflict
from gitmem.git import skeleton, tombstones
from gitmem.git.program import ask, commit_named
from gitmem.git.tombstones import Tombstones
from gitmem.history import cleaning, local_copies, purge_plan
from gitmem.history.purge_plan import Plan
from gitmem.history.quotes import Phrases, Versions
from gitmem.memory.model import SECRET
from gitmem.store import gates, writing
from gitmem.store.memories import Memories
from gitmem.store.store_dir import StoreDir

REASON = "purged"


class Outcome(NamedTuple):
    commits: int  # how many were rewritten
    turns: int
    on_remote: bool  # as far as the last fetch knew
    unreached: list[str]  # sentences about what may still hold the text


def purge(store: Memories, plans: Sequence[Plan]) -> Outcome:
    """Carry out what the user was shown. Passes the `preForget` gates."""
    store.require_user("purge memories")
    memory, commits, on_remote = plans[0].memory, 0, False
    gates.check(store, "preForget", memory.repo, gates.forget_data(memory, REASON))
    with ExitStack() as locks:
        for name in sorted(plan.store for plan in plans):
            locks.enter_context(store.store_dir(name).git.slow_lock.held(timeout=120))
        for plan in [_up_to_date(store, plan) for plan in plans]:
            store_dir = store.store_dir(plan.store)
            upstream = commit_named(store_dir.root, skeleton.UPSTREAM)
            rewritten = _carry_out(store, store_dir, plan)
            commits, on_remote = commits + len(rewritten), on_remote or upstream in rewritten
    gates.announce(store, "postForget", [(memory.repo, gates.forget_data(memory, REASON))])
    return Outcome(commits, sum(len(plan.turns) for plan in plans), on_remote, list(_unreached(store, plans)))


def still_quoting(store: Memories, versions: Versions) -> list[str]:
    """A sentence for each file, of any store, that has or had the words of what was purged."""
    roots = [store_dir.root for store_dir in store.versioned_dirs()] if versions else []
    files = sorted({root / path for root in roots for path, _ in Phrases(versions).versions_in(root)})
    return [f"{file} quotes it, now or in an earlier version; purge that too if it should go." for file in files]


def _up_to_date(store: Memories, shown: Plan) -> Plan:
    """Sessions go on while the user reads. Nothing that they were not shown may go."""
    store_dir = store.store_dir(shown.store)
    cleaning.require_committed(store, store_dir)
    if store_dir.git.head() == shown.head:
        return shown
    plan = purge_plan.make(store, store.store_dir(shown.memory.store), shown.memory.key)
    if not plan.turns.keys() <= shown.turns.keys():
        raise Conflict("Another session turn has quoted it in the meantime, so nothing was erased; purge it again.")
    return plan


def _carry_out(store: Memories, store_dir: StoreDir, plan: Plan) -> dict[str, str]:
    """Returns the new id of each commit that changed."""
    holder = store.store_dir(plan.memory.store)
    with store.runtime.lock.held():
        if holder.name != SECRET or plan.turns or plan.titles or plan.messages:
            path = f"{tombstones.FOLDER}/{os.urandom(8).hex()}"
            data = "".join(f"{line}\n" for line in sorted(plan.tombstones.lines)).encode()
            writing.write_files(store, store_dir, {path: data}, "Purge a memory")
        cleaning.require_committed(store, store_dir)
        local_copies.erase(store, holder, plan.local, plan.tombstones)
        holder.write(plan.memory.key, None)
        cleaned = cleaning.apply(store, store_dir, Tombstones.at(store_dir.root, "HEAD"))
        store.runtime.drop_index()  # It also holds the words of prompts, which are in no commit.
    return cleaned.commits


def _unreached(store: Memories, plans: Sequence[Plan]) -> Iterator[str]:
    yield from still_quoting(store, [version for plan in plans for version in plan.versions])
    for plan in plans:
        store_dir = store.store_dir(plan.store)
        if any(commit in store_dir.git.objects for commit in plan.tombstones.replaced()):
            cure = "drop that and run `git gc --prune=now`"
            yield f"A stash, tag or worktree of {store_dir.root} still holds it; {cure}."
    for session in plans[0].local.sessions:
        for card in store.cards(session=session, everywhere=True):
            if card.type != "session":
                yield f"{card.id} was learned in that session and stays; purge that too if it should go."
    if any(ask(store.store_dir(plan.store).root, "remote") for plan in plans):
        yield "Other clones keep it until they sync, and a remote keeps its objects until it collects garbage."
    yield "Backups, exports and the agents' own transcripts are out of reach; if it was a credential, replace it."
