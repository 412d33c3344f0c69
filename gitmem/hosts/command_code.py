"""Command Code. It has no prompt event, so prompts and answers come from its transcript."""

from collections.abc import Iterator

from gitmem.events import Kind
from gitmem.hosts.base import Files, Hook, Host, Tools
from gitmem.hosts.wiring import Entry, Site, grouped_hooks, mcp_server, rules_block

ROOM = 3900  # It cuts context at 4,000 characters.
HOOKS = {
    "SessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "PreToolUse": Hook(Kind.BEFORE_TOOL),
    "PostToolUse": Hook(Kind.TOOL, room=ROOM),
    "Stop": Hook(Kind.STOP),
}


def wiring(site: Site) -> Iterator[Entry]:
    yield from grouped_hooks(site, site.file("settings.json", ".commandcode/settings.json"), HOOKS)
    yield mcp_server(site, "mcp.json", transport="stdio")
    yield rules_block(site, "AGENTS.md")


HOST = Host(
    name="command-code",
    title="Command Code",
    version="1.64.0",
    programs=("command-code",),
    folder=".commandcode",
    project_variable="COMMANDCODE_PROJECT_DIR",
    hooks=HOOKS,
    tools=Tools(
        shell="shell_command powershell monitor_command",
        read="read_file",
        edit="write_file edit_file",
        skip="todo_write search_tools",
        subagent="agent",
        exit_code=r"\AExit code: (\d{1,9})\n?",
        failures=("File not found or not readable: ",),
    ),
    files=Files(transcripts="projects/*/*-????????????.jsonl", memory="taste/**/*.md", rules="AGENTS.md"),
    windows_shell="cmd",
    wiring=wiring,
)
