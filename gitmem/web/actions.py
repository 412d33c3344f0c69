"""What every action has in common: it happens once, a notice says what it did, and the notice offers undo."""

import hashlib
from collections.abc import Callable

from starlette.responses import RedirectResponse, Response

from gitmem.errors import NotFound
from gitmem.redact import redact
from gitmem.web.viewer import Outcome
from gitmem.web.visit import Visit

Action = Callable[[Visit], Outcome | Response]  # A response is a form that comes back, with nothing done.
_TYPED_FIELDS = ("content", "title", "tags", "files", "commands", "text", "reason")
_OUTCOMES_KEPT = 200
_UNDONE, _REDONE = "Undone.", "Done again."


def run(action: Action, visit: Visit) -> Response:
    """A form that arrives twice, as after a double click, gets the first one's answer."""
    outcomes = visit.viewer.outcomes
    once = visit.form.get("once") or visit.once
    name = hashlib.sha256(f"{once} {visit.path} ".encode() + visit.body).hexdigest()[:16]
    with visit.viewer.acting:
        if name not in outcomes:
            before = visit.store.steps.now()
            outcome = action(visit)
            if isinstance(outcome, Response):
                return outcome
            said = " ".join([outcome.said, *_remarks(visit)])
            outcomes[name] = Outcome(outcome.address, said, visit.store.steps.since(before))
            for old in list(outcomes)[:-_OUTCOMES_KEPT]:
                del outcomes[old]
            visit.viewer.to_review.clear()
        return RedirectResponse(f"{visit.signed(outcomes[name].address)}&done={name}", 303)


def undo(visit: Visit) -> Outcome:
    outcome = visit.viewer.outcomes.get(visit.form.get("done", ""))
    if not outcome or not outcome.step:
        raise NotFound("That is too long ago to undo from here; use the memory's history, or `gitmem undo`.")
    if left := visit.store.steps.take_back(outcome.step):
        return Outcome(outcome.address, " ".join(f"`{id}` was not put back: {why}." for id, why in left))
    return Outcome(outcome.address, _REDONE if outcome.said == _UNDONE else _UNDONE)


def _remarks(visit: Visit) -> list[str]:
    remarks = []
    if any(redact(text) != text for name in _TYPED_FIELDS if (text := visit.form.get(name))):
        remarks.append("A secret or private text was taken out.")
    if cause := visit.store.waiting().cause:
        remarks.append(f"The commit waits: {cause.rstrip('.')}.")
    return remarks
