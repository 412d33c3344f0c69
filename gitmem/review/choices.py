"""What can be done about an item, and what each choice would cost, in the same words for every front."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from gitmem.memory.enforcing import refusals
from gitmem.memory.model import GLOBAL, PERSONAL, Memory
from gitmem.review.actions import is_for_everywhere
from gitmem.review.items import Item
from gitmem.store.memories import Memories

Action = Literal["keep", "edit", "forget", "replace", "merge", "share", "enforce", "scope", "accept", "mute", "adopt"]

_KEEPING = {
    "proposal": "keep in this project",
    "belief": "confirm",
    "habit": "make it a rule",
    "stale": "keep, for today's code",
    "conflict": "keep both",
    "duplicate": "keep both",
}
_SCOPE = "Commands or paths, with commas between"


class Choice(NamedTuple):
    action: Action
    label: str
    cost: str = ""  # what the user would not expect of it
    draft: str = ""  # a text for the user to edit first
    question: str = ""  # or a line to ask them for


def choices(memories: Memories, item: Item) -> list[Choice]:
    if item.change:
        return list(_for_team_change(item))
    if item.kind == "habit":
        reword = Choice("edit", "reword and keep", draft=item.memory.content)
        return [Choice("keep", _KEEPING["habit"]), reword, Choice("forget", "dismiss")]
    return [*_for_any(item), *_for_pair(item), *_for_rule(item), *_for_sharing(memories, item)]


def marks(memory: Memory) -> list[str]:
    """What makes a memory more than an ordinary one of this project."""
    found = {
        "pinned": memory.pinned and memory.store == PERSONAL,
        "enforced": memory.enforced and memory.store == PERSONAL,
        "in every project": memory.repo == GLOBAL,
        f"from the team `{memory.store}`": memory.store != PERSONAL,
    }
    return [mark for mark, holds in found.items() if holds]


def _for_team_change(item: Item) -> Iterator[Choice]:
    if item.change and item.change.verb == "removed":
        yield Choice("accept", "accept the removal")
        yield Choice("adopt", "keep it as my own")
    else:
        yield Choice("accept", "accept", "Your agents will take this text as your own word.")
        yield Choice("mute", "mute for me")


def _for_any(item: Item) -> Iterator[Choice]:
    memory = item.memory
    rewrites = item.kind in ("disputed", "stale")
    yield Choice("keep", _KEEPING.get(item.kind, "keep"), _for_team(memory) if rewrites else "")
    yield Choice("edit", "reword" if item.kind == "repeated" else "edit", _for_team(memory), draft=memory.content)
    yield Choice("forget", "retire" if item.kind == "crowded" else "forget", _loss(memory, "It"))
    if memory.store != PERSONAL:
        yield Choice("mute", "mute for me")


def _for_pair(item: Item) -> Iterator[Choice]:
    memory, other = item.memory, item.other
    if not other:
        return
    if other.store != memory.store:
        yield Choice("replace", "keep this, and mute the other for me")
        return
    if other.store != PERSONAL:
        cost = _loss(other, "The other")
    else:
        effects = {
            "This one takes over the other's pin.": other.pinned and not memory.pinned,
            "This one will hold in every project, as the other did.": other.repo == GLOBAL != memory.repo,
            "The other will no longer be enforced.": other.enforced,
        }
        cost = " ".join(effect for effect, holds in effects.items() if holds)
    if item.kind != "crowded":
        yield Choice("replace", "replace the other", cost)
    yield Choice("merge", "merge the two", cost, draft=f"{other.content}\n\n{memory.content}")


def _for_rule(item: Item) -> Iterator[Choice]:
    memory = item.memory
    if item.kind == "crowded":
        cost = f"It will come when an agent runs those commands or touches those paths. {_for_team(memory)}"
        yield Choice("scope", "scope", cost.strip(), question=_SCOPE)
    is_rule = memory.type == "preference" or item.kind == "repeated"
    if is_rule and memory.store == PERSONAL and not memory.enforced and not item.other:
        if refused := str(refusals(memory)):
            yield Choice("enforce", "enforce", f"Agents will be refused {refused}.")
        else:
            yield Choice("enforce", "enforce", "Agents will be refused what you name.", question=_SCOPE)


def _for_sharing(memories: Memories, item: Item) -> Iterator[Choice]:
    if is_for_everywhere(item):
        yield Choice("share", "share with all projects")
    elif memories.team_places() and (item.memory.store, item.memory.repo) == (PERSONAL, memories.repo):
        yield Choice("share", "share with the team", "It is pushed, and everyone in the team can read it.")


def _for_team(memory: Memory) -> str:
    return f"This changes it for everyone in the team {memory.store}." if memory.store != PERSONAL else ""


def _loss(memory: Memory, name: str) -> str:
    if memory.store != PERSONAL:
        return f"{name} goes for everyone in the team {memory.store}."
    return f"{name} is {' and '.join(found)}." if (found := marks(memory)) else ""
