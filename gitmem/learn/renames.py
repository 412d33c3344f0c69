"""Keeping memories tied to files that were renamed. What is only a likely rename is left for `review` to propose."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.git.program import ask, listed
from gitmem.memory.model import Memory, blob_id
from gitmem.state.renames import Renames, Searched
from gitmem.store import drafts, writing
from gitmem.store.anchors import anchor, anchors_of, read_text, relative
from gitmem.store.memories import Memories
from gitmem.text import count

MAX_LOOKED_UP = 50  # missing files in one run; the rest wait for the next
MAX_UNTRACKED = 300
MAX_HOPS = 8


class Move(NamedTuple):
    name: str
    exact: bool  # the bytes stayed the same; otherwise git only found the two files alike


def follow(memories: Memories) -> None:
    """Point this project's personal memories at their files' new names, in one commit."""
    memories = memories.acting(agent=False)  # Whoever set it off, this is gitmem's own work and no agent's writing.
    root = memories.project.root
    if not root or memories.excluded:
        return
    cards = [card for card in memories.folders()[0].cards() if card.files and card.type != "session"]
    moves = find(memories, {name for card in cards for name in card.files})
    changed, followed = [], dict[str, str]()
    for memory in filter(None, (memories.load(card) for card in cards if not moves.keys().isdisjoint(card.files))):
        sure = {
            old: moves[old].name for old in memory.files if old in moves and _is_sure(memory, old, moves[old], root)
        }
        if sure:
            changed.append(drafts.revised(memories, memory, **_moved(memory, sure)))
            followed |= sure
    if followed:
        subject = f"Follow {count(len(followed), 'renamed file')}"
        reason = "\n".join(f"{old} is now {new}" for old, new in followed.items())
        writing.change(memories, changed, subject=subject, reason=reason, wait=False)
        table = Renames(memories.database)
        if noted := table.get(memories.repo):
            former = noted.former | {new: old for old, new in followed.items()}
            table.put(memories.repo, noted._replace(former=former))


def find(memories: Memories, names: Iterable[str]) -> dict[str, Move]:
    """For those of the project's files that are missing, where they seem to be now."""
    root = memories.project.root
    if not root or not memories.project.git_dir or memories.caller.repo:
        return {}
    missing = sorted(name for name in names if not os.path.lexists(root / name) and relative(name, root) == name)
    if not missing or not (head := ask(root, "rev-parse", "HEAD")):
        return {}
    table = Renames(memories.database)
    noted = table.get(memories.repo) or Searched("", {}, {})
    # History is searched once for each name and HEAD.
    found = noted.found if noted.head == head else {}
    for name in [name for name in missing if name not in found][:MAX_LOOKED_UP]:
        found[name] = _in_history(root, name)
    table.put(memories.repo, Searched(head, found, noted.former))
    uncommitted, moves = _in_working_tree(root), dict[str, Move]()
    for name in missing:
        move = Move(*found.get(name, (name, True)))
        if further := uncommitted.get(move.name):
            move = Move(further.name, move.exact and further.exact)
        # After a switch back to a branch that lacks the rename, the file has its earlier name.
        for option in (move, Move(noted.former.get(name, name), True)):
            if os.path.isfile(root / option.name):
                moves.setdefault(name, option)
    return moves


def _is_sure(memory: Memory, old: str, move: Move, root: Path) -> bool:
    """It is the same file, or it holds every identifier and value that tied the memory to the old one."""
    tied = set(anchors_of(memory).get(old, ()))
    return move.exact or bool(tied and tied <= set(anchor(memory.content, [move.name], root)[1].get(move.name, ())))


def _in_history(root: Path, name: str) -> Move:
    """The last name that HEAD's history knows the file by."""
    move = Move(name, True)
    for _ in range(MAX_HOPS):
        last_removal = ("log", "-1", "--no-show-signature", "--no-follow", "--diff-filter=D", "--format=%H")
        commit = ask(root, *last_removal, "--", move.name)
        step = _renamed(root, "diff-tree", "-r", "--no-commit-id", commit).get(move.name) if commit else None
        if not step:
            break
        move = Move(step.name, move.exact and step.exact)
        if os.path.lexists(root / move.name):
            break
    return move


def _in_working_tree(root: Path) -> dict[str, Move]:
    """Staged renames are git's to find. After a plain `mv`, the new file is the one untracked file with those bytes."""
    moves = _renamed(root, "diff-index", "--cached", "HEAD")
    deleted = listed(root, "ls-files", "--deleted", "--stage")
    untracked = listed(root, "ls-files", "--others", "--exclude-standard")[:MAX_UNTRACKED] if deleted else []
    blobs = {name: blob_id(text.encode()) for name in untracked if (text := read_text(root / name))}
    copies = Counter(blobs.values())
    holders = {blob: name for name, blob in blobs.items() if copies[blob] == 1}
    for entry in deleted:
        about, _, name = entry.partition("\t")
        if new := holders.get(about.split()[1]):
            moves[name] = Move(new, True)
    return moves


def _renamed(root: Path, command: str, *arguments: str) -> dict[str, Move]:
    fields = listed(root, command, "-M", "--diff-filter=R", "--name-status", *arguments)
    rows = zip(fields[::3], fields[1::3], fields[2::3], strict=True)
    # Git calls any empty file that went a rename of any empty file that came.
    return {old: Move(new, score == "R100" and read_text(root / new) != "") for score, old, new in rows}


def _moved(memory: Memory, moves: Mapping[str, str]) -> dict[str, Any]:
    """The anchors go along unchanged, so that a later edit still shows."""
    anchors = {moves.get(name, name): list(words) for name, words in anchors_of(memory).items()}
    return {"files": [moves.get(name, name) for name in memory.files], "anchors": anchors}
