"""What a model is given of a past session, and what is taken from its answer."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import Any, NamedTuple

from gitmem.errors import GitmemError
from gitmem.learn import closing, keeping, lines
from gitmem.memory import record
from gitmem.memory.echo import without_echo
from gitmem.memory.mentions import listed
from gitmem.memory.model import Memory
from gitmem.state.prompts import Prompts
from gitmem.store import drafts
from gitmem.store.memories import Memories
from gitmem.templating import template
from gitmem.text import one_line, shorten, tail

MAX_TEXT_CHARS = 6000  # of one prompt, and of one answer
MAX_CALL_CHARS = 150_000  # a longer session takes several calls
MAX_KNOWN = 150  # notes that the model is shown
MAX_NOTES = 20  # from one call

_TYPES = {"rule": "preference", "finding": "insight"} | {
    type: type for type in ("fact", "decision", "preference", "lesson", "procedure", "insight")
}


class Exchange(NamedTuple):
    turn: str
    time: float
    user: str
    agent: str
    files: tuple[str, ...]


def exchanges(memories: Memories, records: Sequence[Memory]) -> list[Exchange]:
    """The turns of one session. A turn that a gate refused is in no record, so no model reads it."""
    prompts, found = {prompt.turn: prompt for prompt in Prompts(memories.database).of(records[0].session)}, []
    for memory in sorted(records, key=lambda memory: memory.created):
        for turn in filterfalse(record.is_emptied, record.turns(memory.content)):
            parts, prompt = record.parts(turn.text), prompts.get(turn.id)
            asked = prompt.text if prompt else "\n".join([turn.title, *parts.remarks])
            time = prompt.time if prompt else record.seconds(turn) or memory.created.timestamp()
            found.append(Exchange(turn.id, time, _both_ends(asked), _both_ends(parts.answer), tuple(parts.files)))
    return found


def in_parts(session: Sequence[Exchange]) -> Iterator[list[Exchange]]:
    part, size = list[Exchange](), 0
    for exchange in session:
        size += (length := len(exchange.user) + len(exchange.agent))
        if size > MAX_CALL_CHARS:
            yield part
            part, size = [], length
        part.append(exchange)
    if part:
        yield part


def question(memories: Memories, part: Sequence[Exchange]) -> str:
    known = memories.acting(agent=True).memories(types=("preference", "insight", "fact", "decision"), limit=MAX_KNOWN)
    material = {
        "notes kept already": {memory.id[-6:]: one_line(memory.content, 300) for memory in known},
        "session": [{"turn": n, "user": each.user, "agent": each.agent} for n, each in enumerate(part, 1)],
    }
    redacted = json.dumps(drafts.scrub(material), ensure_ascii=False, indent=1)
    return template("distill.md").replace("{material}", redacted)


def notes(memories: Memories, part: Sequence[Exchange], answer: str) -> list[keeping.Note]:
    typed, found = "\n".join(exchange.user for exchange in part), []
    for line, number in _lines(answer)[:MAX_NOTES]:
        exchange = part[number - 1] if 0 < number <= len(part) else part[-1]
        line = line._replace(text=drafts.scrub(line.text))
        note = closing.note_of(line, exchange.turn, exchange.time, exchange.user, typed)
        # Nobody sees these lines as they are written, so they overturn only what an agent wrote before that turn.
        named = [old for ref in line.replaces if (old := keeping.named(memories, ref))]
        oversteps = any("by" not in old.extra or old.created.timestamp() > exchange.time for old in named)
        found.append(note._replace(files=exchange.files, tags=("extracted",), doubtful=note.doubtful or oversteps))
    return found


def _lines(answer: str) -> list[tuple[lines.Line, int]]:
    """Each with the number of its turn, or 0. An agent that is used to closing lines may answer with those."""
    if written := lines.find(answer):
        return [(line, 0) for line in written if len(line.text) <= closing.MAX_LINE_CHARS]
    items = _array(answer)
    found = [line for item in items if isinstance(item, dict) and (line := _line(item))]
    if items and not found:
        raise GitmemError("The extractor's answer held no valid memory; use a model that follows the prompt.")
    return found


def _array(answer: str) -> list[Any]:
    """Models wrap it in prose or a code fence, and some think aloud first. Some give one item bare."""
    answer = answer.rpartition("</think>")[2].rpartition("...done thinking.")[2]
    start = re.search(r'\[\s*[{\]]|\{\s*"(?:content|type|turn)"', answer)
    try:
        found = json.JSONDecoder().raw_decode(answer, start.start() if start else len(answer))[0]
    except (ValueError, RecursionError):
        raise GitmemError("The extractor's answer held no JSON array; use a model that follows the prompt.") from None
    return found if isinstance(found, list) else [found]


def _line(item: dict[str, Any]) -> tuple[lines.Line, int] | None:
    text, type, turn = item.get("content"), _TYPES.get(str(item.get("type", "fact")).lower()), str(item.get("turn"))
    if not isinstance(text, str) or not 0 < len(text.strip()) <= closing.MAX_LINE_CHARS or not type:
        return None
    line = lines.Line(text.strip(), type, tuple(listed(item.get("replaces"))))
    return line, int(turn[:9]) if turn.isdecimal() else 0


def _both_ends(text: str) -> str:
    text, half = without_echo(text), MAX_TEXT_CHARS // 2
    return text if len(text) <= MAX_TEXT_CHARS else f"{shorten(text, half)}\n{tail(text, half)}"
