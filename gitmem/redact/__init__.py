"""Taking secrets out of text before it is written anywhere.

A pattern is tried only where its cue, a plain substring, occurs. So ordinary text costs a few quick scans and
compiles almost nothing. To stay linear, a pattern either gives up within a bounded distance or consumes what it read.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from gitmem.redact import assignments, private, shapes
from gitmem.redact.patterns import PRIVATE, REDACTED, Rule, compiled

__all__ = ["PRIVATE", "REDACTED", "Finding", "find", "private_spans", "redact", "without_credentials"]

_PRIVATE_TEXT = "private text"
_ZERO_WIDTH = "\u00ad\u200b\u2060"  # Web pages put them into long words, and they come along in a paste.
_RULES: dict[str, list[tuple[str, Rule]]] = {"private": [(_PRIVATE_TEXT, private.marked)]}
for _cue, _kind, _rule in (*shapes.RULES, *assignments.RULES):
    _RULES.setdefault(_cue, []).append((_kind, _rule))


class Finding(NamedTuple):
    line: int
    kind: str


def redact(text: str, hidden: Iterable[str] = ()) -> str:
    """The text with `[private]` for what the user marked and `[redacted]` for each secret.

    `hidden` is what `private_spans` found in earlier texts.
    """
    # Secrets go first: a marker in the middle of one would hide its shape, and leave the rest.
    text = _without_secrets(text)
    lowered = text.lower() if hidden else ""
    recurring = [piece for piece in hidden if piece.strip() and all(word in lowered for word in piece.lower().split())]
    for piece in sorted(recurring, key=len, reverse=True):
        text = private.hide(text, piece)
    return _without_secrets(text) if recurring else text


def find(text: str) -> Finding | None:
    """Where the first thing that `redact` would change is, and what it is. Never the secret itself."""
    first = min(_secrets(text), default=None)
    return Finding(text.count("\n", 0, first[0]) + 1, first[2]) if first else None


def private_spans(text: str) -> list[str]:
    """What is marked private, in the pieces that could recur."""
    marked = [text[start:end] for start, end, kind in _secrets(text) if kind == _PRIVATE_TEXT]
    return list(dict.fromkeys(piece for part in marked for piece in private.pieces(part)))


def without_credentials(command: str) -> str:
    """A shell command without any value that it passes as a credential, however harmless that value looks."""
    for pattern in shapes.CREDENTIAL_ARGUMENTS:
        command = compiled(rf"({pattern})(?![-$]|[\"']\$){shapes.ARGUMENT}").sub(rf"\1{REDACTED}", command)
    return redact(command)


def _without_secrets(text: str) -> str:
    while secrets := sorted(_secrets(text)):  # A marker can lay bare a neighbour, so look again.
        pieces: list[str] = []
        done = 0
        for start, end, kind in secrets:
            if start >= done:
                pieces += text[done:start], PRIVATE if kind == _PRIVATE_TEXT else REDACTED
            done = max(done, end)
        text = "".join(pieces) + text[done:]
    return text


def _secrets(text: str) -> Iterator[tuple[int, int, str]]:
    yield from _as_written(text)
    if not text.isascii() and any(char in text for char in _ZERO_WIDTH):
        seen = [at for at, char in enumerate(text) if char not in _ZERO_WIDTH]
        for start, end, kind in _as_written("".join(text[at] for at in seen)):
            yield seen[start], seen[end - 1] + 1, kind


def _as_written(text: str) -> Iterator[tuple[int, int, str]]:
    yield from shapes.tokens(text)
    folded = text.encode("ascii", "replace").decode().lower()  # Plain `lower` can change the length.
    for cue in (cue for screen, cues in _screens() if screen.search(folded) for cue in cues):
        at = folded.find(cue)
        while at >= 0:
            resume = at + 1
            for kind, locate in _RULES[cue]:
                if span := locate(text, at):
                    yield *span, kind
                    resume = max(resume, span[1])
            at = folded.find(cue, resume)


@cache
def _screens() -> list[tuple[re.Pattern[str], list[str]]]:
    """Cues that share a rare character are ruled out by one scan for it, twice as fast as a search for each."""
    groups: dict[str, dict[str, str]] = {}
    for cue in _RULES:
        rare = next(char for char in "_zxjk:-wvyp" + cue if char in cue)
        groups.setdefault(rare, {})[cue] = f"{re.escape(cue.partition(rare)[2])}(?<={re.escape(cue)})"
    return [(re.compile(f"{rare}(?:{'|'.join(rests.values())})"), list(rests)) for rare, rests in groups.items()]
