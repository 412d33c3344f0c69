"""What each tool does and answers. `store` is always an agent's."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitmem.api.recall import Recall
from gitmem.errors import GitmemError, NotFound, Refused
from gitmem.events import Event, Kind
from gitmem.mcp import catalog
from gitmem.memory import record
from gitmem.memory.echo import without_echo
from gitmem.memory.model import Memory
from gitmem.memory.names import folder_name
from gitmem.recall import choose, fence, injections
from gitmem.store.memories import Memories
from gitmem.store.searching import Hit

MAX_HITS = 25
HIT_CHARS = 240
PAGE_CHARS = 8000


quote = fence.quote


def run(store: Any, name: str, arguments: Mapping[str, Any], session: str = "") -> str:
    store = getattr(store, "_memories", store)
    given = catalog.checked(name, arguments)
    if store.excluded:
        raise Refused("The user has excluded this project from gitmem; go on without memory.")
    try:
        with store.one_look():
            return _TOOLS[name](store, **given)
    except NotFound:
        raise NotFound("No memory of this project has that id; find the id with memory_search.") from None


def _search(store: Memories, query: str, limit: int = 5, type: str = "", tags: Sequence[str] = ()) -> str:
    hits = store.search(query, limit=min(max(limit, 1), MAX_HITS), types=[type.lower()] * bool(type), tags=tags)
    if entries := [entry for hit in hits if (entry := _short(store, hit))]:
        return fence.block(entries, 4 * PAGE_CHARS, 8 * PAGE_CHARS).text
    if type or tags:
        return "Nothing found. Try again without `type` and `tags`."
    return (
        f"Nothing found in {store.repo}. Try other words, such as a file name, an identifier or the text of an error; "
        "memory_context lists what is known."
    )


def _short(store: Memories, hit: Hit) -> fence.Entry | None:
    turn = next((turn for turn in record.turns(hit.memory.content) if turn.id == hit.turn), None)
    if turn and not choose.still_holds(store, turn):
        return None  # It would repeat what has since been corrected or forgotten.
    text = hit.excerpt(HIT_CHARS)
    text = text if not turn or text.startswith(turn.title.rstrip("…")) else f"{turn.title}\n{text}"
    return fence.entry(hit.memory, "", text, freshness=hit.freshness, date=turn.time[:10] if turn else "")


def _get(store: Memories, id: str, offset: int = 0) -> str:
    memory = store.get(id)
    if not 0 <= offset < max(len(memory.content), 1):
        raise GitmemError(f"`offset` must be from 0 to {len(memory.content) - 1}.")
    page = memory.content[offset : offset + PAGE_CHARS]
    facts = "".join(f"\n({name}: {', '.join(words)})" for name in ("tags", "files") if (words := getattr(memory, name)))
    entry = fence.entry(memory, "read with memory_get", page + facts[:1000], freshness=store.freshness(memory))
    block = fence.block([entry], 10 * PAGE_CHARS, 40 * PAGE_CHARS)
    # With no session: a subagent shares this server, and its reading must not keep the memory from the main agent.
    injections.note(store, Event(Kind.TOOL, store.caller.source, time=time.time()), [block])
    rest = len(memory.content) - offset - len(page)
    return block.text + f"\n{rest:,} more characters; call again with offset {offset + len(page)}." * (rest > 0)


def _remember(store: Memories, content: str, supersedes: str = "", scope: str = "project", **fields: Any) -> str:
    wider: dict[str, Any] = {"everywhere": scope == "global", "team": scope == "team"}
    memory = store.remember(content, supersedes=[supersedes] * bool(supersedes), **wider, **fields)
    wish = memory.extra.get("proposed")
    proposal = f" It holds for this project until the user gives it {wish} scope in `gitmem review`." if wish else ""
    return _done("Saved", memory, content) + proposal


def _update(store: Memories, id: str, content: str | None = None, **fields: Any) -> str:
    if content is None and not fields:
        raise GitmemError("There is nothing to change; give content, type, title, tags or importance.")
    memory = store.get(id)
    if "session" in (memory.type, folder_name(fields.get("type", "fact"), "type")):
        store.require_user("write or change session records")
    return _done("Updated", store.update(memory, content and without_echo(content), **fields), content or "")


def _forget(store: Memories, id: str, reason: str = "") -> str:
    return _done("Archived", store.forget(id, reason), "") + " The user can bring it back with `gitmem restore`."


def _context(store: Memories, task: str = "") -> str:
    if task:
        return (
            Recall(store).context(task)
            or "Nothing known bears clearly on that. memory_search also shows weaker matches."
        )
    return (
        Recall(store).context() or f"Nothing is known about {store.repo} yet. Save what you learn with memory_remember."
    )


def _done(verb: str, memory: Memory, given: str) -> str:
    redacted = given and memory.content.count("[redacted]") > given.count("[redacted]")
    return f"{verb} {fence.quote(memory.id)}." + " A secret in it was redacted." * bool(redacted)


_TOOLS: dict[str, Callable[..., str]] = {
    "memory_search": _search,
    "memory_get": _get,
    "memory_remember": _remember,
    "memory_update": _update,
    "memory_forget": _forget,
    "memory_context": _context,
}
