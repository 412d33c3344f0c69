"""Finding the memories that say much the same, or opposite things.

A file's sketch, and the verdict on two files, are kept in the cache under the files' stamps. So a look reads and
judges only what is new, and finds what it would find without the cache.
"""

from collections import Counter
from contextlib import suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gitmem import __version__
from gitmem.errors import Unreadable
from gitmem.index import cachefile
from gitmem.index.segment import hash_of
from gitmem.learn.known import ids_under, only_tells
from gitmem.learn.relation import Relation, relate
from gitmem.memory import header, markdown
from gitmem.memory.model import Memory, digest_of
from gitmem.review.meetings import Sketch, meetings
from gitmem.store.folder import Folder
from gitmem.store.memories import Memories

NEAR = 0.75  # the share of their words that near-duplicates have in common
_AKIN = 0.3  # and that short texts need in order to be compared claim by claim
_SERIES = 3  # a memory at odds with this many is one of a series, such as numbered notes
_RULES = f"{__version__} 2"  # Raise the number when sketches or verdicts change, so that saved ones are dropped.

_Verdict = tuple[int, int, bool, int]  # a `Pair` by names, with 0 for none


class Pair(NamedTuple):
    newer: Memory
    older: Memory
    contradicts: bool  # otherwise they are near-duplicates
    fuller: Memory | None  # the one that says all that the other does, if either


class _Survey(NamedTuple):
    """What one look at a folder found, in plain values."""

    names: list[int]
    sketches: list[tuple[Any, ...]]
    unrelated: bytes  # a hash of each two names that were compared in vain
    verdicts: dict[int, _Verdict]  # by that hash


class _Files:
    """A folder's claims, oldest first. Each goes by a name that changes with its file."""

    def __init__(self, store: Memories, folder: Folder) -> None:
        claims = sorted(
            (card for card in folder.cards() if not only_tells(card)), key=attrgetter("created", "id", "type")
        )
        cards = {hash_of(f"{card.key} {folder.index.stamps.get(card.key)}"): card for card in claims}
        self.names = list(cards)
        self.text = cache(lambda name: _text(folder, cards[name].key))
        self.memory = cache(lambda name: store.load(cards[name]) if name else None)


def pairs(store: Memories, folder: Folder) -> list[Pair]:
    """Oldest first."""
    files, path = _Files(store, folder), store.home.cache / "pairs" / folder.store_dir.name / folder.repo
    if (survey := _saved(path)).names != files.names:
        survey = _survey(files, survey)
        with suppress(OSError):
            cachefile.write(path, (_RULES, tuple(survey)))
    odds = Counter(name for new, old, _, fuller in survey.verdicts.values() if not fuller for name in (new, old))
    found = []
    for new, old, contradicts, fuller in survey.verdicts.values():
        in_series = not fuller and max(odds[new], odds[old]) >= _SERIES
        if not in_series and (newer := files.memory(new)) and (older := files.memory(old)):
            found.append(Pair(newer, older, contradicts, files.memory(fuller)))
    return found


def _saved(path: Path) -> _Survey:
    with suppress(cachefile.Damaged):
        rules, survey = cachefile.read(path)
        if rules == _RULES:
            return _Survey(*survey)
    return _Survey([], [], b"", {})


def _survey(files: _Files, last: _Survey) -> _Survey:
    names, known = files.names, dict(zip(last.names, map(Sketch._make, last.sketches), strict=True))
    sketches = [known.get(name) or Sketch.of(files.text(name)) for name in names]
    places = meetings(sketches)
    hashes = np.array(names, np.int64)[places] @ [3, 1]  # Unequal weights, since the order of the two matters.
    unrelated = np.isin(hashes, np.frombuffer(last.unrelated, np.int64), assume_unique=True)
    verdicts = {}
    for at in np.flatnonzero(~unrelated).tolist():
        both, (new, old) = int(hashes[at]), places[at].tolist()
        if verdict := last.verdicts.get(both) or _judge(files, names[new], names[old], sketches[new], sketches[old]):
            verdicts[both] = verdict
        else:
            unrelated[at] = True
    return _Survey(names, list(map(tuple, sketches)), hashes[unrelated].tobytes(), verdicts)


def _judge(files: _Files, new: int, old: int, newer: Sketch, older: Sketch) -> _Verdict | None:
    likeness, relation = newer.likeness(older), Relation.UNRELATED
    if newer.short and older.short and (likeness >= _AKIN or newer.rivals):
        relation = relate(files.text(new), files.text(old))
    decided = relation in (Relation.REPEATS, Relation.CONTRADICTS)
    if (likeness < NEAR and not decided) or _are_kept_apart(files.memory(new), files.memory(old)):
        return None
    if likeness == 1 and digest_of(files.text(new)) == digest_of(files.text(old)):
        return new, old, False, old
    if relation == Relation.CONTRADICTS:
        return new, old, True, 0
    shorter, longer = sorted((new, old), key=lambda name: len(files.text(name)))
    whole = relation == Relation.REPEATS or _opens(files.text(longer), files.text(shorter))
    return new, old, False, longer if whole else 0


def _are_kept_apart(one: Memory | None, other: Memory | None) -> bool:
    """The user chose to keep both."""
    return not (one and other) or one.id in ids_under(other, "distinct") or other.id in ids_under(one, "distinct")


def _opens(longer: str, shorter: str) -> bool:
    """The same text, with more sentences after it."""
    start = shorter.casefold().rstrip(".")
    return longer.casefold().startswith((f"{start}. ", f"{start}.\n", f"{start}\n"))


def _text(folder: Folder, key: str) -> str:
    """Without parsing the front matter, which would take several times as long."""
    try:
        return markdown.tidy(header.split(markdown.decode(folder.store_dir.read(key) or b"")).body)
    except Unreadable:
        return ""
