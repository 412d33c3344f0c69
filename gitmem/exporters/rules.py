"""Which rules a project's files should hold. That follows from the team's store alone, so anyone can check it."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.exporters import block
from gitmem.exporters.block import RulesFile
from gitmem.exporters.scoped import PLACES, front_matter, scope_of
from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.store.memories import Memories
from gitmem.sync import trust


class Exported(NamedTuple):
    rules: int  # that the files hold, or should
    changed: list[Path]  # that were written or removed, or would have to be
    waiting: list[str]  # the ids of team rules that stay as they were, since the user has not accepted their change


def export(
    store: Memories, path: Path, named: Sequence[str] = (), *, scoped: Sequence[str] | None = None, check: bool = False
) -> Exported:
    """Keep the team's rules, and the memories named, in a marked block of this file.

    Rules for some paths go to the `scoped` hosts' own files; None means the same hosts as last time.
    A `check` writes nothing.
    """
    if named or not check:
        store.require_user("export memories")
    if not (root := store.project.root):
        raise GitmemError("Run this in the folder of a project.")
    main = RulesFile(path, root)
    hosts = sorted(set(main.hosts if scoped is None else scoped))
    host_files = _host_files(root, {*hosts, *main.hosts})
    held = {mark: entry for file in (*host_files.values(), main) for mark, entry in file.entries.items()}
    if not store.team_places() and not (all(map(block.is_named, held.values())) and (held or named)):
        raise GitmemError("This project has no team here; run `gitmem team join URL`, or name memories of your own.")

    team = {block.mark(memory): memory for memory in _team_rules(store)}
    wanted = {block.mark(memory): memory for memory in (_chosen(store, ref) for ref in named)} | team
    # Only a check may go by text that nobody here has read, since it writes nothing.
    waiting = {} if check else _unaccepted(store, team, held)
    # What waits, and what someone named in an earlier export, stays as it is and where it is.
    kept = {mark for mark, entry in held.items() if mark in waiting or (block.is_named(entry) and mark not in wanted)}
    written = wanted.keys() - waiting.keys()

    entries = {mark: entry for mark, entry in main.entries.items() if mark in kept}
    for file in host_files.values():
        if file.entries and kept.isdisjoint(file.entries):
            file.text = ""
    for mark in written:
        entry, scope = block.entry(wanted[mark], named=mark not in team), scope_of(wanted[mark])
        if not (hosts and scope) or wanted[mark].commands:  # No host loads a rule for a command.
            entries[mark] = entry
            continue
        for host in hosts:
            place = root / PLACES[host].replace("*", mark)
            host_files.setdefault(place, RulesFile(place, root)).replace(front_matter(host, scope), entry)
    main.fill(sorted(entries.values()), hosts)

    changed = [file for file in (*host_files.values(), main) if file.text != file.old]
    if not check:
        for file in changed:
            file.save()
    # One that a teammate has exported already needs nobody's attention here.
    level = {mark for mark, memory in team.items() if held.get(mark) == block.entry(memory, named=False)}
    behind = sorted(memory.id for mark, memory in waiting.items() if mark not in level)
    return Exported(len(kept | written), sorted(file.path for file in changed), behind)


def _host_files(root: Path, hosts: set[str]) -> dict[Path, RulesFile]:
    if unknown := hosts - PLACES.keys():
        raise GitmemError(f"Scoped rules can go to {', '.join(PLACES)}, but not to {min(unknown)}.")
    return {path: RulesFile(path, root) for host in hosts for path in sorted(root.glob(PLACES[host]))}


def _team_rules(store: Memories) -> list[Memory]:
    cards = [card for card in store.cards(types=("preference", "decision")) if card.store != PERSONAL]
    return list(store.load_many(card for card in cards if not 0 < card.expires < time.time()))


def _chosen(store: Memories, ref: str) -> Memory:
    memory = store.get(ref)
    if memory.store == SECRET or memory.type == "session":
        raise GitmemError(f"{memory.id} is a secret or a session record, and those are never exported as rules.")
    if not trust.accepted(store, memory):
        raise GitmemError(f"You have not accepted the team's {memory.id}; read it with `gitmem review`.")
    return memory


def _unaccepted(store: Memories, team: dict[str, Memory], held: dict[str, str]) -> dict[str, Memory]:
    """Rules that are new or changed, and those in the files that someone has taken away."""
    changes = {block.mark(change.memory): change.memory for change in trust.changes(store)}
    taken_away = {mark: memory for mark, memory in changes.items() if mark in held and not block.is_named(held[mark])}
    return taken_away | {mark: memory for mark, memory in team.items() if not trust.accepted(store, memory)}
