"""OpenAI's Codex CLI."""

import json
import os
import re
from collections.abc import Iterator

from gitmem.events import Action, Event, Kind
from gitmem.hosts import replies
from gitmem.hosts.base import ROOM, Env, Files, Hook, Host, Tools
from gitmem.hosts.payload import Payload, integer, pick, string
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, grouped_hooks, rules_block

HOOKS = {
    "SessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "UserPromptSubmit": Hook(Kind.PROMPT, "prompt", ROOM),
    "PreToolUse": Hook(Kind.BEFORE_TOOL),
    "PostToolUse": Hook(Kind.TOOL, room=ROOM),
    "SubagentStart": Hook(Kind.SUBAGENT_START, "agent_type", ROOM),
    "SubagentStop": Hook(Kind.SUBAGENT_STOP, "last_assistant_message"),
    "Stop": Hook(Kind.STOP, "last_assistant_message"),
    "PreCompact": Hook(Kind.BEFORE_COMPACT),
    "PostCompact": Hook(Kind.AFTER_COMPACT),
    "SessionEnd": Hook(Kind.SESSION_END),
}
_TAIL = 4 << 20  # A command's row holds its output, which Codex keeps to about 1 MB.


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    memories = os.path.join(env.get("CODEX_HOME") or ".codex", "memories")
    if not event.transcript and event.folder.endswith(memories):  # Codex's own memory agent.
        return None
    tool = event.tool
    if not tool or tool.action is not Action.SHELL or not os.path.isfile(event.transcript):
        return event
    # The payload has no exit code, and its `cwd` is the command's own. The transcript has both facts.
    with open(event.transcript, "rb") as file:
        started_in = re.search(rb'"cwd": ?("(?:[^"\\]|\\.)*")', file.readline(8192))
    if started_in and (folder := string(_row(b'{"cwd":%b}' % started_in[1]), "cwd")):
        event = event._replace(folder=folder, cwd=event.folder)
    code = _exit_code(event.transcript, tool.call) if event.kind is Kind.TOOL and tool.call else None
    return event._replace(tool=tool._replace(exit_code=code, failed=bool(code)))


def _exit_code(transcript: str, call: str) -> int | None:
    size = os.path.getsize(transcript)
    with open(transcript, "rb") as file:
        for length in (_TAIL >> 7, _TAIL):
            file.seek(max(size - length, 0))
            for line in reversed(file.read().split(b"\n")):
                if call.encode(errors="replace") in line and pick(row := _row(line), "payload.item.id") == call:
                    return integer(row, "payload.item.exit_code")
    return None


def _row(line: bytes) -> object:
    try:
        return json.loads(line)
    except ValueError:
        return None


def wiring(site: Site) -> Iterator[Entry]:
    hooks = site.file("hooks.json", ".codex/hooks.json")
    for event in HOOKS:
        yield from grouped_hooks(site, hooks, [event], 3 if event == "SessionEnd" else TIMEOUT)  # 3 s is its maximum.
    server = {**site.server(), "default_tools_approval_mode": "approve"}
    yield Entry("key", site.file("config.toml", ".codex/config.toml"), server, ("mcp_servers", "gitmem"))
    yield rules_block(site, "AGENTS.md")


HOST = Host(
    name="codex",
    title="Codex",
    version="0.177.4",
    programs=("codex",),
    folder=".codex",
    folder_variable="CODEX_HOME",
    hooks=HOOKS,
    tools=Tools(shell="bash", read="", edit="apply_patch", skip="update_plan tool_search"),
    files=Files(
        transcripts="sessions/*/*/*/rollout-*.jsonl",
        memory="memories/MEMORY.md memories/memory_summary.md memories/rollout_summaries/*.md",
        rules="AGENTS.md",
    ),
    approval="Start `codex` once and approve gitmem's hooks; until then `codex exec` skips them without a word.",
    project_approval="Trust this project in Codex.",
    refine=refine,
    reply=replies.without_notice,  # Codex drops the whole answer over any key that it does not expect.
    wiring=wiring,
)
