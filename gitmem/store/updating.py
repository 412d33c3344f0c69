"""Changing the text, place or keys of one memory or of many, as one commit."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.errors import GitmemError
from gitmem.memory import enforcing
from gitmem.memory.model import GLOBAL, PERSONAL, SECRET, Memory
from gitmem.store import drafts, writing
from gitmem.store.access import Access
from gitmem.store.drafts import Draft

SETTABLE = ("title", "tags", "importance", "pinned", "expires", "files", "commands", "enforce")


def update(
    access: Access,
    memories: Sequence[Memory],
    *,
    add: Mapping[str, Sequence[str]] | None = None,
    remove: Mapping[str, Sequence[str]] | None = None,
    **fields: Any,
) -> list[Memory]:
    """`add` and `remove` name items of `tags`, `files` or `commands`. What does not change is returned as it came."""
    if "pin" in fields:  # as `remember` calls it
        fields["pinned"] = fields.pop("pin")
    if fields.get("repo"):
        fields["repo"] = access.personal.repo_named(fields["repo"])
    changed: dict[Any, Draft] = {}
    for memory in memories:
        draft = _revised(access, memory, fields | _lists(memory, fields, add or {}, remove or {}))
        if (draft.memory.key, draft.memory.revision) != (memory.key, memory.revision):
            changed[memory.path] = draft
    saved = dict(zip(changed, writing.change(access, list(changed.values())), strict=True))
    return [saved.get(memory.path, memory) for memory in memories]


def check_enforceable(access: Access, memory: Memory) -> None:
    access.require_user("enforce a memory")
    if memory.store != PERSONAL or memory.type == "session":
        raise GitmemError("Team, secret and session memories cannot be enforced; remember it as a rule of your own.")
    if not str(enforcing.refusals(memory)):
        raise GitmemError(f"“{memory.title}” forbids nothing by name; say what to refuse with --command or --file.")


def _revised(access: Access, memory: Memory, fields: dict[str, Any]) -> Draft:
    if fields.get("repo") == GLOBAL and memory.extra.get("proposed") == "global":
        fields["proposed"] = None
    draft = drafts.revised(access, memory, **fields)
    new = draft.memory
    if new.store not in (PERSONAL, SECRET) and (
        new.repo != memory.repo or new.type == "session" or fields.get("pinned")
    ):
        raise GitmemError(f"{memory.id} is a team's, so it cannot be pinned, moved or made a session record.")
    if new.enforced or (fields.get("enforce") and new.store != PERSONAL):
        if not memory.enforced or str(enforcing.refusals(memory)):
            check_enforceable(access, new)
    return draft


def _lists(
    memory: Memory, fields: Mapping[str, Any], add: Mapping[str, Sequence[str]], remove: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    lists = {}
    for name in ("tags", "files", "commands"):
        if add.get(name) or remove.get(name):
            unwanted = {item.lower() for item in remove.get(name, ())}
            items = [*(fields.get(name, getattr(memory, name)) or ()), *add.get(name, ())]
            lists[name] = [item for item in dict.fromkeys(items) if item.lower() not in unwanted]
    return lists
