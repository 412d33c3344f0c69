"""What ties memories together besides their words. Two sections are linked when they hold the same name."""

import re
import unicodedata

from gitmem.index.sections import Section
from gitmem.memory.model import Memory

# What kind of name it is: one that a memory answers to, one that it cites as `[[name]]`, or one that it shares.
OWN, CITED, SHARED = range(3)

MAX_LABELS = 50  # tags, files and aliases that count for one section

_CITATION = re.compile(r"\[\[([^\[\]\n]{1,400}+)\]\]")
_HEADING_OR_LABEL = re.compile(r"\\?\||(?<!\b[CFcf])#")  # A table escapes the bar, and `C#` is a name.
_SEPARATORS = re.compile(r"(?:[\s_-]|%20)+")
_GENERATED = re.compile(r"(.+)-([a-km-np-z2-9]{6})")  # as `memory.names.new_id` makes them
_NAME_WORD = re.compile(r"[^\W_]+")


def names(memory: Memory, section: Section) -> set[tuple[int, str]]:
    """A file goes by the end of its path, as sessions start in different folders."""
    return {
        *((OWN, spelling(name)) for name in (_own_names(memory) if not section.start else ())),
        *((CITED, target(link)) for link in _CITATION.findall(section.text)),
        *((SHARED, f"tag:{tag.casefold()}") for tag in memory.tags[:MAX_LABELS]),
        *((SHARED, f"file:{'/'.join(file.split('/')[-3:])}") for file in section.files[:MAX_LABELS]),
    } - {(OWN, ""), (CITED, "")}


def target(link: str) -> str:
    """The name that `[[folder/name.md#heading|label]]` points at."""
    return spelling(_HEADING_OR_LABEL.split(link, maxsplit=1)[0].rpartition("/")[2])


def spelling(name: str) -> str:
    """Note apps ignore letter case and `.md`, and disagree on how a file name spells a space."""
    name = unicodedata.normalize("NFC", name).strip().casefold().removesuffix(".md")
    return _SEPARATORS.sub(" ", name).strip()


def aliases(memory: Memory) -> list[str]:
    """Obsidian writes a list under `aliases`; Logseq and Foam write `alias`, with commas."""
    value = memory.extra.get("aliases") or memory.extra.get("alias") or []
    listed = value if isinstance(value, list | tuple) else str(value).split(",")
    return [str(alias).strip() for alias in listed[:MAX_LABELS]]


def file_names(memory: Memory) -> list[str]:
    """Its own, and that of the file that it was imported from."""
    origin = str(memory.extra.get("origin") or "")
    return [memory.id, origin.rpartition("/")[2]] if origin else [memory.id]


def file_name_words(memory: Memory) -> list[str]:
    """Without a random suffix, whose pieces would match numbers and short words by chance."""
    own, *imported = file_names(memory)
    generated = _GENERATED.fullmatch(own)
    if generated and not generated[2].isalpha():
        own = generated[1]
    return _NAME_WORD.findall(" ".join((own, *map(spelling, imported))))


def _own_names(memory: Memory) -> list[str]:
    generated = _GENERATED.fullmatch(memory.id)
    given = [str(memory.extra.get(key) or "") for key in ("id", "uid")]
    if "origin" in memory.extra:  # A link to an imported Logseq page `a/b` is read as one to `b`.
        given.append(memory.title.rpartition("/")[2])
    return [*file_names(memory), memory.title, *aliases(memory), *given, generated[2] if generated else ""]
