"""Making an event safe to write down: redacted first and cut second."""

import re
from collections.abc import Callable

from gitmem.capture.private import Marks
from gitmem.events import Action, Event, Kind, Tool
from gitmem.home import Home
from gitmem.text import clean, one_line, shorten, tail

MAX_PROMPT_CHARS = 8000
MAX_ANSWER_CHARS = 16_000  # while its turn lasts; the record keeps less
MAX_OUTPUT_CHARS = 1500
MAX_TODOS = 50
_TYPED = (Kind.PROMPT, Kind.REMARK, Kind.REWIND, Kind.BEFORE_COMPACT)
_WINDOW = 32_000  # redacted beyond what is kept, so that a secret across the cut is still seen whole
_FENCE = re.compile(r"^[ \t]*(?:[-*+] +|\d+[.)] +)?(`{3,}(?!.*`)|~{3,})(.*)", re.MULTILINE)
Hide = Callable[[str], str]


def scrubbed(home: Home, event: Event) -> Event:
    marks = Marks(home, event.session)

    def hide(text: str) -> str:
        text = clean(text)
        # Programs print a lone `<private>` too, as macOS's log does. That hides the rest of this text only.
        if "</private" in text.lower():
            marks.note(text)
        return text and marks.hide(text)

    if event.kind in _TYPED:
        marks.note(clean(event.text))
        text = _start(event.text, MAX_PROMPT_CHARS, hide)
    else:
        text = both_ends(hide(event.text), MAX_ANSWER_CHARS)
    return event._replace(
        text=text,
        reason=_start(event.reason, 100, hide),
        title=one_line(_start(event.title, 200, hide)),
        todos=tuple(todo._replace(text=one_line(_start(todo.text, 200, hide))) for todo in event.todos[:MAX_TODOS]),
        tool=event.tool and _tool(event.tool, hide),
    )


def both_ends(text: str, limit: int) -> str:
    """About `limit` characters of Markdown, less its middle. What was in a code block still is, and nothing else."""
    if len(text) <= limit:
        return text
    head_end, tail_start = limit * 2 // 5, len(text) - limit * 3 // 5
    # Both cuts fall between lines, unless that costs much.
    head_end = max(text.rfind("\n", head_end // 2, head_end), 0) or head_end
    line_start = text.find("\n", tail_start - 1, tail_start + limit // 5) + 1
    head, end = text[:head_end], text[line_start:] if line_start else f"…{text[tail_start:]}"
    pieces = [head, _open_fence(head), "\n…\n", _open_fence(text[: line_start or tail_start]), end]
    return "\n".join(filter(None, pieces))


def _open_fence(text: str) -> str:
    """The fence of the code block in which the text ends, if it does."""
    opened = ""
    for fence, rest in _FENCE.findall(text):
        if not opened:
            opened = fence
        elif fence.startswith(opened) and not rest.strip():
            opened = ""
    return opened


def _tool(tool: Tool, hide: Hide) -> Tool:
    # A file's text is in the project already, and is where secrets that no pattern knows tend to live.
    output = "" if tool.action in (Action.READ, Action.EDIT, Action.SKIP) and not tool.failed else tool.output
    cut = _end if tool.failed or tool.action is Action.SHELL else _start
    return tool._replace(
        name=_start(tool.name, 100, hide),
        command=_start(tool.command, MAX_OUTPUT_CHARS, hide),
        paths=tuple(_start(path, 500, hide) for path in tool.paths[:200]),
        output=cut(output, MAX_OUTPUT_CHARS, hide),
        call=_start(tool.call, 200, hide),
    )


def _start(text: str, limit: int, hide: Hide) -> str:
    kept = hide(text[: limit + _WINDOW])
    if len(text) > limit + _WINDOW:  # The window's last word may be half a secret.
        kept = kept[: max(kept.rfind(" "), kept.rfind("\n"), len(kept) - _WINDOW // 2, 0)]
    return shorten(kept, limit)


def _end(text: str, limit: int, hide: Hide) -> str:
    if len(text) <= limit + _WINDOW:
        return tail(hide(text), limit)
    skipped, window = text[: -limit - _WINDOW].lower(), text[-limit - _WINDOW :]
    still_open = min(skipped.count("<private") - skipped.count("</private"), 100)
    if still_open > 0:
        return tail(hide("<private>" * still_open + window), limit)
    kept = hide(window)
    first_line = kept.partition("\n")[0]  # It may begin with half a secret.
    return tail(kept[min(len(first_line), _WINDOW // 2) :], limit)
