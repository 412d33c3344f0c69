"""The form for a new or changed memory. Whatever goes wrong, it comes back with what was typed."""

import difflib
from typing import Any

from starlette.responses import Response

from gitmem.api.browsing import Place
from gitmem.errors import GitmemError, NotFound, Unreadable
from gitmem.memory import markdown
from gitmem.memory.model import DEFAULT_IMPORTANCE, GLOBAL, PERSONAL, Memory, digest_of
from gitmem.web import finding
from gitmem.web.markup import diff_lines
from gitmem.web.viewer import Outcome
from gitmem.web.views.changing import effect_of_enforcing
from gitmem.web.visit import Visit, status_of

_BLANK = dict.fromkeys(("content", "title", "tags", "files", "commands", "expires"), "")
_BLANK |= {"type": "fact", "importance": f"{DEFAULT_IMPORTANCE}"}
_SEPARATORS = {"tags": ",", "files": "\n", "commands": "\n"}
_CHANGED = (
    "This memory changed while you were editing, so nothing was saved. Your text is still below. "
    "If you save again it replaces the other version, which {}."
)
_GONE = "This memory was forgotten while you were editing. Your text is still below; save it as a new memory."


def blank(visit: Visit) -> Response:
    repo = visit.store_for(visit.repo).repo if visit.in_project or visit.repo in visit.repos else GLOBAL
    return _show_new(visit, _BLANK, Place(PERSONAL, repo))


def create(visit: Visit) -> Outcome | Response:
    typed = _typed(visit)
    store, _, repo = visit.form.get("place", PERSONAL).partition("/")
    try:
        fields = _arguments(typed, _BLANK)
        place: dict[str, Any] = {"everywhere": repo == GLOBAL, "team": store != PERSONAL and store}
        memory = visit.store_for(repo).remember(fields.pop("content", ""), **place, **fields)
    except GitmemError as error:
        return _show_new(visit, typed, Place(store, repo), status_of(error), str(error))
    rivals = " It may contradict another; both wait in Review." if memory.extra.get("conflicts") else ""
    return Outcome(visit.address(memory), f"Remembered.{rivals}")


def form(visit: Visit) -> Response:
    """The address names the version being edited: on Back, a browser puts the old typing into a new page."""
    memory = finding.addressed(visit)
    if not (revision := visit.query.get("revision")):
        return visit.go(memory, "edit", revision=memory.revision)
    return _show(visit, _fields(memory), revision, memory)


def save(visit: Visit) -> Outcome | Response:
    typed, revision = _typed(visit), visit.form.get("revision", "")
    try:
        memory = _wherever_it_is(visit)
    except NotFound:
        return _show_new(visit, typed, Place(visit.parts["store"], visit.parts["repo"]), 409, _GONE)
    except Unreadable as error:
        return _show(visit, typed, revision, None, 409, f"Nothing was saved. {error} Mend that line, then save again.")
    if typed["type"] == visit.parts["type"]:  # It was left alone, so it follows the file.
        typed["type"] = memory.type
    if memory.revision != revision and typed != _fields(memory):
        is_kept = visit.store.history.is_kept(memory)
        fate = "stays in the history" if is_kept else "a gate keeps out of the history; a copy goes to `local/archive`"
        return _show(visit, typed, memory.revision, memory, 409, _CHANGED.format(fate), _differences(memory, typed))
    try:
        saved = visit.store.update(memory, **_arguments(typed, _fields(memory)))
    except GitmemError as error:
        return _show(visit, typed, revision, memory, status_of(error), str(error))
    if (saved.key, saved.revision) == (memory.key, memory.revision):
        return Outcome(visit.address(saved), "Nothing changed.")
    return Outcome(visit.address(saved), f"Saved. {effect_of_enforcing(saved)}" if saved.enforced else "Saved.")


def _wherever_it_is(visit: Visit) -> Memory:
    try:
        return finding.addressed(visit)
    except NotFound:
        return finding.moved(visit, visit.form.get("digest", ""))


def _show(
    visit: Visit,
    fields: dict[str, str],
    revision: str,
    memory: Memory | None,
    status: int = 200,
    problem: str = "",
    lines: list[tuple[str, str]] | None = None,
) -> Response:
    """`memory` is None while its file cannot be read."""
    digest = digest_of(memory.content) if memory else visit.form.get("digest", "")
    facts = {"target": memory or visit.path.removesuffix("/edit"), "revision": revision, "digest": digest}
    return visit.show("edit", status, memory=memory, fields=fields, problem=problem, lines=lines, places={}, **facts)


def _show_new(visit: Visit, fields: dict[str, str], place: Place, status: int = 200, problem: str = "") -> Response:
    repo = visit.store.repo
    places = {Place(PERSONAL, repo): f"This project ({repo})", Place(PERSONAL, GLOBAL): "Every project"}
    places |= {Place(team, repo): f"The team {team}" for team in visit.store.teams.of_repo()}
    places |= {each: _name_of(each) for each in [*sorted(visit.everywhere), place] if each not in places}
    return visit.show(
        "edit", status, memory=None, fields=fields, problem=problem, lines=None, places=places, place=place
    )


def _name_of(place: Place) -> str:
    return place.repo if place.store == PERSONAL else f"{place.repo}, in the team {place.store}"


def _fields(memory: Memory) -> dict[str, str]:
    return {
        "content": markdown.tidy(memory.content),
        "title": "" if memory.title == markdown.title_of(memory.content) else memory.title,
        "type": memory.type,
        "tags": ", ".join(memory.tags),
        "files": "\n".join(memory.files),
        "commands": "\n".join(memory.commands),
        "importance": f"{memory.importance}",
        "expires": f"{memory.expires.date()}" if memory.expires else "",
    }


def _typed(visit: Visit) -> dict[str, str]:
    return {name: markdown.tidy(visit.form.get(name, default)) for name, default in _BLANK.items()}


def _arguments(typed: dict[str, str], before: dict[str, str]) -> dict[str, Any]:
    """Only what was changed, so that the rest of the file keeps its bytes."""
    changed: dict[str, Any] = {name: value for name, value in typed.items() if value != before[name]}
    for name in _SEPARATORS.keys() & changed:
        changed[name] = [item for piece in changed[name].split(_SEPARATORS[name]) if (item := piece.strip())]
    if "importance" in changed:
        try:
            changed["importance"] = float(changed["importance"] or DEFAULT_IMPORTANCE)
        except ValueError:
            raise GitmemError("The importance must be a number from 0 to 1.") from None
    return changed


def _differences(memory: Memory, typed: dict[str, str]) -> list[tuple[str, str]]:
    def lines(fields: dict[str, str]) -> list[str]:
        header = [f"{name}: {fields[name]}" for name in _BLANK if fields[name] and name != "content"]
        return [*header, "", *fields["content"].split("\n")]

    return list(diff_lines(difflib.unified_diff(lines(_fields(memory)), lines(typed), lineterm="")))
