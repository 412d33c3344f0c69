"""The form for a new or changed memory. Whatever goes wrong, it comes back with what was typed."""

import difflib
from typing import Any

from starlette.responses import Response

from gitmem.errors import GitmemError, NotFound
from gitmem.memory import markdown
from gitmem.memory.model import DEFAULT_IMPORTANCE, Memory
from gitmem.web import finding
from gitmem.web.markup import diff_lines
from gitmem.web.visit import Visit, status_of

_BLANK = {"content": "", "title": "", "type": "fact", "tags": "", "files": "", "importance": f"{DEFAULT_IMPORTANCE}"}
_CHANGED = (
    "This memory changed while you were editing, so nothing was saved. Your text is still below. "
    "If you save again it replaces the other version, which stays in the history."
)
_GONE = "This memory was moved or forgotten while you were editing. Your text is still below; save it as a new memory."


def blank(visit: Visit) -> Response:
    return _show(visit, None, _BLANK)


def create(visit: Visit) -> Response:
    typed, place = _typed(visit), visit.form.get("place", "")
    team = place.startswith("team:") and place.removeprefix("team:")
    try:
        fields = _arguments(typed, _BLANK)
        memory = visit.store.remember(fields.pop("content", ""), everywhere=place == "global", team=team, **fields)
    except GitmemError as error:
        return _show(visit, None, typed, status_of(error), str(error))
    return visit.go(memory, "Remembered.")


def form(visit: Visit) -> Response:
    memory = finding.addressed(visit)
    return _show(visit, memory, _fields(memory))


def save(visit: Visit) -> Response:
    typed = _typed(visit)
    try:
        memory = finding.addressed(visit)
    except NotFound:
        return _show(visit, None, typed, 409, _GONE)
    if memory.revision != visit.form.get("revision"):
        return _show(visit, memory, typed, 409, _CHANGED, _differences(_fields(memory), typed))
    try:
        saved = visit.store.update(memory, **_arguments(typed, _fields(memory)))
    except GitmemError as error:
        return _show(visit, memory, typed, status_of(error), str(error))
    return visit.go(saved, "Nothing changed." if saved is memory else "Saved.")


def _show(
    visit: Visit,
    memory: Memory | None,
    fields: dict[str, str],
    status: int = 200,
    problem: str = "",
    differences: list[tuple[str, str]] | None = None,
) -> Response:
    teams = [store_dir.name for store_dir, _ in visit.store.team_places()]
    return visit.show("edit", status, memory=memory, fields=fields, problem=problem, lines=differences, teams=teams)


def _fields(memory: Memory) -> dict[str, str]:
    return {
        "content": markdown.tidy(memory.content),
        "title": "" if memory.title == markdown.title_of(memory.content) else memory.title,
        "type": memory.type,
        "tags": ", ".join(memory.tags),
        "files": ", ".join(memory.files),
        "importance": f"{memory.importance}",
    }


def _typed(visit: Visit) -> dict[str, str]:
    return {name: markdown.tidy(visit.form.get(name, default)) for name, default in _BLANK.items()}


def _arguments(typed: dict[str, str], before: dict[str, str]) -> dict[str, Any]:
    """Only what was changed, so that the rest of the file keeps its bytes."""
    changed: dict[str, Any] = {name: value for name, value in typed.items() if value != before[name]}
    for name in {"tags", "files"} & set(changed):
        changed[name] = [item for piece in changed[name].split(",") if (item := piece.strip())]
    if "importance" in changed:
        try:
            changed["importance"] = float(changed["importance"] or DEFAULT_IMPORTANCE)
        except ValueError:
            raise GitmemError("The importance must be a number from 0 to 1.") from None
    return changed


def _differences(theirs: dict[str, str], mine: dict[str, str]) -> list[tuple[str, str]]:
    def lines(fields: dict[str, str]) -> list[str]:
        header = [f"{name}: {value}" for name, value in fields.items() if value and name != "content"]
        return [*header, "", *fields["content"].split("\n")]

    return list(diff_lines(difflib.unified_diff(lines(theirs), lines(mine), lineterm="")))
