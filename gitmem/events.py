"""What happens in an agent session, in words that belong to no host."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    SESSION_START = "session-start"  # reason: startup, resume, clear or compact
    SUBAGENT_START = "subagent-start"  # text: the kind of subagent
    PROMPT = "prompt"  # text: the user's own words; reason: the session that this one was forked from
    REMARK = "remark"  # text: what the user typed while refusing a tool, or while the agent worked
    TODO = "todo"  # todos: the agent's to-do list; reason: "whole", or "changes" to the items with those ids
    TITLE = "title"  # text: the host's own title for the session
    REWIND = "rewind"  # text: a prompt that was read earlier, and whose turn the user has since taken back
    BEFORE_TOOL = "before-tool"
    TOOL = "tool"  # a finished call, failed or not
    NOTIFICATION = "notification"  # text: the message
    ANSWER = "answer"  # text: something the agent said; the last one before STOP is the turn's answer
    STOP = "stop"  # text: the final answer, if the host gives it
    SUBAGENT_STOP = "subagent-stop"  # text: its result
    BEFORE_COMPACT = "before-compact"  # text: the user's instructions; reason: manual or auto
    AFTER_COMPACT = "after-compact"  # text: the summary, if the host gives it
    SESSION_END = "session-end"


class Action(StrEnum):
    SHELL = "shell"
    READ = "read"
    EDIT = "edit"
    OTHER = "other"
    SKIP = "skip"  # to-do lists, tool search and gitmem's own tools: never recorded


class Tool(NamedTuple):
    name: str
    action: Action = Action.OTHER
    command: str = ""  # the shell command, or a short rendering of other tools' arguments
    paths: tuple[str, ...] = ()  # files read or edited, as the host spelled them
    output: str = ""
    failed: bool = False
    exit_code: int | None = None
    call: str = ""  # the host's id for the call, if hook and transcript agree on one

    @classmethod
    def from_list(cls, fields: Sequence[Any]) -> "Tool":
        """The reverse of writing it as JSON."""
        tool = cls(*fields)
        return tool._replace(action=Action(tool.action), paths=tuple(tool.paths))


class Todo(NamedTuple):
    id: str
    text: str  # empty if only its state changed
    done: bool


class Event(NamedTuple):
    kind: Kind
    host: str
    name: str = ""  # the host's own name for the event
    session: str = ""
    folder: str = ""  # the project's folder where the host names one, else the working folder
    cwd: str = ""  # what relative paths start from, if that is not `folder`
    agent: str = ""  # a subagent's id; empty for the main agent
    text: str = ""
    reason: str = ""
    tool: Tool | None = None
    transcript: str = ""
    time: float = 0  # from a transcript row; live events are stamped on arrival
    room: int = 0  # bytes of context the host accepts in answer to this event; 0 for none
    todos: tuple[Todo, ...] = ()
    title: str = ""  # the host's title for the session, where it comes with another event
    branch: str = ""  # from a transcript row; for live events, looked up on arrival
    scripted: bool = False  # the host says that a program, and no person, drives the session
    shows_notice: bool = False  # the answer to this event can carry a line for the user
    turn: str = ""  # the host's id for a prompt's turn; a second prompt with that id is a remark

    @classmethod
    def from_list(cls, fields: Sequence[Any]) -> "Event":
        """The reverse of writing it as JSON. Add new fields at the end, so that an older spool is still read."""
        event = cls(*fields)
        tool, todos = event.tool and Tool.from_list(event.tool), tuple(Todo(*todo) for todo in event.todos)
        return event._replace(kind=Kind(event.kind), tool=tool, todos=todos)


class Reply(NamedTuple):
    context: str = ""  # for the model
    refusal: str = ""  # denies the tool call or the compaction, with this reason
    notice: str = ""  # for the user, where the host can show one
