"""Kiro, from its documentation: V3's hook files and 2.x's agent profiles, whose events differ mostly in case."""

from collections.abc import Iterator

from gitmem.events import Event, Kind
from gitmem.hosts.base import ROOM, Env, Fields, Files, Hook, Host, Tools
from gitmem.hosts.payload import Payload, string
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, mcp_server, rules_block

HOOKS = {  # No PreToolUse: Kiro denies only by exit code, which the installed command never passes on.
    "SessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "UserPromptSubmit": Hook(Kind.PROMPT, "prompt", ROOM),
    "PostToolUse": Hook(Kind.TOOL),
    "Stop": Hook(Kind.STOP, "assistant_response"),
    "PostCompact": Hook(Kind.AFTER_COMPACT),
    "SessionEnd": Hook(Kind.SESSION_END),
}
_V3_TRIGGERS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd")  # PostCompact needs 3.1.
_PROFILE_EVENTS = ("agentSpawn", "userPromptSubmit", "postToolUse", "stop")


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if event.kind is Kind.PROMPT and not event.text:  # The IDE passes it this way.
        return event._replace(text=env.get("USER_PROMPT", ""))
    status = string(payload, "tool_response.result.0.exit_status")
    if event.tool and status.isdecimal() and len(status) < 10:
        code = int(status)
        return event._replace(tool=event.tool._replace(failed=event.tool.failed or code != 0, exit_code=code))
    return event


def wiring(site: Site) -> Iterator[Entry]:
    hooks = site.file("hooks/gitmem.json", ".kiro/hooks/gitmem.json")
    yield Entry("default", hooks, "v1", ("version",))
    for event in _V3_TRIGGERS:
        action = {"type": "command", "command": site.command(event)}
        hook = {"name": f"gitmem-{event}", "trigger": event, "timeout": TIMEOUT, "action": action}
        yield Entry("item", hooks, hook, ("hooks",), event)
    profile = site.file("agents/gitmem.json", ".kiro/agents/gitmem.json")
    for key, value in {"name": "gitmem", "tools": ["*"], "includeMcpJson": True}.items():
        yield Entry("default", profile, value, (key,))
    for event in _PROFILE_EVENTS:
        hook = {"command": site.command(event), "timeout_ms": TIMEOUT * 1000}
        yield Entry("item", profile, hook, ("hooks", event), event)
    yield mcp_server(site, "settings/mcp.json", ".kiro/settings/mcp.json")
    yield rules_block(site, "steering/gitmem.md", ".kiro/steering/gitmem.md")


HOST = Host(
    name="kiro",
    title="Kiro",
    programs=("kiro-cli", "kiro"),
    folder=".kiro",
    hooks=HOOKS,
    aliases={"agentspawn": "SessionStart"},
    notices=(),
    fields=Fields(error="tool_response.error", success="tool_response.success"),
    tools=Tools(
        shell="execute_bash shell",
        read="read_file fs_read read",
        edit="fs_write str_replace write",
        skip="todo_list",
    ),
    files=Files(rules="steering/*.md", project_rules="AGENTS.md .kiro/steering/*.md"),
    approval="On Kiro 2.x, hooks belong to an agent profile: start it with `kiro-cli --agent gitmem`.",
    refine=refine,
    windows_shell="cmd",
    reply=lambda event, answer: answer.context,
    wiring=wiring,
)
