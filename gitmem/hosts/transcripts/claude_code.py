"""Claude Code's transcripts. Each row names its parent, so that a rewind leaves a branch behind."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitmem.events import Event, Kind
from gitmem.hosts.payload import Payload, pick, string, text_of
from gitmem.hosts.transcripts.rows import LOOK_BACK, Format, Lines, blocks, parse

_PARENT = re.compile(rb'"parentUuid": ?"([^"]*)"')
_ID = re.compile(rb'"uuid": ?"([^"]*)"')
_AGENTS_ROW = re.compile(rb'"type": ?"(?:tool_result|assistant|progress)"')
_HOSTS_OWN_AGENTS = ("acompact", "aprompt_suggestion", "aside_question")
_REFUSAL = re.compile(r"The user doesn't want to proceed.{0,400}? the user said:\s*(.*)", re.DOTALL)
_WORDED_BY_HOST = "The user wants to clarify these questions"  # when the agent's own question is turned down
_AFTER_REFUSAL = "\n\nNote: The user's next message"


class _Node(NamedTuple):
    position: int
    parent: str
    is_message: bool
    is_prompt: bool


class ClaudeCode(Format):
    signature = (
        rb'"(?:parentUuid|leafUuid|isSidechain)": ?|"type": ?"(?:user|assistant)", ?"(?:message|sessionId|uuid|cwd)"'
    )

    def __init__(self, base: Event, head: bytes) -> None:
        super().__init__(base, head)
        self._version = ""
        self._title = ""  # not yet given out
        self._is_renamed = False
        self._summaries: dict[str, str] = {}  # by the row that each ends with
        self._seen: set[str] = set()

    def read(self, row: Payload) -> Iterator[Event]:
        match row.get("type"):
            case "user" | "assistant":
                yield from self._message(row)
            case "attachment" if _is_typed_while_working(row.get("attachment")):
                yield self._event(row)._replace(kind=Kind.REMARK, text=text_of(pick(row, "attachment.prompt")))
            case "queue-operation" if row.get("operation") == "remove" and self._version.startswith(("1.", "2.0.")):
                # These versions leave no other trace of words that were handed over in the middle of a turn.
                yield self.stamped(row)._replace(kind=Kind.REMARK, text=text_of(row.get("content")))
            case "custom-title":
                self._title, self._is_renamed = string(row, "customTitle"), True
            case "ai-title" if not self._is_renamed:
                self._title = string(row, "aiTitle")
            case "summary":
                self._summaries[string(row, "leafUuid")] = string(row, "summary")
        # Most summaries are of other sessions in the same folder.
        for leaf in self._summaries.keys() & self._seen:
            summary = self._summaries.pop(leaf)
            self._title = self._title if self._is_renamed else summary
        if self._title and self.base.folder:
            yield self.base._replace(kind=Kind.TITLE, text=self._title)
            self._title = ""

    def abandoned(self, lines: Lines, offset: int) -> set[int]:
        if not _may_branch(lines, offset):
            return set()
        nodes = dict(_nodes(lines))
        kept: set[str] = set()
        before_prompts: set[str] = set()  # where the kept branch goes on with something that the user typed
        id, prompt_follows = next((id for id in reversed(nodes) if nodes[id].is_message), ""), False
        while id in nodes and id not in kept:
            kept.add(id)
            if prompt_follows:
                before_prompts.add(id)
            if nodes[id].is_message:
                prompt_follows = nodes[id].is_prompt
            id = nodes[id].parent
        # Parallel calls and compactions branch too. Only a prompt that another took the place of was rewound.
        gone: set[str] = set()
        for id, node in nodes.items():
            if id in kept:
                continue
            if node.parent in gone or (node.is_prompt and node.parent in before_prompts):
                gone.add(id)
            elif not node.is_message and node.parent in before_prompts:
                before_prompts.add(id)
        return {nodes[id].position for id in gone}

    def _message(self, row: Payload) -> Iterator[Event]:
        event, content = self._event(row), pick(row, "message.content")
        is_first, self._version = not self._seen, string(row, "version")
        self._seen.add(string(row, "uuid"))
        if is_first and event.agent and (text_of(content) == "Warmup" or event.agent.startswith(_HOSTS_OWN_AGENTS)):
            self.is_housekeeping = True
        if row.get("isMeta") or row.get("isApiErrorMessage") or pick(row, "message.model") == "<synthetic>":
            return
        if row.get("isCompactSummary"):
            yield event._replace(kind=Kind.AFTER_COMPACT, text=text_of(content))
            return
        words = self._refusal(row, content)
        yield from self.message(event, row["type"], content, pick(row, "message.stop_reason") == "end_turn")
        if words and not words.startswith(_WORDED_BY_HOST):
            yield event._replace(kind=Kind.REMARK, text=words)

    def _event(self, row: Payload) -> Event:
        folder, branch = string(row, "cwd"), string(row, "gitBranch")
        session = string(row, "sessionId") or self.base.session
        # `cwd` follows the agent's `cd`; the first one is the project.
        self.base = self.base._replace(folder=self.base.folder or folder, session=session)
        return self.stamped(row)._replace(
            agent=(string(row, "agentId") or "sidechain") if row.get("isSidechain") else "",
            cwd=folder if folder != self.base.folder else "",
            branch=branch if branch != "HEAD" else "",
        )

    def _refusal(self, row: Payload, content: object) -> str:
        """What the user typed while refusing a call. Older versions have it only in the result's text."""
        if words := string(row, "userFeedback"):
            return words
        for result in blocks(content, "tool_result"):
            call = self.unanswered.get(string(result, "tool_use_id"))
            is_forgeable = not call or call[1].name.startswith("mcp__")  # A server words its own errors.
            found = _REFUSAL.match(text_of(result.get("content")))
            if found and result.get("is_error") and not is_forgeable:
                return found[1].partition(_AFTER_REFUSAL)[0]
        return ""


def _is_typed_while_working(attachment: object) -> bool:
    by_user = pick(attachment, "origin.kind") in (None, "human") and pick(attachment, "commandMode") in (None, "prompt")
    return pick(attachment, "type") == "queued_command" and by_user and not pick(attachment, "isMeta")


def _may_branch(lines: Lines, offset: int) -> bool:
    """Whether a new row may begin a second branch. That is rare, and only then is the whole file parsed."""
    childless: set[bytes] = set()
    for position, line in lines(max(offset - LOOK_BACK, 0)):
        if parent := _PARENT.search(line):
            if position >= offset and parent[1] not in childless and not _AGENTS_ROW.search(line):
                return True
            childless.discard(parent[1])
        childless.update(_ID.findall(line))
    return False


def _nodes(lines: Lines) -> Iterator[tuple[str, _Node]]:
    for position, line in lines(0):
        row = parse(line) or {}
        if (id := string(row, "uuid")) and not row.get("isSidechain"):
            is_result = bool(blocks(pick(row, "message.content"), "tool_result"))
            is_prompt = row.get("type") == "user" and not is_result and not row.get("isCompactSummary")
            parent = string(row, "parentUuid|logicalParentUuid")
            yield id, _Node(position, parent, row.get("type") in ("user", "assistant"), is_prompt)
