"""Translation between each agent host's own words and `gitmem.events`. Only the host asked for is imported."""

import os
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.events import Event, Kind, Reply
from gitmem.hosts.base import Env, Host
from gitmem.hosts.payload import Payload, string
from gitmem.hosts.translate import translate
from gitmem.hosts.wiring import Site

__all__ = ["MARKERS", "NAMES", "Host", "agent_marker", "agent_of", "get", "has_prompt_event", "parse", "render"]

# Each host, with the variables it sets for the commands that its agent runs.
MARKERS: Mapping[str, tuple[str, ...]] = {
    "claude-code": ("CLAUDE_CODE_CHILD_SESSION", "CLAUDECODE"),
    "codex": ("CODEX_THREAD_ID", "CODEX_SANDBOX"),
    "gemini": ("GEMINI_CLI",),
    "copilot": ("COPILOT_CLI",),
    "opencode": ("OPENCODE",),
    "command-code": ("COMMANDCODE_SCRATCHPAD", "COMMANDCODE_PROJECT_DIR"),
    "cursor": ("CURSOR_AGENT",),
    "windsurf": ("DEVIN_PROJECT_DIR",),
    "kiro": ("KIRO_SESSION_ID",),
}
NAMES = tuple(MARKERS)
ANY_AGENT = "AI_AGENT"  # set by a growing number of hosts, also ones that gitmem has no adapter for


def get(name: str) -> Host:
    if name.lower() not in MARKERS:
        raise GitmemError(f"There is no host named {name!r}; use one of {', '.join(NAMES)}.")
    host: Host = import_module(f"{__name__}.{name.lower().replace('-', '_')}").HOST
    return host


def parse(host: str, event: str, payload: Payload, env: Env) -> Event | None:
    """What a hook call means, or None if it is to be ignored. An empty `event` is read from the payload."""
    named = get(host)
    guest = named.guest(payload, env)
    if not guest:
        return translate(named, event, payload, env)
    real = get(guest)
    parsed = translate(real, string(payload, real.fields.event) or event, payload, env)
    return None if parsed is None or _has_own_hooks(real, parsed.folder, env) else parsed


def render(event: Event, reply: Reply) -> str:
    """Exactly what the host wants on stdout; empty when there is nothing that it would accept."""
    context, notice = reply.context if event.room else "", reply.notice if event.shows_notice else ""
    return get(event.host).reply(event, Reply(context, reply.refusal, notice))


def has_prompt_event(name: str) -> bool:
    return any(hook.kind is Kind.PROMPT for hook in get(name).hooks.values())


def agent_marker(env: Env) -> str:
    """The variable which shows that an agent makes this command-line call; empty if the user does."""
    markers = [marker for markers in (*MARKERS.values(), [ANY_AGENT]) for marker in markers if env.get(marker)]
    if markers[:1] == ["CLAUDECODE"] and _is_editors_terminal(env):
        del markers[0]
    return markers[0] if markers else ""


def agent_of(env: Env) -> str | None:
    """The host whose agent makes this command-line call, or `agent` for a host that is not among NAMES."""
    marker = agent_marker(env)
    return next((name for name, markers in MARKERS.items() if marker in markers), "agent") if marker else None


def _is_editors_terminal(env: Env) -> bool:
    """Claude Code's editor extensions set CLAUDECODE in the user's terminal too. Its own shell has an entry point."""
    in_editor = env.get("CLAUDE_CODE_SSE_PORT") or env.get("TERMINAL_EMULATOR") or env.get("TERM_PROGRAM") == "vscode"
    return bool(in_editor) and not env.get("CLAUDE_CODE_ENTRYPOINT")


def _has_own_hooks(host: Host, folder: str, env: Env) -> bool:
    home = Path(env.get("HOME") or Path.home())
    sites = [Site(host.name, home, host.config_folder(home, env), project) for project in (None, Path(folder))]
    files = {entry.path for site in sites for entry in host.wiring(site) if entry.event}
    return any(os.path.isfile(file) and f" hook {host.name} ".encode() in file.read_bytes() for file in files)
