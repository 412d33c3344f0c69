"""A shelf's folder: one file a segment, and a manifest that names them and their dead memories.

Every manifest describes a whole, consistent shelf, so the last process to save simply wins: whatever its view lacks
shows up as a changed stamp at the next scan.
"""

from collections.abc import Sequence
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from gitmem.files import TEMP_PREFIX
from gitmem.index.cachefile import Damaged, is_whole, read, write
from gitmem.index.segment import LINK, ROW, Part, Segment
from gitmem.index.table import TermTable
from gitmem.locks import Lock
from gitmem.memory.model import Card

_MANIFEST = "manifest"


def lock(folder: Path) -> Lock:
    return Lock(folder / "lock")


def read_parts(folder: Path) -> list[Part]:
    """Empty if anything is damaged."""
    for _ in range(3):  # Another process may be replacing segments between our reads.
        try:
            return [_read_part(folder / f"{name}.segment", dead) for name, dead in read(folder / _MANIFEST)]
        except Damaged:
            continue
    return []


def write_parts(folder: Path, parts: Sequence[Part]) -> None:
    with lock(folder).held():
        files = {folder / f"{part.segment.name}.segment": part for part in parts}
        for path, (segment, _) in files.items():
            if not is_whole(path):
                write(path, _flatten(segment))
        manifest = [(segment.name, np.flatnonzero(~alive).tolist()) for segment, alive in parts]
        write(folder / _MANIFEST, manifest)
        for path in {*folder.glob("*.segment"), *folder.glob(f"{TEMP_PREFIX}*")} - files.keys():
            path.unlink(missing_ok=True)


def _flatten(segment: Segment) -> tuple[Any, ...]:
    assert isinstance(segment.postings, TermTable)
    cards = list(zip(*segment.cards, strict=True))  # by field, so that reading makes no tuples to throw away
    return segment.keys, segment.stamps, cards, segment.rows.tobytes(), segment.links.tobytes(), segment.postings.data


def _read_part(path: Path, dead: list[int]) -> Part:
    keys, stamps, cards, rows, links, table = read(path)
    cards = list(map(tuple.__new__, repeat(Card), zip(*cards, strict=True)))  # `Card._make`, at twice the speed
    arrays = np.frombuffer(rows, ROW), np.frombuffer(links, LINK)
    part = Part.whole(Segment(keys, stamps, cards, *arrays, TermTable(table), path.stem))
    part.alive[dead] = False
    return part
