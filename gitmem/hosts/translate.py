"""From a host's payload to an event, by the tables in the host's module."""

import re
from typing import Any

from gitmem.events import Action, Event, Kind, Tool
from gitmem.hosts import request, todos
from gitmem.hosts.base import Env, Host
from gitmem.hosts.payload import Payload, integer, items, pick, string, text_of, without

FENCE = "gitmem-recall"
_NEVER_RAN = (  # A call that a hook or the user refused is no failure to learn from.
    r"gitmem (?:denied|refused|stopped) this|PreToolUse:\S+ hook|Tool execution blocked|Denied by preToolUse hook"
    r"|The user (?:doesn't want to proceed|rejected permission(?!.{0,60} feedback:))|Claude requested permissions"
)
_PATH_ARGUMENTS = "file_path|filePath|path|notebook_path|dir_path|absolute_path"
_PATCHED_FILE = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$"


def translate(host: Host, name: str, payload: Payload, env: Env) -> Event | None:
    # OpenCode sends several events under one name, whose alias is empty.
    name = host.event_named(host.aliases.get(name.lower(), name) or string(payload, host.fields.event))
    event = host.refine(_event(host, name, payload, env), payload, env) if name else None
    if not event:
        return None
    if event.kind is Kind.STOP and not event.title:
        event = event._replace(title=host.read_title(event.transcript, event.session))
    if event.kind is Kind.TOOL and event.tool and not event.tool.failed:
        arguments, result = pick(payload, host.fields.arguments), pick(payload, host.fields.output)
        event = todos.as_event(event, event.tool.name, arguments, result) or event
    return tidy(host, event)


def tidy(host: Host, event: Event) -> Event | None:
    """The last step for hooks and transcripts alike: take out what neither user nor agent wrote."""
    text = without(event.text, FENCE).strip()
    if event.kind in (Kind.PROMPT, Kind.REMARK):
        text = request.typed(text)
        if not text or (event.agent and event.kind is Kind.PROMPT):  # A subagent's prompt is its task.
            return None
    if event.kind is Kind.TOOL and event.tool:
        tool = event.tool
        if tool.name.lower() in host.tools.subagent.split() and not tool.failed:
            result = without(tool.output, "usage").strip()
            return event._replace(kind=Kind.SUBAGENT_STOP, text=result, agent=tool.call or tool.name, tool=None, room=0)
        if tool.action is Action.SHELL and _runs_gitmem(tool.command):
            return event._replace(tool=tool._replace(action=Action.SKIP, output=""))  # It prints our own memories.
    return event._replace(text=text)


def called(host: Host, name: str, arguments: Any, call: str = "") -> Tool:
    action = host.tools.action(name)
    if action is Action.SHELL:
        return Tool(name, action, string(arguments, "command|command_line"), call=call)
    paths = _paths(arguments, action)
    if action in (Action.READ, Action.EDIT):
        return Tool(name, action, " ".join(paths), paths, call=call)
    pairs = arguments.items() if isinstance(arguments, dict) else ()
    summary = " ".join(f"{key}={value}" for key, value in pairs if isinstance(value, str | int | float))
    return Tool(name, action, summary, paths, call=call)


def finished(host: Host, tool: Tool, output: str, failed: bool = False, exit_code: int | None = None) -> Tool:
    if re.match(_NEVER_RAN, output):
        return tool._replace(action=Action.SKIP)
    output = without(output, "hook_context", FENCE).strip()  # Transcripts keep what hooks added to a result.
    if tool.action is Action.SHELL and host.tools.exit_code and (match := re.search(host.tools.exit_code, output)):
        output = output[: match.start()] + output[match.end() :]
        exit_code = int(match[1]) if exit_code is None else exit_code
    failed = failed or bool(exit_code) or output.startswith(host.tools.failures)
    return tool._replace(output=output.strip(), failed=failed, exit_code=exit_code)


def _runs_gitmem(line: str) -> bool:
    if "gitmem" not in line:
        return False
    from gitmem.hosts.shell import commands  # Its patterns take time to compile, and most hooks never need it.

    return any(command.gitmem_arguments() is not None for command in commands(line[:10_000]))


def _event(host: Host, name: str, payload: Payload, env: Env) -> Event:
    hook, fields = host.hooks[name], host.fields
    cwd, reason = string(payload, fields.cwd), string(payload, fields.reason)
    folder = string(payload, fields.folder) or env.get(host.project_variable) or cwd
    return Event(
        hook.kind,
        host.name,
        name,
        session=string(payload, fields.session),
        folder=folder,
        cwd=cwd if cwd != folder else "",
        agent=string(payload, fields.agent),
        text=text_of(pick(payload, hook.text)),
        reason="startup" if reason == "new" else reason,
        tool=_tool(host, hook.kind, name, payload),
        transcript=string(payload, fields.transcript),
        room=hook.room,
        title=string(payload, fields.title),
        turn=string(payload, fields.turn),
        shows_notice=hook.kind in host.notices,
    )


def _tool(host: Host, kind: Kind, name: str, payload: Payload) -> Tool | None:
    if kind not in (Kind.BEFORE_TOOL, Kind.TOOL):
        return None
    fields = host.fields
    # Where there is one event for each kind of tool, the event's name is the tool's.
    tool = called(
        host, string(payload, fields.tool) or name, pick(payload, fields.arguments), string(payload, fields.call)
    )
    if kind is Kind.BEFORE_TOOL:
        return tool
    error = text_of(pick(payload, fields.error))
    output = error or text_of(pick(payload, fields.output))
    failed = bool(error) or name.endswith("Failure") or pick(payload, fields.success) is False
    return finished(host, tool, output, failed, integer(payload, fields.exit_code))


def _paths(arguments: Any, action: Action) -> tuple[str, ...]:
    parts = [arguments, *items(pick(arguments, "operations|replacements"))]
    paths = [string(part, _PATH_ARGUMENTS) for part in parts]
    if action is Action.EDIT and not any(paths):
        patch = arguments if isinstance(arguments, str) else string(arguments, "command|patchText|input")
        paths = [path.strip() for path in re.findall(_PATCHED_FILE, patch)]
    return tuple(dict.fromkeys(filter(None, paths)))
