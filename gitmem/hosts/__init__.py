"""Translation between each agent host's own words and `gitmem.events`. Only the host asked for is imported."""

from collections.abc import Mapping
from importlib import import_module
from itertools import takewhile
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.events import Event, Kind, Reply
from gitmem.hosts.base import Env, Host
from gitmem.hosts.payload import Payload, string
from gitmem.hosts.translate import translate
from gitmem.hosts.wiring import BEGIN, Entry, Site

__all__ = [
    "MARKERS",
    "NAMES",
    "Host",
    "agent_marker",
    "agent_of",
    "get",
    "has_prompt_event",
    "loads_rules",
    "parse",
    "render",
]

# Each host, with the variables it sets for the commands that its agent runs.
MARKERS: Mapping[str, tuple[str, ...]] = {
    "claude-code": ("CLAUDE_CODE_CHILD_SESSION", "CLAUDECODE"),
    "codex": ("CODEX_THREAD_ID", "CODEX_SANDBOX"),
    "gemini": ("GEMINI_CLI",),
    "copilot": ("COPILOT_CLI",),
    "vscode": ("COPILOT_AGENT",),
    "opencode": ("OPENCODE",),
    "command-code": ("COMMANDCODE_SCRATCHPAD", "COMMANDCODE_PROJECT_DIR"),
    "cursor": ("CURSOR_AGENT",),
    "windsurf": ("DEVIN_PROJECT_DIR", "WINDSURF_CASCADE_TERMINAL"),
    "kiro": ("KIRO_SESSION_ID",),
}
NAMES = tuple(MARKERS)
ANY_AGENT = "AI_AGENT"  # set by a growing number of hosts, also ones that gitmem has no adapter for
PLUGIN = "plugin:"  # starts the host's name in the plugin's hook commands
# For the hosts that run another's hooks, whose they run, the preferred first. Copilot CLI reads only a project's.
_BORROWED = {
    "copilot": ("copilot", "claude-code in a project"),
    "vscode": ("copilot",),
    "cursor": ("cursor", "claude-code"),
    "windsurf": ("windsurf", "claude-code"),
}


def get(name: str) -> Host:
    if name.lower() not in MARKERS:
        raise GitmemError(f"There is no host named {name!r}; use one of {', '.join(NAMES)}.")
    host: Host = import_module(f"{__name__}.{name.lower().replace('-', '_')}").HOST
    return host


def parse(host: str, event: str, payload: Payload, env: Env) -> Event | None:
    """What a hook call means, or None if it is to be ignored. An empty `event` is read from the payload."""
    named = get(host.removeprefix(PLUGIN))
    guest = named.guest(event, payload, env)
    real = get(guest) if guest else named
    parsed = translate(real, (guest and string(payload, real.fields.event)) or event, payload, env)
    # One event may come by way of several configs, and only the preferred one counts.
    preferred = takewhile(lambda each: each.split()[0] != host.lower(), _BORROWED.get(real.name, (real.name,)))
    return None if parsed is None or any(_is_wired(each, parsed.folder, env) for each in preferred) else parsed


def render(event: Event, reply: Reply) -> str:
    """Exactly what the host wants on stdout; empty when there is nothing that it would accept."""
    context, notice = reply.context if event.room else "", reply.notice if event.shows_notice else ""
    return get(event.host).reply(event, Reply(context, reply.refusal, notice))


def has_prompt_event(name: str) -> bool:
    return any(hook.kind is Kind.PROMPT for hook in get(name).hooks.values())


def loads_rules(name: str, folder: str, env: Env) -> bool:
    """Whether this host reads gitmem's rules block from a file, so that nothing else need repeat it."""
    entries = _entries(name, folder, env) if name in NAMES else []
    return any(_holds(entry.path, BEGIN) for entry in entries if entry.how == "block")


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


def _is_wired(source: str, folder: str, env: Env) -> bool:
    name, _, only_project = source.partition(" ")
    hooks = {entry.path for entry in _entries(name, folder, env, users_too=not only_project) if entry.event}
    return any(_holds(path, f" hook {name} ") for path in hooks)


def _entries(name: str, folder: str, env: Env, *, users_too: bool = True) -> list[Entry]:
    host, home = get(name), Path(env.get("HOME") or Path.home())
    projects = [Path(folder), None] if users_too else [Path(folder)]
    sites = [Site(name, home, host.config_folder(home, env), project) for project in projects]
    return [entry for site in sites for entry in host.wiring(site)]


def _holds(path: Path, text: str) -> bool:
    try:
        return path.is_file() and text.encode() in path.read_bytes()
    except (OSError, ValueError):
        return False
