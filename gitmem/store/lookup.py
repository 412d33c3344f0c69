"""From what a person types (an id, its suffix, a prefix or a path) to one memory."""

import os
from collections.abc import Iterable, Iterator
from typing import TypeVar

from gitmem.errors import GitmemError, NotFound, Unreadable
from gitmem.memory.model import Card, Memory, id_of
from gitmem.store import hand_edits
from gitmem.store.access import Access
from gitmem.store.folder import Field, Folder
from gitmem.store.store_dir import StoreDir

T = TypeVar("T")


def get(access: Access, ref: str) -> Memory:
    store_dir, key = locate(access, ref)
    try:
        memory = store_dir.load(key)
    except Unreadable as error:
        raise Unreadable(f"{store_dir.root / key}:{error.line}: {error}.", error.line) from None
    if memory is None or (access.caller.agent and not hand_edits.is_cleared(access, memory)):
        raise not_found(ref)
    return memory


def locate(access: Access, ref: str) -> tuple[StoreDir, str]:
    """The nearest match: this project before the others. Finds unreadable files too."""
    with access.one_look():
        cards = cards_with(access, "id", ref) or [
            card
            for card in cards_with(access, "id", id_of(ref))
            if f"{access.store_dir(card.store).root}/{card.key}" == ref
        ]
        if cards and all(card.store != cards[0].store for card in cards[1:]):
            return access.store_dir(cards[0].store), cards[0].key
        for exactly in (True, False):
            for folders in _circles(access):
                files = ((f.store_dir, key) for f in folders for key in f.paths())
                if found := pick(
                    access, ref, ((store_dir, key, (store_dir, key)) for store_dir, key in files), exactly
                ):
                    return found[0]
    raise not_found(ref)


def pick(access: Access, ref: str, candidates: Iterable[tuple[StoreDir, str, T]], exactly: bool) -> list[T]:
    """At most one of the candidates: by path, id or suffix if `exactly`, else by prefix."""
    name = ref.strip().replace(os.sep, "/").removesuffix(".md")
    absolute = os.path.abspath(os.path.join(access.caller.cwd or "/", name)) + ".md"
    if not name:
        return []
    if exactly:
        endings = (f"/{name}.md", f"-{name}.md")
        found = [c for c in candidates if f"/{c[1]}".endswith(endings) or f"{c[0].root}/{c[1]}" == absolute]
        found = [c for c in found if f"/{c[1]}".endswith(endings[0])] or found
    else:
        found = [c for c in candidates if id_of(c[1]).startswith(name)]
    if len({key for _, key, _ in found}) > 1:
        names = ", ".join(key.removesuffix(".md") for _, key, _ in found[:5])
        raise GitmemError(f"{ref!r} matches {len(found)} memories ({names}); give more of the id, or its path.")
    return [item for _, _, item in found[:1]]


def cards_with(access: Access, field: Field, value: str) -> list[Card]:
    return [card for folder in access.folders() for card in folder.cards_with(field, value)]


def load(access: Access, card: Card) -> Memory | None:
    """None if the file has gone, or become unreadable, since it was indexed."""
    try:
        return access.store_dir(card.store).load(card.key)
    except Unreadable:
        return None


def not_found(ref: str) -> NotFound:
    return NotFound(f"No memory matches {ref[:200]!r}; find its id with `gitmem search` or `gitmem list`.")


def _circles(access: Access) -> Iterator[list[Folder]]:
    yield access.folders()
    if not access.caller.agent:
        yield access.folders(everywhere=True, secret=True)
        yield access.folders(everywhere=True)
