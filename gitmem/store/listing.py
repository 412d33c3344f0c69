"""Going through many memories: by their cards, or straight from the files."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any

from gitmem.errors import Unreadable
from gitmem.memory.model import Card, Memory
from gitmem.memory.names import folder_name
from gitmem.store import searching
from gitmem.store.access import Access
from gitmem.store.folder import Problem


def cards(
    access: Access,
    *,
    types: Sequence[str] = (),
    tags: Sequence[str] = (),
    since: datetime | None = None,
    session: str = "",
    everywhere: bool = False,
) -> list[Card]:
    """Memories without their text, newest first. Reads no file."""
    if everywhere:
        access.require_user("read other projects' memories")
    found = [card for folder in access.folders(everywhere=everywhere) for card in folder.cards()]
    return sorted(_narrowed(found, types, tags, since, session), key=lambda card: (-card.created, card.id))


def files(
    access: Access,
    left_out: Callable[[Problem], object],
    *,
    repo: str | None = None,
    teams: bool = False,
    **filters: Any,
) -> Iterator[Memory]:
    """The memories of every repo, or of the one named. It needs no index, which takes far longer to build."""
    access.require_user("read other projects' memories")
    wanted = folder_name(repo, "repo") if repo else None
    for store_dir, folder in access.places(everywhere=True):
        if wanted not in (None, folder.lower()) or (store_dir.is_team and not teams):
            continue
        for key, _ in sorted(store_dir.scan(folder)):
            try:
                memory = store_dir.load(key)
            except Unreadable as error:
                left_out(Problem(store_dir.root / key, error.line, str(error)))
                continue
            # Making a card takes time, and most often nothing could leave it out.
            if memory and (not (teams or any(filters.values())) or _narrowed([memory.card()], **filters)):
                yield memory


def several(names: Sequence[str]) -> tuple[str, ...]:
    """A lone string is one name, and not its letters."""
    return (names,) if isinstance(names, str) and names else tuple(names)


def _narrowed(
    cards: list[Card],
    types: Sequence[str] = (),
    tags: Sequence[str] = (),
    since: datetime | None = None,
    session: str = "",
) -> list[Card]:
    cards = [card for card in cards if not searching.is_hidden(card)]
    if types := several(types):
        cards = [card for card in cards if card.type in types]
    if wanted := {tag.lower() for tag in several(tags)}:
        cards = [card for card in cards if wanted <= {tag.lower() for tag in card.tags}]
    if since:
        cards = [card for card in cards if card.created >= since.timestamp()]
    if session:
        cards = [card for card in cards if card.session == session]
    return cards
