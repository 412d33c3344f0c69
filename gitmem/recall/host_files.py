"""The rules and memory files that a host gives its agent by itself, so that nothing in them is told again."""

import re
from functools import cached_property
from pathlib import Path

from gitmem import hosts
from gitmem.home import expand
from gitmem.memory.model import Card, Memory
from gitmem.store.memories import Memories

_INCLUDE = re.compile(r"(?<!\S)@([\w~./-]+\.md)\b")
_LINK = re.compile(r"(?:(?<!\S)@|\]\()([\w~./-]+\.md)\b")
_SHORTEST_QUOTE = 20  # A shorter text may stand in a rules file by chance.


class HostFiles:
    """Those of the host whose hook is being answered. Any other caller has none."""

    def __init__(self, memories: Memories) -> None:
        self._memories = memories

    def hold_text(self, memory: Memory) -> bool:
        """As after `export --rules`."""
        if not self._text:
            return False
        text = " ".join(_words(memory.content))
        return (text if len(text) >= _SHORTEST_QUOTE else f" {text} <!-- gitmem:") in self._text

    def hold_origin(self, card: Card) -> bool:
        """Whether it was imported from one of them."""
        if "origin" not in card.marks or not self._paths:
            return False
        origin = expand(str(card.marks["origin"]), self._memories.caller.env)
        return ((self._memories.project.root or Path("/")) / origin).resolve() in self._paths

    @cached_property
    def _paths(self) -> set[Path]:
        caller = self._memories.caller
        if not caller.is_hook:
            return set()
        host, env = hosts.get(caller.source), caller.env
        user_home = Path(expand("~", env))
        indexes = (
            path for path in host.native_memory(user_home, env) if path.name in ("MEMORY.md", "memory_summary.md")
        )
        files = {*host.rules_files(user_home, self._memories.project.root, env), *indexes}
        # A line such as `@AGENTS.md` has the host load that file too, and `MEMORY.md` links to the host's own notes.
        included = [
            (file, name)
            for file in files
            for name in (_LINK if file.name == "MEMORY.md" else _INCLUDE).findall(file.read_text("utf-8", "replace"))
        ]
        return {file.resolve() for file in (*files, *(file.parent / expand(name, env) for file, name in included))}

    @cached_property
    def _text(self) -> str:
        texts = (path.read_text("utf-8", "replace") for path in self._paths if path.is_file())
        return " ".join(word for text in texts for word in _words(text))


def _words(text: str) -> list[str]:
    return text.replace("`", "").split()
