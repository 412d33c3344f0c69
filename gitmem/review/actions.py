"""Carrying out what the user chose for an item."""

import re
from collections.abc import Sequence
from typing import Any

from gitmem.errors import GitmemError
from gitmem.learn.keeping import confirmed
from gitmem.memory.mentions import is_pattern, listed
from gitmem.memory.model import GLOBAL, PERSONAL, Memory
from gitmem.review import habits
from gitmem.review.choices import choices
from gitmem.review.items import Item
from gitmem.state.injections import Repeats
from gitmem.state.review import Dismissed
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories
from gitmem.sync import sharing, trust
from gitmem.text import one_line


def decide(memories: Memories, item: Item, action: str, text: str = "", *, team: str = "") -> str:
    """Carry out one of the item's choices, and say what was done. `text` is its edited draft, or its answer."""
    memories.require_user("review memories")
    offered = {choice.action: choice for choice in choices(item)}
    if action not in offered:
        raise GitmemError(f"That is no choice for this item; take one of {', '.join(offered)}.")
    if (offered[action].draft or offered[action].question) and not text.strip():
        raise GitmemError(f"Nothing was done; give some text to {offered[action].label}.")
    project = memories if item.repo == memories.repo else memories.acting(repo=item.repo)
    done, memory = _carry_out(project, item, action, text, team)
    return f"{done}: {one_line(memory.title, 80)}"


def taken_over(heir: Memory, others: Sequence[Memory]) -> dict[str, Any]:
    """The changes to a memory that takes the place of others."""
    fields: dict[str, Any] = {"supersedes": [*heir.supersedes, *(other.id for other in others)]}
    fields["tags"] = list(dict.fromkeys(tag for memory in (heir, *others) for tag in memory.tags))
    if (importance := max(other.importance for other in others)) > heir.importance:
        fields["importance"] = importance
    return fields


def _carry_out(memories: Memories, item: Item, action: str, text: str, team: str) -> tuple[str, Memory]:
    match action:
        case "keep":
            return "Kept", _keep(memories, item)
        case "edit":
            return "Edited", _keep(memories, item, text)
        case "forget" if item.kind == "habit":
            _set_aside(memories, item)
            return "Dismissed", item.memory
        case "forget":
            writing.change(memories, remove=[item.memory], reason=f"Reviewed: {item.reason}")
            _set_aside(memories, item)
            return "Forgot", item.memory
        case "replace":
            return "Kept in place of the other", _replace(memories, item)
        case "merge":
            return "Merged", _replace(memories, item, text)
        case "share" if item.is_for_everywhere:
            return "Shared", _keep(memories, item, repo=GLOBAL)
        case "share":
            memories.team_place(team)  # If that names no one team, nothing is changed.
            return "Shared", sharing.share(memories, [_keep(memories, item).id], team).memories[0]
        case "enforce":
            scope = _scope(item.memory, text) if text else {}
            return "Enforced", _keep(memories, item, enforce=True, by=None, **scope)
        case "scope":
            return "Scoped", _keep(memories, item, **_scope(item.memory, text))
        case "mute":
            trust.mute(memories, item.memory)
            return "Muted", item.memory
        case "adopt" if item.change:
            return "Kept as your own", sharing.keep(memories, item.change)
        case _:
            trust.accept(memories, [item.change] if item.change else [])
            return "Accepted", item.memory


def _keep(memories: Memories, item: Item, text: str | None = None, **fields: Any) -> Memory:
    """Right as it stands, or with new text: a belief is confirmed, a stale memory tied anew, and a pair both stay."""
    if item.kind == "habit":
        kept = memories.remember(text or item.memory.content, type="preference")
    elif item.other and item.memory.store != PERSONAL and text is None and not fields:
        Dismissed(memories.database).add(item.key)  # That both stay is nothing to push to the team.
        kept = item.memory
    else:
        kept = memories.update(item.memory, text, **_settled(item) | fields)
    _set_aside(memories, item)
    return kept


def _replace(memories: Memories, item: Item, text: str | None = None) -> Memory:
    """Keep this memory, or a text that merges the two, in the other's place."""
    memory, other = item.memory, item.other
    assert other
    if other.store != memory.store:
        kept = _keep(memories, item)
        trust.mute(memories, other)
        return kept
    fields = _settled(item) | taken_over(memory, [other])
    fields["distinct"] = listed(memory.extra.get("distinct"))
    fields["pinned"] = memory.pinned or other.pinned or None
    draft = drafts.revised(memories, memory, text, repo=GLOBAL if other.repo == GLOBAL else "", **fields)
    return writing.change(memories, [draft], [other], reason=f"Supersedes {other.id}.")[0]


def _scope(memory: Memory, names: str) -> dict[str, Any]:
    """The `commands` and `files` for a typed list. A comma inside `{a,b}` belongs to its glob."""
    given = [name.strip(" `") for name in re.split(r",(?![^{]*\})", names) if name.strip(" `")]
    if not given:
        raise GitmemError("Name a command, such as `npm install`, or a path, such as `src/api/`.")
    paths = [name for name in given if " " not in name and re.search(r"[/*.]", name)]
    # Only a folder or a glob scopes a rule, and `**/NAME` is the glob for one file.
    patterns = [path if is_pattern(path) else f"**/{path}" if "." in path else f"{path}/" for path in paths]
    commands = [*listed(memory.extra.get("commands")), *(name for name in given if name not in paths)]
    return {"commands": commands} | ({"files": patterns} if patterns else {})


def _set_aside(memories: Memories, item: Item) -> None:
    """For the kinds of item that no key in the memory's file gives rise to."""
    if item.kind == "repeated":
        Repeats(memories.database).clear(item.memory.id)
    elif item.kind == "crowded":
        Dismissed(memories.database).add(item.memory.revision)
    elif item.kind == "habit":
        Dismissed(memories.database).add(habits.key(item.repo, item.memory.content))


def _settled(item: Item) -> dict[str, Any]:
    """The changes to a memory's keys that take it out of the queue."""
    memory, fields = item.memory, {}
    if memory.store == PERSONAL and (memory.type == "belief" or item.kind == "proposal"):
        fields = confirmed(memory)
    match item.kind:
        case "disputed":
            fields["disputed"] = None
        case "proposal":
            fields["proposed"] = None
        case "stale":
            now = dict(item.gone)
            fields["files"] = list(filter(None, (now.get(name, name) for name in memory.files)))
        case "conflict" | "duplicate" if item.other:
            for key in ("conflicts", "replaces"):
                fields[key] = [id for id in listed(memory.extra.get(key)) if id != item.other.id]
            fields["distinct"] = [*listed(memory.extra.get("distinct")), item.other.id]
    return fields
