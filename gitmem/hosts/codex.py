"""OpenAI's Codex CLI."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from gitmem.events import Action, Event, Kind
from gitmem.hosts.base import Env, Files, Host, Setting, Tools, standard_hooks
from gitmem.hosts.payload import Payload, integer, pick, string
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, grouped_hooks, rules_block

HOOKS = standard_hooks(without=("PostToolUseFailure", "Notification"))
_CONFIG = ("config.toml", ".codex/config.toml")
_LONGEST_ROW = 4 << 20  # A command's row holds its output, which Codex keeps to about 1 MB.


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    parent, name = os.path.split(event.folder)
    in_codex_home = parent.endswith(os.path.normpath(env.get("CODEX_HOME") or ".codex"))
    if not event.transcript and in_codex_home and name.startswith("memories"):  # Codex's own memory agent.
        return None
    if not os.path.isfile(event.transcript):
        return event
    with open(event.transcript, "rb") as file:
        header = _row(file.readline(_LONGEST_ROW))
    event = event._replace(scripted=string(header, "payload.source") == "exec")
    tool = event.tool
    if not tool or tool.action is not Action.SHELL:
        return event
    # The payload has no exit code, and its `cwd` is the command's own. The transcript has both facts.
    if folder := string(header, "payload.cwd"):
        event = event._replace(folder=folder, cwd=event.folder)
    row = _last_row(event.transcript, "payload.item.id", tool.call) if event.kind is Kind.TOOL and tool.call else None
    code = integer(row, "payload.item.exit_code")
    return event._replace(tool=tool._replace(exit_code=code, failed=bool(code)))


def read_title(transcript: str, session: str) -> str:
    indexes = (folder / "session_index.jsonl" for folder in Path(transcript).parents[:5])
    index = next(filter(os.path.isfile, indexes), None)
    row = _last_row(str(index), "id", session) if index and session else None
    return string(row, "thread_name")


def _last_row(path: str, field: str, value: str) -> object:
    size = os.path.getsize(path)
    with open(path, "rb") as file:
        for length in (32 << 10, _LONGEST_ROW):  # It is nearly always among the last few.
            file.seek(max(size - length, 0))
            for line in reversed(file.read().split(b"\n")):
                if value.encode(errors="replace") in line and pick(row := _row(line), field) == value:
                    return row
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
    yield Entry("key", site.file(*_CONFIG), server, ("mcp_servers", "gitmem"))
    override = rules_block(site, "AGENTS.override.md", "AGENTS.override.md")  # It hides the AGENTS.md beside it.
    yield override if override.path.is_file() else rules_block(site, "AGENTS.md")


HOST = Host(
    name="codex",
    title="Codex",
    version="0.177.4",
    programs=("codex",),
    folder=".codex",
    folder_variable="CODEX_HOME",
    reads_from_root=True,
    hooks=HOOKS,
    tools=Tools(shell="bash", read="", edit="apply_patch", skip="update_plan tool_search"),
    files=Files(
        transcripts="sessions/**/rollout-* archived_sessions/**/rollout-*",
        memory="memories*/MEMORY.md memories*/memory_summary.md memories*/rollout_summaries/*.md "
        "memories*/extensions/ad_hoc/notes/*.md",
        rules="AGENTS.override.md AGENTS.md",
        project_rules="AGENTS.override.md",
        fallback_rules="AGENTS.md",
    ),
    hooks_off=(Setting(*_CONFIG, "features.hooks|features.codex_hooks", False),),
    plugins=Setting(*_CONFIG, "plugins"),
    approval="Start `codex` once and approve gitmem's hooks; until then `codex exec` skips them without a word.",
    project_approval="Trust this project in Codex.",
    refine=refine,
    read_title=read_title,
    wiring=wiring,
)
