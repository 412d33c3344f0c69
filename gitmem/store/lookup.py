"""From what a person types (an id, its suffix, a prefix or a path) to one memory."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TypeVar

from gitmem.errors import GitmemError, NotFound, Unreadable
from gitmem.memory.key import Key
from gitmem.memory.model import Card, Memory
from gitmem.memory.names import folded
from gitmem.store import hand_edits
from gitmem.store.access import Access
from gitmem.store.folder import Field, Folder
from gitmem.store.store_dir import StoreDir

T = TypeVar("T")


def get(access: Access, ref: str, *, secrets: bool = True) -> Memory:
    store_dir, key = locate(access, ref, secrets=secrets)
    try:
        memory = store_dir.load(key)
    except Unreadable as error:
        raise error.at(store_dir.root / key) from None
    if memory is None or (access.caller.agent and not hand_edits.is_cleared(access, memory)):
        raise not_found(ref)
    return memory


def locate(access: Access, ref: str, *, secrets: bool = True) -> tuple[StoreDir, str]:
    """The nearest match: this project before the others. Finds unreadable files too."""
    with access.one_look():
        # Going through every name takes long in a large store, so the likely ones are tried first.
        for keys_of, exactly in ((partial(_likely_keys, ref), True), (Folder.paths, True), (Folder.paths, False)):
            for folders in _nearest_first(access, secrets):
                files = ((f.store_dir, key, (f.store_dir, key)) for f in folders for key in keys_of(f))
                if found := pick(access, ref, files, exactly):
                    return found[0]
    raise not_found(ref)


def pick(access: Access, ref: str, candidates: Iterable[tuple[StoreDir, str, T]], exactly: bool) -> list[T]:
    """At most one of the candidates: by path, id or suffix if `exactly`, else by prefix.

    Letter case and the way that accents are encoded count only where they tell two candidates apart.
    """
    name = ref.strip().replace(os.sep, "/").removesuffix(".md")
    if not name:
        return []
    plain = folded(name)
    if exactly:
        absolute = folded(os.path.abspath(os.path.join(access.caller.cwd or "/", name)).replace(os.sep, "/") + ".md")
        ending = plain.rpartition("/")[2] + ".md"
        found = [
            (store_dir, key, item)
            for store_dir, key, item in candidates
            if (path := folded(f"/{key}")).endswith(ending)
            and (
                path.endswith((f"/{plain}.md", f"-{plain}.md")) or folded(store_dir.root.as_posix()) + path == absolute
            )
        ]
        found = [each for each in found if folded(f"/{each[1]}").endswith(f"/{plain}.md")] or found
        found = [each for each in found if f"/{each[1]}".endswith(f"/{name.rpartition('/')[2]}.md")] or found
    else:
        found = [each for each in candidates if folded(Key.of(each[1]).id).startswith(plain)]
    if len({key for _, key, _ in found}) > 1:
        names = ", ".join(key.removesuffix(".md") for _, key, _ in found[:5])
        raise GitmemError(f"{ref!r} matches {len(found)} memories ({names}); give more of the id, or its path.")
    return [item for _, _, item in found[:1]]


def cards_with(access: Access, field: Field, value: str) -> list[Card]:
    return [card for folder in access.folders() for card in folder.cards_with(field, value)]


def load(access: Access, card: Card) -> Memory | None:
    """None if the file has gone, or become unreadable, since it was indexed."""
    store_dir = access.store_dir(card.store)
    folder = access.runtime.open_folder(store_dir, card.repo)
    try:
        return store_dir.load(card.key, was_checked=folder.index.has if folder else None)
    except Unreadable:
        return None


def not_found(ref: str) -> NotFound:
    return NotFound(f"No memory matches {ref[:200]!r}; find its id with `gitmem search` or `gitmem list`.")


def _nearest_first(access: Access, secrets: bool) -> Iterator[list[Folder]]:
    yield access.folders()
    if not access.caller.agent:
        if secrets:
            yield access.folders(everywhere=True, secret=True)
        yield access.folders(everywhere=True)


def _likely_keys(ref: str, folder: Folder) -> list[str]:
    """Of the files with this very id or suffix, and of the unreadable ones, which have no cards."""
    name = os.path.basename(ref).removesuffix(".md")
    cards = folder.cards_with("id", name) or folder.cards_with("suffix", name)
    return [*(card.key for card in cards), *folder.problems()]
