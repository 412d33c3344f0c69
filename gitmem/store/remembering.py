"""Saving what a caller says: where it goes, what it takes over from the memories it replaces, and saying it twice."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from gitmem.errors import GitmemError
from gitmem.memory import header, markdown
from gitmem.memory.model import GLOBAL, MARKS, PERSONAL, SECRET, Memory, digest_of
from gitmem.store import drafts, hand_edits, lookup, updating, writing
from gitmem.store.access import Access
from gitmem.text import clean

# Front matter in a text may describe it, but may not pass for gitmem's bookkeeping.
_BOOKKEEPING = {*MARKS, "anchors", "session", "supersedes"} - {"commands"}


def remember(
    access: Access,
    content: str,
    superseded: Sequence[Memory],
    *,
    secret: bool = False,
    everywhere: bool = False,
    team: bool | str = False,
    pin: bool = False,
    find_conflicts: Callable[[str], list[str]] | None = None,
    **options: Any,
) -> Memory:
    """`options` are `type` and front matter keys. They count for more than the text's own front matter."""
    drafts.check_size(content)
    written, content = markdown.take_front_matter(clean(content) if secret else drafts.scrub(content))
    given = {key: value for key, value in written.items() if key not in _BOOKKEEPING}
    given |= {key: value for key, value in (options | {"pinned": pin}).items() if not header.is_empty(value)}
    fields = _inherited(superseded) | given
    type, enforce = str(fields.pop("type", "fact")), fields.pop("enforce", False)
    everywhere = everywhere or ({memory.repo for memory in superseded} == {GLOBAL} and not access.caller.repo)
    place = _place(access, secret, everywhere, team)
    draft = drafts.new(access, content, type=type, seed=access.caller.request, keys=fields, **place)
    if team and (secret or everywhere or draft.memory.pinned or draft.memory.type == "session"):
        raise GitmemError("Secret, global, pinned and session memories never go to a team; leave out --team.")
    if any(memory.store != draft.memory.store for memory in superseded):
        raise GitmemError("A memory can only supersede one in the same store; forget the other one instead.")
    if not superseded and (twin := _twin(access, draft.memory)):
        return _said_again(access, twin, draft.memory, given)
    if enforce:
        updating.check_enforceable(access, draft.memory)
        draft = drafts.with_keys(access, draft, enforce=True)
    if find_conflicts and not secret and draft.memory.type != "session":
        rivals = [id for id in find_conflicts(draft.memory.content) if id not in draft.memory.supersedes]
        if draft.memory.store != PERSONAL:  # An id is made of its memory's words, which the team may not see.
            rivals = [id for id in rivals if _is_in(access, draft.memory.store, id)]
        draft = drafts.with_keys(access, draft, conflicts=rivals) if rivals else draft
    reason = f"Supersedes {', '.join(draft.memory.supersedes)}." if superseded else ""
    return writing.change(access, [draft], superseded, reason=reason)[0]


def _inherited(superseded: Sequence[Memory]) -> dict[str, Any]:
    """A successor takes the place of the memories that it supersedes."""
    if not superseded:
        return {}
    enforced = [memory for memory in superseded if memory.enforced]
    return {
        "type": next((memory.type for memory in superseded if memory.type not in ("belief", "session")), "fact"),
        "importance": superseded[0].importance,
        "pinned": any(memory.pinned and memory.store == PERSONAL for memory in superseded),
        "tags": [tag for memory in superseded for tag in memory.tags],
        "commands": [command for memory in superseded for command in memory.commands],
        "files": [file for memory in enforced for file in memory.files],
        "enforce": bool(enforced),
        "supersedes": [memory.id for memory in superseded],
    }


def _place(access: Access, secret: bool, everywhere: bool, team: bool | str) -> dict[str, Any]:
    if not team or secret or everywhere:
        return {"store": SECRET if secret else PERSONAL, "repo": GLOBAL if everywhere else access.repo}
    if access.caller.agent:
        return {"store": "proposed"}
    store_dir, repo = access.team_place(team if isinstance(team, str) else "")
    return {"store": store_dir.name, "repo": repo, "author": access.personal.git.author() or None}


def _twin(access: Access, memory: Memory) -> Memory | None:
    folder = access.runtime.folder(access.store_dir(memory.store), memory.repo)
    twins = (lookup.load(access, card) for card in folder.cards_with("digest", digest_of(memory.content)))
    same = (twin for twin in twins if twin and (twin.content, twin.type) == (memory.content, memory.type))
    return next((twin for twin in same if twin.store == SECRET or hand_edits.is_cleared(access, twin)), None)


def _said_again(access: Access, twin: Memory, new: Memory, given: Mapping[str, Any]) -> Memory:
    """The memory that has this text already, with whatever else was given this time."""
    if given.get("enforce"):
        access.require_user("enforce a memory")
    if access.caller.agent and (twin.pinned or twin.enforced or "by" not in twin.extra):
        return twin  # The user's own memory gains nothing by an agent's repeating it.
    fields = {key: given[key] for key in updating.SETTABLE if key in given}
    fields |= {"tags": list(dict.fromkeys(twin.tags + new.tags)), "by": new.extra.get("by")}
    if "proposed" in new.extra:
        fields["proposed"] = new.extra["proposed"]
    if twin.expires and twin.expires <= new.created:
        fields.setdefault("expires", None)
    return updating.update(access, [twin], **fields)[0]


def _is_in(access: Access, store: str, id: str) -> bool:
    return any(card.store == store for card in lookup.cards_with(access, "id", id))
