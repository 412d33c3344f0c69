"""The buttons on a memory's page."""

from gitmem.errors import Conflict
from gitmem.memory.enforcing import refusals
from gitmem.memory.model import GLOBAL, PERSONAL, Memory
from gitmem.web import finding
from gitmem.web.markup import has_expired
from gitmem.web.viewer import Outcome
from gitmem.web.visit import Visit

NOISE = "Marked as noise. A prompt must now match it much better to bring it."


def pin(visit: Visit) -> Outcome:
    memory = visit.store.update(finding.addressed(visit), pinned=bool(visit.form.get("on")))
    return Outcome(visit.address(memory), _effect_of_pin(visit, memory) if memory.pinned else "Unpinned.")


def enforce(visit: Visit) -> Outcome:
    is_on = bool(visit.form.get("on"))
    memory = visit.store.update(_as_shown(visit) if is_on else finding.addressed(visit), enforce=is_on)
    said = f"Enforced. {effect_of_enforcing(memory)}" if is_on else "No longer enforced."
    return Outcome(visit.address(memory), said)


def share(visit: Visit) -> Outcome:
    memory = _as_shown(visit)
    shared = visit.store_for(memory.repo).teams.share([str(memory.path)], visit.form.get("team", ""))
    kept = " Your own copy stays." if shared.kept else ""
    return Outcome(visit.address(shared.memories[0]), f"Shared with {shared.team}, at the next sync.{kept}")


def mute(visit: Visit) -> Outcome:
    muted = bool(visit.form.get("on"))
    memory = visit.store.teams.mute(finding.addressed(visit), muted)
    return Outcome(visit.address(memory), "Muted for your agents. The team keeps it." if muted else "Unmuted.")


def noise(visit: Visit) -> Outcome:
    memory, is_noise = finding.addressed(visit), bool(visit.form.get("on"))
    visit.store.recall.mark_noise(memory.id, noise=is_noise)
    return Outcome(visit.address(memory), NOISE if is_noise else "It no longer counts as noise.")


def forget(visit: Visit) -> Outcome:
    memory = visit.store.forget(finding.addressed(visit), visit.form.get("reason", ""))
    said = "Forgotten." if memory.store == PERSONAL else f"Forgotten, for everyone in the team {memory.store}."
    return Outcome(visit.address(memory), said)


def restore(visit: Visit) -> Outcome:
    path = str(finding.addressed_or_forgotten(visit)[0].path)
    if commit := visit.form.get("commit"):
        return Outcome(visit.address(visit.store.history.restore_version(path, commit)), "That version is back.")
    return Outcome(visit.address(visit.store.restore(path)), "Restored.")


def effect_of_enforcing(memory: Memory) -> str:
    if has_expired(memory):
        return "It has expired, so it refuses nothing."
    return f"Agents are refused {str(refusals(memory)) or 'nothing'}."


def _effect_of_pin(visit: Visit, memory: Memory) -> str:
    if has_expired(memory):
        return "Pinned, but it has expired, so no agent is told it."
    if any(card.key == memory.key for card in visit.store_for(memory.repo).recall.rules_left_out()):
        return "Pinned, but a session’s start has no room left for it."
    return f"Pinned. Sessions in {'every project' if memory.repo == GLOBAL else memory.repo} start with it."


def _as_shown(visit: Visit) -> Memory:
    """For what must not be done to a text that the user has not seen."""
    memory = finding.addressed(visit)
    if memory.revision != visit.form.get("revision"):
        raise Conflict("This memory changed in the meantime, so nothing was done; read it again.")
    return memory
