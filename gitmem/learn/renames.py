"""Keeping memories tied to files that were renamed."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from gitmem.errors import GitmemError
from gitmem.git.program import ask, git, listed
from gitmem.memory.model import Memory
from gitmem.store import drafts, writing
from gitmem.store.anchors import anchors_of, read_text, relative
from gitmem.store.memories import Memories
from gitmem.text import count

MAX_LOOKED_UP = 50  # missing files in one run; the rest wait for the next
MAX_UNTRACKED = 300
MAX_HOPS = 8
SIMILAR = 0.5  # git's own threshold for a rename


def follow(store: Memories) -> None:
    """Point this project's personal memories at their files' new names, in one commit."""
    store = store.acting(agent=False)  # Whoever set it off, this is gitmem's own work and no agent's writing.
    root = store.project.root
    if not root or not store.project.git_dir or store.caller.repo or store.excluded:
        return
    cards = [card for card in store.folders()[0].cards() if card.files and card.type != "session"]
    names = {name for card in cards for name in card.files}
    missing = sorted(name for name in names if not os.path.lexists(root / name) and relative(name, root) == name)
    if not missing or not (moves := _moves(store, root, missing)):
        return
    memories = filter(None, (store.load(card) for card in cards if not moves.keys().isdisjoint(card.files)))
    changed = [_moved(store, memory, moves) for memory in memories]
    reason = "\n".join(f"{old} is now {new}" for old, new in moves.items())
    writing.change(store, changed, subject=f"Follow {count(len(moves), 'renamed file')}", reason=reason, wait=False)


def _moves(store: Memories, root: Path, missing: list[str]) -> dict[str, str]:
    key, head = f"renames:{store.repo}", ask(root, "rev-parse", "HEAD")
    noted = store.database.get(key, {})
    # History is searched once for each name and HEAD. Earlier names are kept for when a branch is switched back.
    searched: dict[str, str] = noted.get("searched", {}) if noted.get("head") == head else {}
    former: dict[str, str] = noted.get("former", {})
    for name in [name for name in missing if name not in searched][:MAX_LOOKED_UP]:
        searched[name] = _in_history(root, name)
    committed = {name: searched.get(name, name) for name in missing}
    uncommitted = _in_working_tree(root, set(committed.values())) if head else {}
    moves = {}
    for name, last in committed.items():
        candidates = (uncommitted.get(last), last, former.get(name))
        if new := next((new for new in candidates if new and os.path.isfile(root / new)), None):
            moves[name], former[new] = new, name
    store.database.put(key, {"head": head, "searched": searched, "former": former})
    return moves


def _in_history(root: Path, name: str) -> str:
    """The last name that HEAD's history knows the file by."""
    for _ in range(MAX_HOPS):
        commit = ask(
            root, "log", "-1", "--no-show-signature", "--no-follow", "--diff-filter=D", "--format=%H", "--", name
        )
        new = _renamed(root, "diff-tree", "-r", "--no-commit-id", commit).get(name) if commit else None
        if not new or os.path.lexists(root / new):
            return new or name
        name = new
    return name


def _in_working_tree(root: Path, names: set[str]) -> dict[str, str]:
    """Staged renames are git's to find. After a plain `mv`, the new file is untracked and we compare it ourselves."""
    moves = _renamed(root, "diff-index", "--cached", "HEAD")
    tracked = set(listed(root, "ls-files", "--deleted")) & names
    untracked = listed(root, "ls-files", "--others", "--exclude-standard") if tracked else []
    for name in sorted(tracked)[:MAX_LOOKED_UP]:
        with suppress(GitmemError):
            old = git(root, "cat-file", "blob", f":0:{name}").decode(errors="replace")
            likeness, new = max(_likenesses(root, name, old, untracked), default=(0, ""))
            moves |= {name: new} if likeness >= SIMILAR else {}
    return moves


def _likenesses(root: Path, name: str, text: str, untracked: list[str]) -> Iterator[tuple[float, str]]:
    old, lines = PurePosixPath(name), set(text.split("\n")) - {""}
    alike = sorted(untracked, key=lambda new: (not new.endswith(old.name), not new.endswith(old.suffix)))
    for new in alike[:MAX_UNTRACKED] if lines else ():
        other = set((read_text(root / new) or "").split("\n")) - {""}
        yield len(lines & other) / max(len(lines), len(other)), new


def _renamed(root: Path, command: str, *arguments: str) -> dict[str, str]:
    fields = listed(root, command, "-M", "--diff-filter=R", "--name-status", *arguments)
    return dict(zip(fields[1::3], fields[2::3], strict=True))


def _moved(store: Memories, memory: Memory, moves: Mapping[str, str]) -> drafts.Draft:
    """The anchors go along unchanged: if the words left in the same step, the memory should show as changed."""
    anchors = {moves.get(name, name): list(words) for name, words in anchors_of(memory).items()}
    return drafts.revised(store, memory, files=[moves.get(name, name) for name in memory.files], anchors=anchors)
