"""Each host's own file for a rule that holds only for some paths."""

import json
from collections.abc import Sequence

from gitmem.memory import mentions
from gitmem.memory.model import Memory

# `*` stands for the rule's mark.
PLACES = {
    "claude-code": ".claude/rules/gitmem-*.md",
    "copilot": ".github/instructions/gitmem-*.instructions.md",
    "cursor": ".cursor/rules/gitmem-*.mdc",
}


def scope_of(memory: Memory) -> Sequence[str]:
    """Files alone are no scope, since a memory also lists those that its text merely names."""
    return memory.files if any(map(mentions.is_pattern, memory.files)) else ()


def front_matter(host: str, paths: Sequence[str]) -> str:
    globs = [glob for path in paths for glob in _globs(path)]
    if host == "claude-code":
        return "paths:\n" + "".join(f"  - {json.dumps(glob, ensure_ascii=False)}\n" for glob in globs)
    if host == "copilot":
        return f"applyTo: {json.dumps(','.join(globs), ensure_ascii=False)}\n"
    return f"globs: {','.join(globs)}\nalwaysApply: false\n"  # Cursor would take quotes for part of the glob.


def _globs(path: str) -> list[str]:
    """Without `{a,b}`, which a list with commas would cut in two."""
    if path.endswith("/"):
        path += "**"
    elif "/" not in path and mentions.is_pattern(path):
        path = f"**/{path}"
    return mentions.without_braces(path)
