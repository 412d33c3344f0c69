"""Ids and folder names that are safe on Windows, on case-blind disks and in git's index."""

import hashlib
import os
import re
import unicodedata

from gitmem.errors import GitmemError

MAX_NAME = 80
_ALPHABET = "abcdefghijkmnpqrstuvwxyz23456789"
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.IGNORECASE)
_SAFE = re.compile(rf"\w[\w.+@=-]{{0,{MAX_NAME - 1}}}(?<!\.)")


def new_id(title: str, seed: str = "") -> str:
    """A slug and a suffix. The suffix is random unless `seed` is given, as for what may be replayed."""
    return f"{slug(title)}-{suffix(seed)}"


def slug(title: str) -> str:
    ascii_title = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    # No numbers: they are what gets corrected, and an id stays.
    words = "-".join(re.findall(r"(?<![a-z0-9])[a-z]+\d{0,2}[a-z]{0,2}(?![a-z0-9])", ascii_title.replace("'", "")))
    whole_words = words if len(words) <= 32 else words[:33].rsplit("-", 1)[0][:32]
    return whole_words or "note"


def suffix(seed: str = "", length: int = 6) -> str:
    noise = hashlib.sha256(seed.encode(errors="replace")).digest() if seed else os.urandom(length)
    return "".join(_ALPHABET[byte % 32] for byte in noise[:length])


def is_safe(name: str) -> bool:
    return bool(_SAFE.fullmatch(name)) and not _RESERVED.match(name)


def folded(name: str) -> str:
    """Equal for names that macOS takes for the same."""
    return unicodedata.normalize("NFC", name).casefold()


def folder_name(name: str, what: str) -> str:
    """A repo or type as the user gave it, in the one spelling that its folder has."""
    folder = re.sub(r"\s+", "-", unicodedata.normalize("NFC", name).strip().lower()).replace("/", "--")
    if _RESERVED.match(folder):
        raise GitmemError(f"{name!r} cannot name a {what}, since Windows reserves it; choose another name.")
    if not is_safe(folder):
        raise GitmemError(f"{name[:100]!r} cannot name a {what}; use up to {MAX_NAME} letters, digits, `-` and `_`.")
    return folder


def tame(name: str) -> str:
    """A safe folder name for text that nobody chose as one. Different texts stay different."""
    name = unicodedata.normalize("NFC", name).lower()
    if is_safe(name) and len(name) <= 60 and name[0] != "_":
        return name
    return f"{re.sub(r'[^a-z0-9]+', '-', name).strip('-')[:50] or 'project'}-{suffix(name)}"
