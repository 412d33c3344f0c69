"""What can be done about an item, and what each choice would cost, in the same words for every front."""

from collections.abc import Iterator
from typing import NamedTuple

from gitmem.memory.enforcing import refusals
from gitmem.memory.model import GLOBAL, PERSONAL, Memory
from gitmem.review.items import Item

_KEEPING = {
    "proposal": "keep in this project",
    "belief": "confirm",
    "stale": "keep, for today's code",
    "conflict": "keep both",
    "duplicate": "keep both",
}
_SCOPE = "Commands or paths, with commas between"


class Choice(NamedTuple):
    action: str  # to give to `decide`
    label: str
    cost: str = ""  # what the user would not expect of it
    draft: str = ""  # a text for the user to edit first
    question: str = ""  # or a line to ask them for


def choices(item: Item) -> list[Choice]:
    if item.change and item.change.verb == "removed":
        return [Choice("accept", "accept the removal"), Choice("adopt", "keep it as my own")]
    if item.change:
        accept = Choice("accept", "accept", "Your agents will take this text as your own word.")
        return [accept, Choice("mute", "mute for me")]
    if item.kind == "habit":
        reword = Choice("edit", "reword and keep", draft=item.memory.content)
        return [Choice("keep", "make it a rule"), reword, Choice("forget", "dismiss")]
    return list(_for_memory(item))


def marks(memory: Memory) -> list[str]:
    """Such as "pinned" or "enforced": what to show beside a memory that a choice may remove."""
    found = {
        "pinned": memory.pinned and memory.store == PERSONAL,
        "enforced": memory.enforced and memory.store == PERSONAL,
        "in every project": memory.repo == GLOBAL,
        f"from the team `{memory.store}`": memory.store != PERSONAL,
    }
    return [mark for mark, holds in found.items() if holds]


def _for_memory(item: Item) -> Iterator[Choice]:
    memory, other, is_own = item.memory, item.other, item.memory.store == PERSONAL
    for_team = "" if is_own else f"This changes it for everyone in the team {memory.store}."
    yield Choice("keep", _KEEPING.get(item.kind, "keep"), for_team if item.kind in ("disputed", "stale") else "")
    yield Choice("edit", "reword" if item.kind == "repeated" else "edit", for_team, draft=memory.content)
    yield Choice("forget", "retire" if item.kind == "crowded" else "forget", _cost_of_forgetting(memory))
    if not is_own:
        yield Choice("mute", "mute for me")

    if other and other.store != memory.store:
        yield Choice("replace", "keep this, and mute the other for me")
    elif other:
        cost = _cost_of_replacing(memory, other)
        if item.kind != "crowded":
            yield Choice("replace", "replace the other", cost)
        yield Choice("merge", "merge the two", cost, draft=f"{other.content}\n\n{memory.content}")

    if item.kind == "crowded":
        cost = f"It will come when an agent runs those commands or touches those paths. {for_team}"
        yield Choice("scope", "scope", cost.strip(), question=_SCOPE)
    is_rule = memory.type == "preference" or item.kind == "repeated"
    if is_rule and is_own and not memory.enforced and not other:
        refused = str(refusals(memory))
        cost = f"Agents will be refused {refused or 'what you name'}."
        yield Choice("enforce", "enforce", cost, question="" if refused else _SCOPE)

    if item.is_for_everywhere:
        yield Choice("share", "share with all projects")
    elif item.teams and is_own and memory.repo == item.repo:
        yield Choice("share", "share with the team", "It is pushed, and everyone in the team can read it.")


def _cost_of_forgetting(memory: Memory) -> str:
    if memory.store != PERSONAL:
        return f"It goes for everyone in the team {memory.store}."
    return f"It is {' and '.join(found)}." if (found := marks(memory)) else ""


def _cost_of_replacing(memory: Memory, other: Memory) -> str:
    if other.store != PERSONAL:
        return f"The other goes for everyone in the team {other.store}."
    effects = {
        "This one takes over the other's pin.": other.pinned and not memory.pinned,
        "This one will hold in every project, as the other did.": other.repo == GLOBAL and memory.repo != GLOBAL,
        "The other will no longer be enforced.": other.enforced,
    }
    return " ".join(effect for effect, holds in effects.items() if holds)
