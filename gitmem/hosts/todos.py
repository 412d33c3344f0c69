"""The agent's to-do list, from a call of the host's tool for it."""

import re
from typing import Any

from gitmem.events import Event, Kind, Todo
from gitmem.hosts.payload import items, pick, string

_WHOLE_LIST = ("todowrite", "todo_write", "write_todos", "update_plan", "manage_todo_list")
_NOTHING_LEFT = ("completed", "cancelled", "deleted")


def as_event(event: Event, name: str, arguments: Any, result: Any = "") -> Event | None:
    """None unless this call changed the list. A new task's id is in the `result` only."""
    if name.lower() in _WHOLE_LIST:
        rows = enumerate(items(pick(arguments, "todos|plan|todoList")), 1)
        todos = [_todo(string(row, "id") or str(number), row) for number, row in rows]
        reason = "changes" if pick(arguments, "merge") is True else "whole"
    elif name in ("TaskCreate", "TaskUpdate"):
        numbered = re.match(r"Task #(\w+)", result) if isinstance(result, str) else None
        id = string(arguments, "taskId") or (numbered[1] if numbered else string(result, "task.id"))
        if not id or not pick(arguments, "subject|status"):
            return None
        todos, reason = [_todo(id, arguments)], "changes"
    else:
        return None
    return event._replace(kind=Kind.TODO, todos=tuple(todos), reason=reason, tool=None, room=0)


def _todo(id: str, row: Any) -> Todo:
    text = string(row, "subject" if pick(row, "taskId") else "subject|content|step|title|description")
    return Todo(id, text, pick(row, "status") in _NOTHING_LEFT)
