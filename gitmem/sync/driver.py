"""Merging two edits of one memory. It always succeeds, loses no text and leaves no conflict markers."""

import os
import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.errors import Unreadable
from gitmem.git.program import GitFailed, run
from gitmem.memory import header, markdown, record

OTHER_VERSION = "[disputed: another version follows]\n"

# What gitmem changes by itself: following a renamed file, counting repeats, noting likely conflicts.
_UPKEEP = ("files", "anchors", "repeated", "conflicts", "replaces", "distinct", "unfixed", "signature", "ended")
_SETS = ("tags", "files", "commands", "replaces", "signature", "supersedes", "conflicts", "repeated", "distinct")
# Keys that gitmem keeps for itself. When both sides changed one, either value will do.
_BOOKKEEPING = (
    *("source", "session", "author", "by", "turn", "branch", "origin", "proposed", "pinned", "enforce", "disputed"),
    *("believed", "remedy", "unfixed", "anchors"),
)
_CHOICES = {"importance": max, "expires": max, "created": min}


class Merged(NamedTuple):
    text: str
    clashed: bool = False


def merge_memory(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    if base in (ours, theirs) or ours == theirs:
        return theirs if base == ours else ours
    try:
        sides = [_parts(base, forgiving=True), _parts(ours), _parts(theirs)]
        return _merge_parts(*sides).encode()
    except Unreadable:
        return merge_lines(base, ours, theirs)


def is_upkeep(old: bytes, new: bytes) -> bool:
    """Whether nothing that a person wrote differs between two versions."""
    try:
        before, after = _parts(old), _parts(new)
    except Unreadable:
        return False
    was, now = header.load(before.header), header.load(after.header)
    changed = {key for key in was | now if was.get(key) != now.get(key)}
    if "repeated" in changed:  # What is said again gains importance.
        changed.discard("importance")
    return changed <= set(_UPKEEP) and before.body.strip() == after.body.strip()


def merge_lines(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Both sides' lines. Of a binary file ours is kept, and theirs stays in history."""
    try:
        return _merge_file((base, ours, theirs), "--union")
    except GitFailed:
        return ours


def _parts(data: bytes, forgiving: bool = False) -> header.Parts:
    try:
        head, body = header.split(markdown.decode(data))
        header.load(head)
    except Unreadable:
        if not forgiving:
            raise
        head = body = ""
    return header.Parts(head, body.removesuffix("\n") + "\n" if body else "")


def _merge_parts(base: header.Parts, ours: header.Parts, theirs: header.Parts) -> str:
    is_record = bool(record.turns(ours.body) and record.turns(theirs.body))
    body = (_merge_turns if is_record else _merge_text)(base.body, ours.body, theirs.body)
    fields, lost = _merge_fields(*(header.load(side.header) for side in (base, ours, theirs)))
    if lost and not is_record:
        body = Merged(f"{body.text}\n{OTHER_VERSION}{header.dump(lost)}", True)
    if body.clashed:
        fields["disputed"] = "true"
    text = markdown.fence_markers(body.text)  # Each side may quote half of a conflict.
    # Merging the lines first keeps both sides' comments and spelling.
    with suppress(Unreadable):
        lines = _merge_file([side.header.encode() for side in (base, ours, theirs)], "--ours").decode()
        return header.join(_with_fields(lines, fields), text)
    return header.join(header.dump({key: _typed(value) for key, value in fields.items()}), text)


def _merge_fields(
    base: Mapping[str, Any], ours: Mapping[str, Any], theirs: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The merged keys, and those values of theirs that lost a true clash."""
    fields: dict[str, Any] = {}
    lost: dict[str, Any] = {}
    for key in {**ours, **theirs}:
        old, mine, other = base.get(key), ours.get(key), theirs.get(key)
        if old in (mine, other) or mine == other:
            value = other if old == mine else mine
        elif key in _SETS or (isinstance(mine, list) and isinstance(other, list)):
            value = _merge_sets(*map(_items, (old, mine, other)))
        elif mine is None or other is None:
            value = other if mine is None else mine
        elif isinstance(mine, dict) and isinstance(other, dict):
            value, _ = _merge_fields(old if isinstance(old, dict) else {}, mine, other)
        elif key in _CHOICES:
            value = _CHOICES[key](mine, other, key=str)
        else:
            value = mine
            lost |= {} if key in _BOOKKEEPING else {key: other}
        if value is not None:
            fields[key] = value
    return fields, lost


def _merge_sets(old: list[Any], mine: list[Any], other: list[Any]) -> list[Any]:
    was, ours, theirs = ({repr(item): item for item in side} for side in (old, mine, other))
    return [item for key, item in (ours | theirs).items() if key not in was or (key in ours and key in theirs)]


def _items(value: Any) -> list[Any]:
    if isinstance(value, str):
        return [item.strip() for item in re.split("[,;]", value) if item.strip()]
    return value if isinstance(value, list) else [value] if value else []


def _with_fields(head: str, fields: Mapping[str, Any]) -> str:
    current = header.load(head)
    keys = [key for key in {**current, **fields} if current.get(key) != fields.get(key)]
    return header.change(head, {key: _typed(fields.get(key)) for key in keys})


def _typed(value: Any) -> Any:
    """Every scalar is read as text; these are written back without quotes."""
    if isinstance(value, str):
        if re.fullmatch(r"0\.\d{0,3}[1-9]", value):
            return float(value)
        if re.fullmatch(r"2\d{3}-\d\d-\d\dT\d\d:\d\d:\d\dZ", value):
            with suppress(ValueError):
                return datetime.fromisoformat(value)
    return True if value == "true" else value


def _merge_turns(base: str, ours: str, theirs: str) -> Merged:
    """A session that went on in two places has the turns of both, in order of time."""
    _, mine, other = sides = [_sections(text) for text in (base, ours, theirs)]
    times = {turn.id: turn.time for text in (theirs, ours) for turn in record.turns(text)}
    order = sorted({**mine, **other}, key=lambda id: times.get(id, ""))
    sections = [_merge_section(*(side.get(id, "") for side in sides)) for id in order]
    return Merged("\n".join(filter(str.strip, sections)))


def _sections(text: str) -> dict[str, str]:
    turns = record.turns(text)
    parts = {"": text[: turns[0].start] if turns else text} | {turn.id: text[turn.start : turn.end] for turn in turns}
    return {id: part.strip("\n") + "\n" for id, part in parts.items()}


def _merge_section(base: str, ours: str, theirs: str) -> str:
    if ours.startswith("<!--") and theirs.startswith("<!--"):  # One marker, though their times may differ.
        marker, newline, _ = ours.partition("\n")
        return marker + newline + _merge_text(*(side.partition("\n")[2] for side in (base, ours, theirs))).text
    return _merge_text(base, ours, theirs).text


def _merge_text(base: str, ours: str, theirs: str) -> Merged:
    if base in (ours, theirs) or ours == theirs:
        return Merged(theirs if base == ours else ours)
    # Markers of a length that no run of marker characters in the texts has cannot be confused with them.
    taken = set(map(len, re.findall(r"^[<|=>]+", base + ours + theirs, re.MULTILINE)))
    size = next(size for size in count(8) if size not in taken)
    marked = _merge_file([side.encode() for side in (base, ours, theirs)], "--diff3", f"--marker-size={size}")
    calm, *rest = re.split(rf"^[<|=>]{{{size}}}(?![<|=>]).*\n", marked.decode(), flags=re.MULTILINE)
    pieces = [Merged(calm)]
    for start in range(0, len(rest), 4):
        mine, old, other, calm = rest[start : start + 4]
        pieces += [_merge_hunk(old, mine, other, shared_start=bool(base)), Merged(calm)]
    return Merged("".join(piece.text for piece in pieces), any(piece.clashed for piece in pieces))


def _merge_hunk(old: str, mine: str, other: str, shared_start: bool) -> Merged:
    """git calls much a conflict that is none: additions at one place, and edits of neighbouring lines."""
    if not mine.strip() or not other.strip():  # An edit beats a deletion.
        return Merged(mine if mine.strip() else other)
    if not old and shared_start:
        return Merged(other if other.startswith(mine) else mine if mine.startswith(other) else mine + other)
    if old and (mine.startswith(old) or other.startswith(old)):
        edited, extended = (other, mine) if mine.startswith(old) else (mine, other)
        return Merged(edited + extended.removeprefix(old))
    sides = [side.splitlines(keepends=True) for side in (old, mine, other)]
    if len({len(side) for side in sides}) == 1 and all(len(set(line)) < 3 for line in zip(*sides, strict=True)):
        return Merged("".join(b if a == was else a for was, a, b in zip(*sides, strict=True)))
    return Merged(mine + OTHER_VERSION + other, True)


def _merge_file(sides: Sequence[bytes], *options: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        for name, data in zip(("base", "ours", "theirs"), sides, strict=True):
            Path(folder, name).write_bytes(data)
        done = run(Path(folder), "merge-file", "--stdout", *options, "ours", "base", "theirs")
    if not 0 <= done.returncode <= 127:  # Up to 127 it counts conflicts.
        raise GitFailed(done.args, os.fsdecode(done.stderr))
    return done.stdout
