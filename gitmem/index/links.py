"""What ties memories together besides their words. Two sections are linked when they hold the same name."""

import re

from gitmem.index.sections import Section
from gitmem.memory.model import Memory

# What kind of name it is: one that a memory answers to, one that it cites as `[[name]]`, or one that it shares.
OWN, CITED, SHARED = range(3)

MAX_LABELS = 50  # tags, and files, that count for one section

_CITATION = re.compile(r"\[\[([^\[\]|#\n]{1,200}+)[^\[\]\n]{0,200}+\]\]")  # also `[[folder/name#heading|label]]`


def names(memory: Memory, section: Section) -> set[tuple[int, str]]:
    """A file goes by the end of its path, as sessions start in different folders."""
    own = (memory.id, memory.title) if not section.start else ()
    return {
        *((OWN, name.casefold()) for name in own),
        *(
            (CITED, name.rpartition("/")[2].strip().removesuffix(".md").casefold())
            for name in _CITATION.findall(section.text)
        ),
        *((SHARED, f"tag {tag.casefold()}") for tag in memory.tags[:MAX_LABELS]),
        *((SHARED, f"file {'/'.join(file.split('/')[-3:])}") for file in section.files[:MAX_LABELS]),
    }
