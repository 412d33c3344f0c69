"""The tools as a model sees them. Every word here costs context in each session."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from gitmem.errors import GitmemError

_TEXT = {"type": "string"}
_WORDS = {"type": "array", "items": _TEXT}
_TYPE = _TEXT | {"description": "fact, decision, preference (a rule), insight, lesson or procedure"}
_IMPORTANCE = {"type": "number", "description": "0 to 1"}
_QUERY = _TEXT | {"description": 'Words, "a phrase", NOT word, prefix*, tag: type: file: branch:'}
_CLASSES: dict[str, tuple[type, ...]] = {"string": (str,), "integer": (int,), "number": (int, float), "array": (list,)}


class ToolCall(NamedTuple):
    name: str
    arguments: Mapping[str, Any]
    source: str
    folder: str  # empty if the client works in no project


class Spec(NamedTuple):
    description: str
    required: tuple[str, ...]
    properties: Mapping[str, Mapping[str, Any]]
    writes: bool = False

    def listed(self, name: str) -> dict[str, Any]:
        required = {"required": list(self.required)} if self.required else {}
        schema = {"type": "object", "properties": dict(self.properties), **required}
        # Not even forgetting is destructive: the old text stays in git, and `gitmem restore` brings it back.
        hints = {"readOnlyHint": not self.writes, "destructiveHint": False, "openWorldHint": False}
        return {"name": name, "description": self.description, "inputSchema": schema, "annotations": hints}


TOOLS = {
    "memory_search": Spec(
        "Search long-term memory of this project: rules, decisions, fixes, past sessions. Short hits with ids.",
        ("query",),
        {"query": _QUERY, "limit": {"type": "integer"}, "type": _TEXT, "tags": _WORDS},
    ),
    "memory_get": Spec("Read a whole memory by id.", ("id",), {"id": _TEXT, "offset": {"type": "integer"}}),
    "memory_remember": Spec(
        "Save one fact for later sessions.",
        ("content",),
        {
            "content": _TEXT,
            "type": _TYPE,
            "title": _TEXT,
            "tags": _WORDS,
            "importance": _IMPORTANCE,
            "files": _WORDS | {"description": "Paths, folders or globs it concerns"},
            "commands": _WORDS | {"description": "Commands it concerns, like npm install"},
            "supersedes": _TEXT | {"description": "Id of a memory it replaces"},
            "scope": _TEXT | {"enum": ["project", "global", "team"], "description": "Wider ones await the user"},
        },
        writes=True,
    ),
    "memory_update": Spec(
        "Correct a memory. content replaces its whole text.",
        ("id",),
        {
            "id": _TEXT,
            "content": _TEXT,
            "type": _TEXT,
            "title": _TEXT,
            "tags": _WORDS,
            "importance": _IMPORTANCE,
            "files": _WORDS,
            "commands": _WORDS,
        },
        writes=True,
    ),
    "memory_forget": Spec(
        "Archive a wrong or outdated memory. The user can restore it.",
        ("id",),
        {"id": _TEXT, "reason": _TEXT},
        writes=True,
    ),
    "memory_context": Spec(
        "What to know at the start of work here, or for one task. Skip it if <gitmem-recall> is already in context.",
        (),
        {"task": _TEXT},
    ),
}


def checked(name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments without the nulls that some models give for what they leave out."""
    if name not in TOOLS:
        raise GitmemError(f"There is no tool named {name[:100]!r}; use one of {', '.join(TOOLS)}.")
    spec, given = TOOLS[name], {key: value for key, value in arguments.items() if value not in (None, "")}
    for key, value in given.items():
        if not (schema := spec.properties.get(key)):
            raise GitmemError(f"{name} takes no `{key[:100]}`; it takes {', '.join(spec.properties)}.")
        value = given[key] = _decoded(value, schema["type"])
        items = value if isinstance(value, list) else ()
        if type(value) not in _CLASSES[schema["type"]] or not all(isinstance(item, str) for item in items):
            wanted = "array of strings" if "items" in schema else schema["type"]
            raise GitmemError(f"`{key}` must be of type {wanted}.")
        if value not in schema.get("enum", [value]):
            raise GitmemError(f"`{key}` must be one of {', '.join(schema['enum'])}.")
    if missing := [key for key in spec.required if key not in given]:
        raise GitmemError(f"{name} needs `{missing[0]}`.")
    return given


def _decoded(value: Any, type: str) -> Any:
    """Some clients send every argument as text, so a list or a number arrives as its JSON."""
    if type != "string" and isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value) if type != "array" or value.lstrip().startswith("[") else [value]
    is_whole = type == "integer" and isinstance(value, float) and value.is_integer()
    return int(value) if is_whole else value
