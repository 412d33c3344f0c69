"""The marked block of rules in a file that is otherwise the user's."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from gitmem.capture.notes.base import EXPORT_BEGIN, EXPORT_END
from gitmem.errors import GitmemError
from gitmem.exporters.scoped import scope_of
from gitmem.files import write_atomically
from gitmem.memory.model import Memory
from gitmem.memory.names import suffix
from gitmem.redact import redact
from gitmem.text import one_line

_HEAD = "## Project rules\n\n<!-- Written by `gitmem export --rules`. Change the memories, not this block. -->\n\n"
_BLOCK = re.compile(rf"^{EXPORT_BEGIN}([ \w=,-]*?) -->\r?$(.*?)^{EXPORT_END}", re.MULTILINE | re.DOTALL)
_ENTRY_END = re.compile(r"(<!-- gitmem:(\w+)(?: named)? -->\n)")
_CODE_OR_MENTION = re.compile(r"```.*?```|`[^`\n]*`|(?<![^\s(*_])(@\S*[^\s.,;:)*_])", re.DOTALL)


class RulesFile:
    def __init__(self, path: Path, root: Path) -> None:
        self.path = path.resolve()  # CLAUDE.md is often a link to AGENTS.md.
        if not self.path.is_relative_to(root.resolve()):
            raise GitmemError(f"{path} leads outside {root}; name a file of this project.")
        self.old = self.path.read_bytes().decode(errors="surrogateescape") if self.path.exists() else ""
        if "\0" in self.old:
            raise GitmemError(f"{path} holds NUL bytes, as UTF-16 does; save it as UTF-8.")
        self.text = self.old
        self._bom = "\ufeff" if self.old.startswith("\ufeff") else ""
        self._newline = "\r\n" if "\r\n" in self.old else "\n"
        self._block = _BLOCK.search(self.old.removeprefix(self._bom))
        markers = re.findall(f"^\ufeff?(?:{EXPORT_BEGIN}|{EXPORT_END})", self.old, re.MULTILINE)
        if len(markers) != (2 if self._block else 0):
            raise GitmemError(f"{path} must have gitmem's two `gitmem:rules` lines once each; mend or delete them.")

    @property
    def hosts(self) -> list[str]:
        """Those that were given the scoped rules, so that nobody has to name them again."""
        return re.findall(r"[\w-]+", self._block[1].partition("=")[2]) if self._block else []

    @property
    def entries(self) -> dict[str, str]:
        """Each rule's lines, by its `mark`."""
        pieces = _ENTRY_END.split(self._block[2].replace("\r\n", "\n")) if self._block else []
        texts = (text[text.find("\n- ") + 1 :] if not text.startswith("- ") else text for text in pieces[::3])
        return {mark: text + end for text, end, mark in zip(texts, pieces[1::3], pieces[2::3], strict=False)}

    def fill(self, entries: Iterable[str], hosts: Sequence[str] = ()) -> None:
        options = f" scoped={','.join(hosts)}" if hosts else ""
        rules = "".join(entries)
        block = f"{EXPORT_BEGIN}{options} -->\n{_HEAD + rules if rules else ''}\n{EXPORT_END}"
        block, text = block.replace("\n", self._newline), self.old.removeprefix(self._bom)
        if self._block:
            self.text = self._bom + text[: self._block.start()] + block + text[self._block.end() :]
        else:
            gap = "" if not text else self._newline if text.endswith("\n") else self._newline * 2
            self.text = self.old + gap + block + self._newline

    def replace(self, front_matter: str, entry: str) -> None:
        """For a file that holds one rule and nothing of the user's."""
        self.text = f"---\n{front_matter}---\n{EXPORT_BEGIN} -->\n{entry}\n{EXPORT_END}\n".replace("\n", self._newline)

    def save(self) -> None:
        if not self.text:
            return self.path.unlink()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        mode = self.path.stat().st_mode & 0o777 if self.path.exists() else 0o666
        write_atomically(self.path, self.text.encode(errors="surrogateescape"), mode=mode)


def mark(memory: Memory) -> str:
    """Shorter than an id, since agents read it too, and the same wherever the memory is kept."""
    return suffix(memory.id)


def entry(memory: Memory, *, named: bool) -> str:
    text = memory.content
    if memory.title.rstrip("…") not in one_line(text, 300):
        text = f"{memory.title}\n{text}"
    gap = "\n" if "\n" in text else " "
    if scope := scope_of(memory):
        text = f"For `{'`, `'.join(scope)}`:{gap}{text}"
    # Hosts load the file that a bare `@path` names, and a rule must not pass for one of our markers.
    text = _CODE_OR_MENTION.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], redact(text))
    text = text.replace("<!-- gitmem:", "&lt;!-- gitmem:")
    return "- " + textwrap.indent(f"{text}{gap}<!-- gitmem:{mark(memory)}{' named' if named else ''} -->\n", "  ")[2:]


def is_named(entry: str) -> bool:
    return entry.endswith(" named -->\n")
