"""OpenCode, through the plugin in `templates/opencode-plugin.js`.

The plugin forwards the arguments of OpenCode 1's callbacks, with a few fields of its own. For OpenCode 2 it builds
the same payloads.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from gitmem.events import Action, Event, Kind, Reply, Tool
from gitmem.hosts import replies
from gitmem.hosts.base import ROOM, Env, Fields, Files, Hook, Host, Tools
from gitmem.hosts.payload import Payload, between, items, pick, string
from gitmem.hosts.wiring import Entry, Site, rules_block
from gitmem.templating import template

HOOKS = {
    "session.created": Hook(Kind.SESSION_START),
    "chat.message": Hook(Kind.PROMPT, room=ROOM),
    "tool.execute.before": Hook(Kind.BEFORE_TOOL),
    "tool.execute.after": Hook(Kind.TOOL, room=ROOM),
    "tool.error": Hook(Kind.TOOL),  # The plugin's own: no callback runs when a tool throws.
    "session.idle": Hook(Kind.STOP, "answer"),
    "experimental.session.compacting": Hook(Kind.BEFORE_COMPACT),
    "session.compacted": Hook(Kind.AFTER_COMPACT, "answer"),
    "dispose": Hook(Kind.SESSION_END),
}
_REFUSED = "The user rejected permission to use this specific tool call with the following feedback:"


def refine(event: Event, payload: Payload, env: Env) -> Event | None:
    if not event.session:
        return None
    has_toasts = payload.get("toasts") is not False  # OpenCode 2 gives a plugin no way to show one.
    event = event._replace(scripted=payload.get("scripted") is True, shows_notice=event.shows_notice and has_toasts)
    if parent := string(payload, "parent|properties.info.parentID"):
        event = event._replace(session=parent, agent=event.session)
        if event.kind is Kind.PROMPT:  # Its task is the first chance to give a subagent context.
            return event._replace(kind=Kind.SUBAGENT_START, text=string(payload, "output.message.agent"))
        if not event.tool:
            return None
    if event.kind is Kind.PROMPT:
        return event._replace(text=prompt_of(items(pick(payload, "output.parts"))))
    if event.tool and (words := string(payload, "feedback") or feedback(event.tool)):
        return event._replace(kind=Kind.REMARK, text=words, tool=None)
    if event.tool and event.tool.name in ("task", "subagent"):
        return event._replace(tool=event.tool._replace(output=task_result(event.tool.output)))
    return event._replace(reason="startup") if event.kind is Kind.SESSION_START else event


def prompt_of(parts: list[Payload]) -> str:
    typed = [string(part, "text") for part in parts if pick(part, "type") == "text" and not pick(part, "synthetic")]
    text = "\n".join(typed)
    if re.fullmatch(r'"(?:[^"\\]|\\.)*+"', text, re.DOTALL):  # `opencode run` quotes its argument.
        return text[1:-1].replace('\\"', '"')
    return text


def feedback(tool: Tool) -> str:
    """What the user typed while refusing this call. Another program's tool could fail with the same words."""
    refused = tool.failed and tool.action is not Action.OTHER and tool.output.startswith(_REFUSED)
    return tool.output.removeprefix(_REFUSED).strip() if refused else ""


def task_result(output: str) -> str:
    wrapped = re.fullmatch(r"(?s)<subagent [^>]*>(.*)</subagent>", output)
    return wrapped[1].strip() if wrapped else between(output, "task_result") or output


def reply(event: Event, answer: Reply) -> str:
    return replies.as_json(context=answer.context, refusal=answer.refusal, notice=answer.notice)


def variables(config: Path, env: Env) -> Env:
    """A relative OPENCODE_DB is in its data folder."""
    data = Path(env.get("XDG_DATA_HOME") or ".local/share", "opencode")
    return {"OPENCODE_DB": str(data / (env.get("OPENCODE_DB") or "opencode.db"))}


def wiring(site: Site) -> Iterator[Entry]:
    launch = json.dumps({"program": site.program, "env": site.environment().get("env", {})})
    plugin = template("opencode-plugin.js").replace("__LAUNCH__", launch)
    yield Entry(
        "file", site.file("plugins/gitmem.js", ".opencode/plugins/gitmem.js"), plugin, event="tool.execute.after"
    )
    server = {"type": "local", "command": [site.program, "mcp"], **site.environment("environment")}
    yield Entry("key", site.file("opencode.json", "opencode.json"), server, ("mcp", "gitmem"))
    # Creating AGENTS.md would switch off the user's CLAUDE.md, and the server's instructions carry the same rules.
    rules = rules_block(site, "AGENTS.md")
    if rules.path.exists() or not site.file("~/.claude/CLAUDE.md", "CLAUDE.md").exists():
        yield rules


HOST = Host(
    name="opencode",
    title="OpenCode",
    version="1.19.5 and 2.2.5",
    programs=("opencode",),
    folder="$XDG_CONFIG_HOME/opencode",
    folder_variable="OPENCODE_CONFIG_DIR",
    hooks=HOOKS,
    aliases={"event": "", **{f"event.{name}": name for name in HOOKS if name.startswith("session.")}},
    notices=(Kind.PROMPT, Kind.BEFORE_TOOL, Kind.STOP),
    fields=Fields(
        event="type",
        session="input.sessionID|properties.sessionID",
        cwd="directory|properties.info.directory",
        title="title",
        tool="input.tool",
        arguments="input.args|output.args",
        call="input.callID",
        output="output.output|output.content",
        exit_code="output.metadata.exit",
    ),
    tools=Tools(
        shell="bash shell",
        read="read",
        edit="write edit multiedit apply_patch patch",
        skip="todowrite todoread",
        subagent="task subagent",
        exit_code=r"\n?Exited with code (\d{1,9})\Z",
    ),
    files=Files(transcripts="$OPENCODE_DB", rules="AGENTS.md", fallback_rules="CLAUDE.md"),
    variables=variables,
    refine=refine,
    reply=reply,
    wiring=wiring,
)
