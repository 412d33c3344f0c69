"""The JSON routes, for scripts. A memory has the fields of `gitmem list --json`."""

import json
from typing import Any

from starlette.responses import Response

from gitmem.errors import GitmemError
from gitmem.web import finding
from gitmem.web.visit import Visit

MAX_HITS = 1000
# What may be given for a new memory: `Store.remember`'s arguments, less `secret`.
_FIELDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("content", "type", "title", "expires", "repo"), (str,)),
    **dict.fromkeys(("tags", "files", "commands", "supersedes"), (list,)),
    **dict.fromkeys(("pinned", "global", "enforce"), (bool,)),
    "importance": (int, float),
    "team": (bool, str),
}
_ARGUMENTS = {"pinned": "pin", "global": "everywhere"}


def reply(value: Any, status: int = 200) -> Response:
    return Response(json.dumps(value) + "\n", status, media_type="application/json")


def get(visit: Visit) -> Response:
    return reply(visit.store.browsing.get(visit.parts["ref"]).as_json())


def search(visit: Visit) -> Response:
    return reply([hit.as_json() for hit in finding.search(visit, visit.number("limit", 10, MAX_HITS))])


def remember(visit: Visit) -> Response:
    fields = _fields(visit.body)
    fields["supersedes"] = [str(visit.store.browsing.get(ref).path) for ref in fields.get("supersedes", ())]
    store, content = visit.store.acting(repo=fields.pop("repo", "")), fields.pop("content", "")
    memory = store.remember(content, **{_ARGUMENTS.get(name, name): value for name, value in fields.items()})
    return reply(memory.as_json(), 201)


def forget(visit: Visit) -> Response:
    memory = visit.store.browsing.get(visit.parts["ref"])
    return reply(visit.store.forget(str(memory.path), visit.query.get("reason", "")).as_json())


def _fields(body: bytes) -> dict[str, Any]:
    try:
        fields = {name: value for name, value in json.loads(body).items() if value is not None}
    except (ValueError, AttributeError, RecursionError):
        raise GitmemError('The body is not a JSON object; send one such as {"content": "Use pnpm"}.') from None
    for name, value in fields.items():
        if name not in _FIELDS:
            raise GitmemError(f"There is no field {name[:80]!r}; use {', '.join(_FIELDS)}.")
        if type(value) not in _FIELDS[name] or (type(value) is list and not all(type(item) is str for item in value)):
            raise GitmemError(f"`{name}` has the wrong kind of value; see the viewer's manual for each field.")
    return fields
