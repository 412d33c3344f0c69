"""Small text helpers shared by every layer."""

import re
import time

_INVISIBLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]"
_REST_OF_ESCAPE = r"\[[0-?]{0,64}[ -/]{0,8}[@-~]|\][^\x07\x1b\n]{0,512}(?:\x07|\x1b\\)"
_UNPRINTABLE = re.compile(rf"{_INVISIBLE}(?:(?<=\x1b)(?:{_REST_OF_ESCAPE}))?")
_SURROGATE = re.compile("[\ud800-\udfff]")
_UNITS = (("y", 365 * 86400), ("mo", 30 * 86400), ("d", 86400), ("h", 3600), ("m", 60))


def clean(text: str) -> str:
    """Valid Unicode with LF line ends, free of terminal escapes and control characters."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.replace("\n", " ").isprintable():
        return text
    return _UNPRINTABLE.sub("", text if text.isascii() else _SURROGATE.sub("\ufffd", text))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"


def tail(text: str, limit: int) -> str:
    return text if len(text) <= limit else "…" + text[len(text) - limit + 1 :]


def one_line(text: str, limit: int = 120) -> str:
    return shorten(" ".join(clean(text[: limit * 20]).split()), limit)


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def age(seconds: float) -> str:
    """How long ago a moment was, as in `3d ago`."""
    elapsed = time.time() - seconds
    return next((f"{int(elapsed // size)}{unit} ago" for unit, size in _UNITS if elapsed >= size), "just now")


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
