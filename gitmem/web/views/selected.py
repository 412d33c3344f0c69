"""One change to all the memories that are ticked in a list."""

from gitmem.errors import GitmemError
from gitmem.memory.key import Key
from gitmem.memory.model import PERSONAL
from gitmem.text import count
from gitmem.web import finding
from gitmem.web.viewer import Outcome
from gitmem.web.visit import Visit


def change(visit: Visit) -> Outcome:
    chosen = [(store, key) for name in visit.form.getlist("memory") for store, _, key in [name.partition("/")]]
    if not chosen:
        raise GitmemError("Nothing was selected; tick some memories first.")
    if visit.form.get("action") == "restore":
        return Outcome(visit.back or "/", _restore(visit, chosen))
    return Outcome(visit.back or "/", _carry_out(visit, chosen).format(count(len(chosen), "memory", "memories")))


def _restore(visit: Visit, chosen: list[tuple[str, str]]) -> str:
    """Each is a commit of its own, so one that is refused does not stop the others."""
    refusals = []
    for item in [finding.forgotten_at(visit, *each) for each in chosen]:
        try:
            visit.store.restore(str(item.store_dir.root / item.key))
        except GitmemError as error:
            refusals.append(f"Not `{Key.of(item.key).id}`: {error}")
    return " ".join([f"Restored {count(len(chosen) - len(refusals), 'memory', 'memories')}.", *refusals])


def _carry_out(visit: Visit, chosen: list[tuple[str, str]]) -> str:
    """Returns the notice, with a place for the number."""
    store, form = visit.store, visit.form
    action, _, team = form.get("action", "").partition(":")
    memories = [store.browsing.at(*each) for each in chosen]
    tags = [tag for piece in form.get("tags", "").split(",") if (tag := piece.strip())]
    match action:
        case "pin" | "unpin":
            store.update_many(memories, pinned=action == "pin")
            return "Pinned {}." if action == "pin" else "Unpinned {}."
        case "tag" if tags:
            store.update_many(memories, add={"tags": tags})
            return "Tagged {}."
        case "untag" if tags:
            store.update_many(memories, remove={"tags": tags})
            return "Took the tags off {}."
        case "retype" if form.get("type"):
            store.update_many(memories, type=form["type"])
            return "Changed the type of {}."
        case "share":
            visit.store_for(visit.repo).teams.share([str(memory.path) for memory in memories], team)
            return "Shared {}, at the next sync."
        case "forget":
            store.forget_many(memories, form.get("reason", ""))
            is_own = all(memory.store == PERSONAL for memory in memories)
            return "Forgot {}." if is_own else "Forgot {}. A team’s go for everyone in it."
    raise GitmemError("Nothing was done; say what to change, such as a tag or a type.")
