"""Carrying out what the user chose for an item."""

import re
from typing import Any

from gitmem.errors import GitmemError
from gitmem.learn.keeping import as_list, confirmed
from gitmem.memory import mentions
from gitmem.memory.model import GLOBAL, PERSONAL, Memory
from gitmem.memory.names import suffix
from gitmem.review.items import Item
from gitmem.state.injections import Repeats
from gitmem.state.review import Dismissed
from gitmem.store import drafts, writing
from gitmem.store.memories import Memories
from gitmem.sync import sharing, trust


def keep(memories: Memories, item: Item, text: str | None = None, **fields: Any) -> Memory:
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


def forget(memories: Memories, item: Item) -> Memory:
    if item.kind != "habit":
        writing.change(memories, remove=[item.memory], reason=f"Reviewed: {item.reason}")
    _set_aside(memories, item)
    return item.memory


def replace(memories: Memories, item: Item, text: str | None = None) -> Memory:
    """Keep this memory, or a text that merges the two, in the other's place."""
    memory, other = item.memory, item.other
    assert other
    if other.store != memory.store:
        kept = keep(memories, item)
        trust.mute(memories, other)
        return kept
    fields: dict[str, Any] = _settled(item) | {
        "distinct": as_list(memory.extra.get("distinct")),
        "supersedes": [*memory.supersedes, other.id],
        "tags": list(dict.fromkeys(memory.tags + other.tags)),
        "pinned": memory.pinned or other.pinned or None,
        "repo": GLOBAL if other.repo == GLOBAL else "",
    }
    if other.importance > memory.importance:
        fields["importance"] = other.importance
    draft = drafts.revised(memories, memory, text, **fields)
    return writing.change(memories, [draft], [other], reason=f"Supersedes {other.id}.")[0]


def share(memories: Memories, item: Item, team: str = "") -> Memory:
    """Keep it and give it to the team, or make it global if that is what an agent proposed."""
    if is_for_everywhere(item):
        return keep(memories, item, repo=GLOBAL)
    memories.team_place(team)  # With no team, nothing is changed.
    return sharing.share(memories, [keep(memories, item).id], team).memories[0]


def enforce(memories: Memories, item: Item, names: str) -> Memory:
    """`names` are the commands and paths to refuse, where its own words do not show them."""
    return keep(memories, item, enforce=True, by=None, **(_scope(item.memory, names) if names else {}))


def scope(memories: Memories, item: Item, names: str) -> Memory:
    return keep(memories, item, **_scope(item.memory, names))


def is_for_everywhere(item: Item) -> bool:
    return item.memory.extra.get("proposed") == "global"


def habit_key(repo: str, text: str) -> str:
    return suffix(f"{repo} {text}", 16)


def _scope(memory: Memory, names: str) -> dict[str, Any]:
    given = [name.strip(" `") for name in re.split(r",(?![^{]*\})", names) if name.strip(" `")]
    if not given:
        raise GitmemError("Name a command, such as `npm install`, or a path, such as `src/api/`.")
    paths = [name for name in given if " " not in name and re.search(r"[/*.]", name)]
    # Only a folder or a glob scopes a rule, and `**/NAME` is the glob for one file.
    patterns = [path if mentions.is_pattern(path) else f"**/{path}" if "." in path else f"{path}/" for path in paths]
    commands = [*mentions.listed(memory.extra.get("commands")), *(name for name in given if name not in paths)]
    return {"commands": commands} | ({"files": patterns} if patterns else {})


def _set_aside(memories: Memories, item: Item) -> None:
    """For the kinds of item that no key in the memory's file gives rise to."""
    if item.kind == "repeated":
        Repeats(memories.database).clear(item.memory.id)
    elif item.kind == "crowded":
        Dismissed(memories.database).add(item.memory.revision)
    elif item.kind == "habit":
        Dismissed(memories.database).add(habit_key(item.repo, item.memory.content))


def _settled(item: Item) -> dict[str, Any]:
    memory = item.memory
    fields = (
        confirmed(memory) if memory.store == PERSONAL and (memory.type == "belief" or item.kind == "proposal") else {}
    )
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
                fields[key] = [id for id in as_list(memory.extra.get(key)) if id != item.other.id]
            fields["distinct"] = [*as_list(memory.extra.get("distinct")), item.other.id]
    return fields
