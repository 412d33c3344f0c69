"""What an agent is told in reply to an event."""

import os
from contextlib import suppress

from gitmem.capture import intake, trouble
from gitmem.errors import Refused
from gitmem.events import Action, Event, Kind, Reply, Tool
from gitmem.recall import choose, fence, injections, manifest
from gitmem.recall.choose import Given
from gitmem.recall.fence import Block, Entry
from gitmem.store.anchors import relative
from gitmem.store.memories import Memories

_STARTS = (Kind.SESSION_START, Kind.SUBAGENT_START)


def answer(store: Memories, event: Event) -> Reply:
    owed = _manifest_owed(store, event)
    if not event.room or (event.tool and not (owed or event.tool.failed or event.tool.paths)):
        return Reply()
    notice = " ".join(trouble.urgent(store)) if event.kind is Kind.SESSION_START else ""
    blocks: list[Block] = []
    with suppress(Refused), store.one_look():
        given, room = injections.given(store, event), event.room - len(notice.encode()) - 100
        if owed:
            blocks.append(manifest.build(store, room * 2 // 3, given, compacted=owed == "compact"))
            given |= {(entry.id, entry.digest) for entry in blocks[0].entries}
            room -= len(blocks[0].text.encode())
        entries = _recall(store, event, given, compacted=owed == "compact")[: store.settings.recall_limit]
        blocks.append(fence.block(entries, store.settings.recall_max_chars, room))
    if blocks := [block for block in blocks if block.entries]:
        injections.note(store, event, blocks)
    warning = fence.fenced(f"Tell the user that gitmem needs attention: {fence.quote(notice)}") if notice else ""
    return Reply(
        "\n".join(filter(None, (*(block.text for block in blocks), warning))), notice=notice and f"gitmem: {notice}"
    )


def take_back(store: Memories, event: Event) -> None:
    """The host stopped waiting. What it missed may come again, and a manifest does with the next event."""
    injections.take_back(store, event)
    if (state := store.database.get(_key(event), {})).get("given at") == event.time:
        store.database.put(_key(event), state | {"owed": state["given"]})


def _key(event: Event) -> str:
    return f"manifest:{event.session}:{event.agent}"


def _manifest_owed(store: Memories, event: Event) -> str:
    """`start` or `compact` if the manifest is due. Where the due event can carry no context, a later one does."""
    before = store.database.get(_key(event), {})
    owed, compacting = before.get("owed", ""), before.get("compacting", False)
    if event.kind is Kind.BEFORE_COMPACT or (event.kind is Kind.AFTER_COMPACT and not compacting):
        owed = "compact"
    elif event.kind in _STARTS:
        owed = "compact" if event.reason == "compact" else "start"
    elif not before and event.session and not intake.has_prompt_event(event.host):
        owed = "start"  # A host with no prompt event may skip its start event too.
    if owed and owed != before.get("owed") and (owed == "compact" or event.reason == "clear"):
        injections.context_lost(store, event)
    if event.kind in (Kind.BEFORE_COMPACT, Kind.AFTER_COMPACT) or event.reason == "compact":
        compacting = event.kind is not Kind.AFTER_COMPACT
    after = {"owed": "" if event.room else owed, "compacting": compacting}
    if owed and event.room:
        after |= {"given": owed, "given at": event.time}
    if (owed or before) and after != {name: before.get(name) for name in after}:
        store.database.put(_key(event), after | {"time": event.time})
    return str(owed)


def _recall(store: Memories, event: Event, given: Given, *, compacted: bool) -> list[Entry]:
    if event.kind is Kind.PROMPT:
        return choose.for_prompt(store, event.text, given, event.session)
    if compacted:
        sql = "SELECT text FROM prompts WHERE session = ? ORDER BY time DESC LIMIT 2"
        lately = "\n".join(text for (text,) in store.database.run(sql, event.session))
        return choose.for_prompt(store, lately, given, event.session) if lately else []
    return _for_tool(store, event, event.tool, given) if event.tool else []


def _for_tool(store: Memories, event: Event, tool: Tool, given: Given) -> list[Entry]:
    if tool.failed:
        from gitmem.learn.errors import signature  # Late: its patterns take a while to compile.

        lessons = store.cards_with("signature", mark) if (mark := signature(tool)) else []
        return choose.for_cards(store, lessons, tool.command, "the same error happened before", given)
    if tool.action not in (Action.READ, Action.EDIT) or not (root := store.project.root):
        return []
    files = [relative(os.path.join(event.cwd, path), root) for path in tool.paths]
    cards = {card.key: card for file in files for card in store.cards_with("file", file)}
    return choose.for_cards(store, list(cards.values()), " ".join(files), f"concerns {', '.join(files)}", given)
