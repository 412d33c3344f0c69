"""What each tool does and answers. `store` is always an agent's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitmem.api import Store
from gitmem.api.recall import quote
from gitmem.errors import GitmemError, NotFound, Refused
from gitmem.mcp import catalog
from gitmem.memory.echo import without_echo
from gitmem.memory.model import Memory
from gitmem.memory.names import folder_name

__all__ = ["quote", "run"]

MAX_HITS = 25
PAGE_CHARS = 8000


def run(store: Store, name: str, arguments: Mapping[str, Any], session: str = "") -> str:
    """`session` is the one in which the host started the server, if it says."""
    given = catalog.checked(name, arguments)
    if store.excluded:
        raise Refused("The user has excluded this project from gitmem; go on without memory.")
    store = store.acting(session=_calling_session(store, session))
    try:
        with store.one_look():
            return _TOOLS[name](store, **given)
    except NotFound:
        raise NotFound("No memory of this project has that id; find the id with memory_search.") from None


def _calling_session(store: Store, started_in: str) -> str:
    """A server outlives `/clear`, and some hosts name no session. But a tool is only ever called during a turn."""
    working = store.sessions.working(store.caller.source)
    return working[0] if len(working) == 1 else started_in


def _search(store: Store, query: str, limit: int = 5, type: str = "", tags: Sequence[str] = ()) -> str:
    hits = store.search(query, limit=min(max(limit, 1), MAX_HITS), types=[type.lower()] if type else [], tags=tags)
    corrected = store.indexing.did_you_mean(query)
    hint = f"\nDid you mean: {quote(corrected)}" if corrected else ""
    if listing := store.recall.listing(hits):
        return listing + hint
    if type or tags:
        return f"Nothing found. Try again without `type` and `tags`.{hint}"
    return (
        f"Nothing found in {store.repo}. Try other words, such as a file name, an identifier or the text of an error; "
        f"memory_context lists what is known.{hint}"
    )


def _get(store: Store, id: str, offset: int = 0) -> str:
    memory = store.get(id)
    if not 0 <= offset < max(len(memory.content), 1):
        raise GitmemError(f"`offset` must be from 0 to {len(memory.content) - 1}.")
    page, end = memory.content[offset : offset + PAGE_CHARS], offset + PAGE_CHARS
    lists = {"tags": memory.tags, "files": memory.files, "commands": memory.commands}
    facts = "".join(f"\n({name}: {', '.join(words)})" for name, words in lists.items() if words)
    text = store.recall.reading(memory, page + facts[:1000])
    if (rest := len(memory.content) - end) > 0:
        return f"{text}\n{rest:,} more characters; call again with offset {end}."
    return text


def _remember(store: Store, content: str, supersedes: str = "", scope: str = "project", **fields: Any) -> str:
    older = [supersedes] if supersedes else []
    memory = store.remember(content, supersedes=older, everywhere=scope == "global", team=scope == "team", **fields)
    sentences = [_done(store, "Saved", memory)]
    if wish := memory.extra.get("proposed"):
        sentences.append(f"It holds for this project until the user gives it {quote(wish)} scope in `gitmem review`.")
    conflicts = [card for id in memory.extra.get("conflicts", ()) for card in store.cards_with("id", str(id))]
    if rivals := [store.recall.short_id(rival) for rival in store.load_many(conflicts)]:
        sentences.append(f"It may contradict {', '.join(rivals)}; read that, and forget it if it no longer holds.")
    return " ".join(sentences)


def _update(store: Store, id: str, content: str | None = None, **fields: Any) -> str:
    if content is None and not fields:
        raise GitmemError("There is nothing to change; give content or another field.")
    memory = store.get(id)
    if "session" in (memory.type, folder_name(fields.get("type", "fact"), "type")):
        store.require_user("write or change session records")
    return _done(store, "Updated", store.update(memory, content and without_echo(content), **fields))


def _forget(store: Store, id: str, reason: str = "") -> str:
    short_id = store.recall.short_id(memory := store.get(id))
    store.forget(memory, reason)
    return f"Archived {short_id}. The user can bring it back with `gitmem restore`."


def _context(store: Store, task: str = "") -> str:
    if task:
        return store.context(task) or "Nothing known bears clearly on that. memory_search also shows weaker matches."
    return store.context() or f"Nothing is known about {store.repo} yet. Save what you learn with memory_remember."


def _done(store: Store, verb: str, memory: Memory) -> str:
    redacted = " A secret in it was redacted." if memory.was_redacted else ""
    return f"{verb} {store.recall.short_id(memory)}.{redacted}"


_TOOLS: dict[str, Callable[..., str]] = {
    "memory_search": _search,
    "memory_get": _get,
    "memory_remember": _remember,
    "memory_update": _update,
    "memory_forget": _forget,
    "memory_context": _context,
}
