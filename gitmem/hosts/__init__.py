"""Translation between each agent host's own words and `gitmem.events`. Only the host asked for is imported."""

from importlib import import_module

from gitmem.errors import GitmemError
from gitmem.events import Event, Kind, Reply
from gitmem.hosts import borrowed, installed, replies
from gitmem.hosts.base import Env, Host
from gitmem.hosts.markers import ANY_AGENT, MARKERS, agent_marker, agent_of
from gitmem.hosts.payload import Payload, string
from gitmem.hosts.translate import translate

__all__ = ["ANY_AGENT", "MARKERS", "Host", "agent_marker", "agent_of"]

NAMES = tuple(MARKERS)  # those that have hooks
ALL_NAMES = (*NAMES, "claude-desktop")


def get(name: str) -> Host:
    if name.lower() not in ALL_NAMES:
        raise GitmemError(f"There is no host named {name!r}; use one of {', '.join(ALL_NAMES)}.")
    host: Host = import_module(f"{__name__}.{name.lower().replace('-', '_')}").HOST
    return host


def parse(host: str, event: str, payload: Payload, env: Env) -> Event | None:
    """What a hook call means, or None if it is to be ignored. An empty `event` is read from the payload.

    `host` is the one that the hook was written for, after `plugin:` if it is the plugin's.
    """
    written_for = host.lower().removeprefix("plugin:")
    caller = get(borrowed.real_host(written_for, event, payload, env))
    if caller.name != written_for:
        event = string(payload, caller.fields.event) or event
    parsed = translate(caller, event, payload, env)
    return None if parsed is None or _also_comes_a_better_way(parsed, host.lower(), env) else parsed


def render(event: Event, reply: Reply) -> str:
    """Exactly what the host wants on stdout; empty when there is nothing that it would accept."""
    host = get(event.host)
    context = reply.context if event.room else ""
    notice = reply.notice if event.shows_notice else ""
    if reply.refusal and event.kind in host.decisions:
        return replies.as_json(decision=host.decisions[event.kind], reason=reply.refusal, systemMessage=notice)
    refusal = reply.refusal if event.kind is Kind.BEFORE_TOOL else ""
    return host.reply(event, Reply(context, refusal, notice))


def has_prompt_event(name: str) -> bool:
    return any(hook.kind is Kind.PROMPT for hook in get(name).hooks.values())


def starts_late(name: str) -> bool:
    """Whether a session's opening context must wait for a later event, as the start is skipped or can carry none."""
    start_has_room = any(hook.kind is Kind.SESSION_START and hook.room for hook in get(name).hooks.values())
    return not (start_has_room and has_prompt_event(name))


def loads_rules(name: str, folder: str, env: Env) -> bool:
    """Whether this host reads gitmem's rules block from a file, so that nothing else need repeat it."""
    return name in NAMES and installed.has_rules(get(name), folder, env)


def _also_comes_a_better_way(event: Event, written_for: str, env: Env) -> bool:
    """A host may run its own hook, a borrowed one and the plugin's. Only the first of those counts."""
    for name in borrowed.RUNS_HOOKS_OF.get(event.host, (event.host,)):
        if name == written_for:
            break
        only_in_project = (event.host, name) == ("copilot", "claude-code")  # It ignores the user's own.
        if installed.has_hooks(get(name), event.folder, env, only_in_project=only_in_project):
            return True
    return False
