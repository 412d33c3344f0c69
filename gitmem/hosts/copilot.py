"""GitHub Copilot CLI, in both of its dialects: its own names, and Claude Code's."""

import os
import re
from collections.abc import Iterator

from gitmem.events import Event, Kind, Reply
from gitmem.hosts import replies
from gitmem.hosts.base import ROOM, Env, Fields, Files, Hook, Host, Setting, Tools
from gitmem.hosts.payload import Payload
from gitmem.hosts.wiring import TIMEOUT, Entry, Site, mcp_server, rules_block

HOOKS = {
    "sessionStart": Hook(Kind.SESSION_START, room=ROOM),
    "userPromptSubmitted": Hook(Kind.PROMPT, "prompt", ROOM),
    "preToolUse": Hook(Kind.BEFORE_TOOL),
    "postToolUse": Hook(Kind.TOOL, room=ROOM),
    "postToolUseFailure": Hook(Kind.TOOL, room=ROOM),
    "notification": Hook(Kind.NOTIFICATION, "message"),
    "subagentStart": Hook(Kind.SUBAGENT_START, "agentName", ROOM),
    "subagentStop": Hook(Kind.SUBAGENT_STOP, "response|last_assistant_message"),
    "agentStop": Hook(Kind.STOP),
    "preCompact": Hook(Kind.BEFORE_COMPACT, "customInstructions|custom_instructions"),
    "sessionEnd": Hook(Kind.SESSION_END),
}
_SETTINGS = ("settings.json config.json", ".github/copilot/settings.json .github/copilot/settings.local.json")


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if event.kind is Kind.STOP and event.agent:  # subagentStop follows, with the result.
        return None
    return event


def noted_beside(transcript: str, key: str) -> str:
    """A value of the session's workspace.yaml. A hook has no time to load YAML."""
    path = os.path.join(os.path.dirname(transcript), "workspace.yaml")
    if not transcript or not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as file:
        value = re.search(rf"""(?m)^{key}: (['"]?)([^|>].*)\1$""", file.read(65536))
    return value[2] if value else ""


def reply(event: Event, answer: Reply) -> str:
    """A notice is a line of its own before the answer."""
    notice = replies.as_json(type="progress", message=answer.notice) + "\n" if answer.notice else ""
    if answer.refusal:
        return notice + replies.as_json(permissionDecision="deny", permissionDecisionReason=answer.refusal)
    return notice + replies.as_json(additionalContext=answer.context)


def hook_entries(site: Site) -> Iterator[Entry]:
    hooks = site.file("hooks/gitmem.json", ".github/hooks/gitmem.json")
    shell = "bash" if site.shell == "sh" else "powershell"
    yield Entry("default", hooks, 1, ("version",))
    for event in HOOKS:
        hook = {"type": "command", shell: site.command(event), "timeoutSec": TIMEOUT}
        yield Entry("item", hooks, hook, ("hooks", event), event)


def wiring(site: Site) -> Iterator[Entry]:
    yield from hook_entries(site)
    yield mcp_server(site, "mcp-config.json", type="local", tools=["*"])
    yield rules_block(site, "copilot-instructions.md")


HOST = Host(
    name="copilot",
    title="GitHub Copilot CLI",
    version="1.0.102",
    programs=("copilot",),
    folder=".copilot",
    folder_variable="COPILOT_HOME",
    project_variable="COPILOT_PROJECT_DIR",
    transcript_lag=0.3,  # It flushes about every 0.1 s.
    reads_from_root=True,
    hooks=HOOKS,
    aliases={"userpromptsubmit": "userPromptSubmitted", "stop": "agentStop"},
    fields=Fields(
        session="parentAgentId|parent_agent_id|sessionId|session_id",  # In a subagent, sessionId is the subagent's.
        agent="agentId|agent_id",
        transcript="transcriptPath|transcript_path",
        tool="toolName|tool_name",
        arguments="toolArgs|tool_input",
        output="toolResult.textResultForLlm|tool_result.text_result_for_llm",
    ),
    tools=Tools(
        shell="bash powershell",
        read="view read",
        edit="create edit write apply_patch",
        skip="report_intent update_todo",
        exit_code=r"<shellId: \w{1,64} completed with exit code (\d{1,9})>\Z",
    ),
    files=Files(
        transcripts="session-state/*/events.jsonl session-state/*.jsonl",
        rules="copilot-instructions.md",
        project_rules="AGENTS.md CLAUDE.md GEMINI.md .github/copilot-instructions.md "
        ".github/instructions/**/*.instructions.md .claude/rules/**/*.md",
    ),
    hooks_off=(Setting(*_SETTINGS, "disableAllHooks"),),
    plugins=Setting(*_SETTINGS, "enabledPlugins"),
    project_approval="Trust this folder in Copilot; until then it skips the project's hooks without a word.",
    refine=refine,
    read_title=lambda transcript, session: noted_beside(transcript, "name"),
    reply=reply,
    wiring=wiring,
)
