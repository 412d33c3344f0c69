"""One change to all the memories that are ticked in a list."""

from gitmem.api.browsing import Archived
from gitmem.errors import GitmemError
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL, Memory
from gitmem.text import count
from gitmem.web import finding
from gitmem.web.viewer import Outcome
from gitmem.web.visit import Visit


def change(visit: Visit) -> Outcome:
    chosen = [name.partition("/") for name in visit.form.getlist("memory")]
    if not chosen:
        raise GitmemError("Nothing was selected; tick some memories first.")
    if visit.form.get("action") == "restore":
        said = _restore(visit, [finding.forgotten_at(visit, store, key) for store, _, key in chosen])
    else:
        said = _carry_out(visit, [visit.store.browsing.at(store, key) for store, _, key in chosen])
    return Outcome(visit.back or "/", said)


def _restore(visit: Visit, items: list[Archived]) -> str:
    """Each is a commit of its own, so one that is refused does not stop the others."""
    refusals = []
    for item in items:
        try:
            visit.store.restore(str(item.store_dir.root / item.key))
        except GitmemError as error:
            refusals.append(f"Not `{Key.of(item.key).id}`: {error}")
    return " ".join([f"Restored {count(len(items) - len(refusals), 'memory', 'memories')}.", *refusals])


def _carry_out(visit: Visit, memories: list[Memory]) -> str:
    store, form, them = visit.store, visit.form, count(len(memories), "memory", "memories")
    action, _, team = form.get("action", "").partition(":")
    tags = [tag for piece in form.get("tags", "").split(",") if (tag := piece.strip())]
    match action:
        case "pin" | "unpin":
            store.update_many(memories, pinned=action == "pin")
            return f"Pinned {them}." if action == "pin" else f"Unpinned {them}."
        case "tag" if tags:
            store.update_many(memories, add={"tags": tags})
            return f"Tagged {them}."
        case "untag" if tags:
            store.update_many(memories, remove={"tags": tags})
            return f"Took the tags off {them}."
        case "retype" if form.get("type"):
            store.update_many(memories, type=form["type"])
            return f"Changed the type of {them}."
        case "share":
            visit.store_for(visit.repo).teams.share([str(memory.path) for memory in memories], team)
            return f"Shared {them}, at the next sync."
        case "forget":
            store.forget_many(memories, form.get("reason", ""))
            is_own = all(memory.store == PERSONAL for memory in memories)
            return f"Forgot {them}." if is_own else f"Forgot {them}. A team’s go for everyone in it."
    raise GitmemError("Nothing was done; say what to change, such as a tag or a type.")
