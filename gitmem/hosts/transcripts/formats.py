"""Every row-by-row format, and the readers of the short ones."""

import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from gitmem.events import Action, Event, Kind, Tool
from gitmem.hosts.copilot import noted_beside
from gitmem.hosts.payload import Payload, integer, pick, string
from gitmem.hosts.transcripts.claude_code import ClaudeCode
from gitmem.hosts.transcripts.codex import Codex
from gitmem.hosts.transcripts.gemini import Gemini
from gitmem.hosts.transcripts.opencode import OpenCode
from gitmem.hosts.transcripts.rows import Format, blocks, parse, tool_event, turn_end
from gitmem.hosts.translate import called

_ADDED_BY_HOOKS = re.compile(r'\n\nTool "[^"\n]*" \w+\. Additional guidance ')
_TRUSTED = re.compile(r"Folder (.+) has been added to trusted folders\.")


class Copilot(Format):
    signature = rb'\A[^\n]{0,200}"type": ?"session\.start"'

    def read(self, row: Payload) -> Iterator[Event]:
        data, event = row.get("data"), self.stamped(row)._replace(agent=string(row, "agentId"))
        call = string(data, "toolCallId")
        match row.get("type"):
            case "session.start":
                folder, branch = string(data, "context.cwd") or self._project(), string(data, "context.branch")
                self.base = self.base._replace(session=string(data, "sessionId"), folder=folder, branch=branch)
            case "session.info" if not self.base.folder and (trusted := _TRUSTED.match(string(data, "message"))):
                self.base = self.base._replace(folder=trusted[1])  # The oldest versions name it nowhere else.
            case "user.message" if not pick(data, "source"):  # Only what the user typed has no source.
                kind = Kind.REMARK if pick(data, "delivery") == "steering" else Kind.PROMPT
                yield event._replace(kind=kind, text=string(data, "content"))
            case "permission.completed":
                yield event._replace(kind=Kind.REMARK, text=string(data, "result.feedback"))
            case "assistant.message" if text := string(data, "content"):
                yield event._replace(kind=Kind.ANSWER, text=text)
                if not pick(data, "toolRequests"):
                    yield turn_end(event, text)
            case "tool.execution_start":
                self.call(event, call, string(data, "toolName"), pick(data, "arguments"))
            case "tool.execution_complete":
                output = _ADDED_BY_HOOKS.split(string(data, "error.message|result.content"), maxsplit=1)[0]
                failed, exit_code = pick(data, "success") is False, integer(data, "shellExecution.exitCode")
                yield from self.result(event, call, output, failed, exit_code)
            case "session.compaction_complete" if pick(data, "success"):
                yield event._replace(kind=Kind.AFTER_COMPACT, text=string(data, "summaryContent"))

    def _project(self) -> str:
        return noted_beside(self.base.transcript, "cwd")


class VsCode(Copilot):
    signature = Copilot.signature + rb'[^\n]*"vscodeVersion"'

    def _project(self) -> str:
        """Unknown for a remote window, or one with several folders."""
        workspace = Path(self.base.transcript).parent.parent.parent / "workspace.json"
        address = string(parse(workspace.read_bytes()), "folder") if workspace.is_file() else ""
        path = unquote(address.removeprefix("file://")) if address.startswith("file:///") else ""
        return re.sub(r"\A/(?=\w:)", "", path)  # before a Windows drive


class CommandCode(Format):
    signature = rb'\A\{"type": ?"session",'

    def read(self, row: Payload) -> Iterator[Event]:
        if row.get("type") == "session":
            self.base = self.base._replace(session=string(row, "id"), folder=string(row, "cwd"))
        elif row.get("type") == "message" and pick(row, "message.meta.source") in (None, "user", "model", "tool"):
            content = pick(row, "message.content")
            ends_turn = not blocks(content, "tool_use")
            yield from self.message(self.stamped(row), string(row, "message.role"), content, ends_turn)


class Cursor(Format):
    signature = rb'\A\{"role": ?"(?:user|assistant)", ?"message"'

    def read(self, row: Payload) -> Iterator[Event]:
        yield from self.message(self.base, string(row, "role"), pick(row, "message.content"), ends_turn=False)
        for call in blocks(pick(row, "message.content"), "tool_use"):  # It records no results.
            tool = called(self.host, string(call, "name"), call.get("input"))
            yield tool_event(self.base, tool, call.get("input"))
        self.unanswered.clear()


class Windsurf(Format):
    signature = rb'"type": ?"(?:user_input|planner_response)"'

    def read(self, row: Payload) -> Iterator[Event]:
        if text := string(row, "user_input.user_response"):
            yield self.base._replace(kind=Kind.PROMPT, text=text)
        elif text := string(row, "planner_response.response"):
            yield self.base._replace(kind=Kind.ANSWER, text=text)
        elif path := string(row, "code_action.path"):
            yield self.base._replace(kind=Kind.TOOL, tool=Tool("post_write_code", Action.EDIT, path, (path,)))


# In the order in which their signatures are tried.
FORMATS: dict[str, type[Format]] = {
    "opencode": OpenCode,
    "codex": Codex,
    "gemini": Gemini,
    "vscode": VsCode,
    "copilot": Copilot,
    "command-code": CommandCode,
    "cursor": Cursor,
    "windsurf": Windsurf,
    "claude-code": ClaudeCode,
}
