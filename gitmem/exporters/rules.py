"""Which rules a project's files should hold. That follows from the team's store alone, so anyone can check it."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.exporters import block, scoped
from gitmem.exporters.block import RulesFile
from gitmem.memory.model import PERSONAL, SECRET, Memory
from gitmem.store.memories import Memories
from gitmem.sync import trust


class Exported(NamedTuple):
    rules: int  # that the files hold, or should
    changed: list[Path]  # that were written or removed, or would have to be
    waiting: list[str]  # the ids of team rules that stay as they were, since the user has not accepted their change


def export(store: Memories, path: Path, named: Sequence[str], hosts: Sequence[str] | None, check: bool) -> Exported:
    if not (root := store.project.root):
        raise GitmemError("Run this in the folder of a project.")
    main = RulesFile(path, root)
    hosts = sorted(set(main.hosts if hosts is None else hosts))
    if unknown := {*hosts, *main.hosts} - scoped.PLACES.keys():
        raise GitmemError(f"Scoped rules can go to {', '.join(scoped.PLACES)}, but not to {min(unknown)}.")
    places = [scoped.PLACES[host] for host in {*hosts, *main.hosts}]
    apart = {found: RulesFile(found, root) for place in places for found in sorted(root.glob(place))}
    held = {mark: entry for file in (*apart.values(), main) for mark, entry in file.entries.items()}
    if not store.team_places() and not (all(map(block.is_named, held.values())) and (held or named)):
        raise GitmemError("This project has no team here; run `gitmem team join URL`, or name memories of your own.")

    team = {block.mark(memory): memory for memory in _team_rules(store)}
    wanted = {block.mark(memory): memory for memory in (_chosen(store, ref) for ref in named)} | team
    # Only a check may go by text that nobody here has read, since it writes nothing.
    waiting = {} if check else _unaccepted(store, team, held)
    kept = {mark for mark, entry in held.items() if mark in waiting or (block.is_named(entry) and mark not in wanted)}

    entries = {mark: entry for mark, entry in main.entries.items() if mark in kept}
    for file in apart.values():
        if file.entries and kept.isdisjoint(file.entries):
            file.text = ""
    for mark in wanted.keys() - waiting.keys():
        memory, scope = wanted[mark], scoped.scope(wanted[mark])
        entry = block.entry(memory, scope, named=mark not in team)
        if not (hosts and scope) or memory.commands:  # No host loads a rule for a command.
            entries[mark] = entry
            continue
        for host in hosts:
            place = root / scoped.PLACES[host].replace("*", mark)
            apart.setdefault(place, RulesFile(place, root)).replace(scoped.front_matter(host, scope), entry)
    main.fill(sorted(entries.values()), hosts)

    changed = [file for file in (*apart.values(), main) if file.text != file.old]
    for file in () if check else changed:
        file.save()
    # One that a teammate has exported already needs nobody's attention here.
    behind = [memory.id for mark, memory in waiting.items() if not _is_level(team.get(mark), held.get(mark))]
    return Exported(len(kept | (wanted.keys() - waiting.keys())), sorted(f.path for f in changed), sorted(behind))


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


def _is_level(memory: Memory | None, entry: str | None) -> bool:
    return bool(memory and entry == block.entry(memory, scoped.scope(memory), named=False))
