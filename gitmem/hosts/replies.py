"""The shapes of answer that several hosts share. None ever says "allow", which would be a permission decision."""

import json
from typing import Any

from gitmem.events import Event, Reply


def as_json(**answer: Any) -> str:
    """The keys that have a value, or nothing at all."""
    present = {key: value for key, value in answer.items() if value}
    return json.dumps(present) if present else ""


def nested(event: Event, reply: Reply) -> str:
    """Claude Code's shape."""
    if reply.refusal:
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    else:
        specific = {"additionalContext": reply.context} if reply.context else {}
    return as_json(
        hookSpecificOutput=specific and {"hookEventName": event.name, **specific},
        systemMessage=reply.notice,
    )
