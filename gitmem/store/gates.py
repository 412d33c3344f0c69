"""The six lifecycle events: what each hook is told, and what a gate's answer may change."""

import json
import tempfile
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from gitmem import lifecycle, program
from gitmem.errors import Refused
from gitmem.memory.markdown import title_of
from gitmem.memory.model import SECRET, Memory
from gitmem.redact import redact
from gitmem.settings import LifecycleHook
from gitmem.store.access import INSIDE_HOOK, Access
from gitmem.text import clean, one_line


def active(access: Access, event: str) -> list[LifecycleHook]:
    """Hooks may call gitmem. A post hook's calls still pass the gates; nothing goes deeper than that."""
    if are_suspended(access) or (INSIDE_HOOK in access.caller.env and event.startswith("post")):
        return []
    return access.settings.hooks_for(event)


def are_suspended(access: Access) -> bool:
    """A gate's own calls pass no gate, so they must not take in anyone else's changes."""
    return access.caller.env.get(INSIDE_HOOK, "").startswith("pre")


def check(access: Access, event: str, repo: str, data: dict[str, Any]) -> dict[str, Any]:
    """Run an event's gates in order. Returns the data as they left it, or raises `Refused`."""
    for hook in active(access, event):
        deadline = access.caller.deadline if event == "preRecall" else 0
        timeout = min(hook.timeout, deadline - time.monotonic()) if deadline else hook.timeout
        outcome = lifecycle.run(hook.command, _input(event, repo, data), timeout, access.home, _env(access, event))
        if outcome.failure:
            reason = one_line(redact(clean(outcome.failure)), 500)
            raise Refused(f"Refused by the {event} hook `{one_line(redact(hook.command), 80)}`: {reason}")
        data = data | {key: value for key, value in _changes(outcome.output).items() if key in data}
    return data


def announce(access: Access, event: str, items: Iterable[tuple[str, dict[str, Any]]]) -> None:
    """Start an event's post hooks for each (repo, data), without waiting for them."""
    hooks = active(access, event)
    inputs = [_input(event, repo, data) for repo, data in items] if hooks else []
    if jobs := [(event, hook.command, given, hook.timeout) for given in inputs for hook in hooks]:
        try:
            with tempfile.TemporaryFile() as file:
                file.write(json.dumps(jobs).encode())
                file.seek(0)
                program.detach("gitmem.lifecycle", env=_env(access, event), stdin=file)
        except OSError as error:
            access.home.log(f"{event} hooks could not start: {error}")


def announce_change(access: Access, saved: Iterable[Memory], removed: Iterable[Memory] = (), reason: str = "") -> None:
    announce(access, "postStore", ((m.repo, store_data(m) | {"id": m.key.removesuffix(".md")}) for m in saved))
    announce(access, "postForget", ((memory.repo, forget_data(memory, reason)) for memory in removed))


def store_data(memory: Memory) -> dict[str, Any]:
    titled = memory.store != SECRET and memory.type != "session" and memory.title != title_of(memory.content)
    return {
        **({"title": memory.title} if titled else {}),
        "content": "" if memory.store == SECRET else memory.content,
        "type": memory.type,
        "tags": list(memory.tags),
        "importance": memory.importance,
        "source": memory.source,
    }


def forget_data(memory: Memory, reason: str) -> dict[str, Any]:
    hidden = {"content": "", "title": "", "extra": {}} if memory.store == SECRET else {}
    return {"id": memory.key.removesuffix(".md"), "reason": reason or None, "memory": memory.as_json() | hidden}


def _input(event: str, repo: str, data: dict[str, Any]) -> str:
    name = event.replace("pre", "pre-", 1).replace("post", "post-", 1).lower()
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    return json.dumps({"event": name, "repo": repo, "data": data, "timestamp": now}) + "\n"


def _env(access: Access, event: str) -> dict[str, str]:
    ours = {"GITMEM_HOME": str(access.home.path), "GITMEM_PROJECT_DIR": str(access.project.root or "")}
    return {**access.caller.env, **ours, INSIDE_HOOK: event}


def _changes(output: str) -> dict[str, Any]:
    """A gate may print anything; only `{"data": {…}}` has a meaning."""
    try:
        data = json.loads(output)["data"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}
