"""Raw tool events and breadcrumbs: redacted, local, and gone after a while."""

import json
import time

from gitmem.events import Event, Tool
from gitmem.index.tokens import tokens
from gitmem.memory.model import Memory, moment
from gitmem.memory.names import suffix
from gitmem.search.query import Query
from gitmem.store.access import Access
from gitmem.text import one_line, shorten, tail

MAX_CHARS = 1500
MAX_SEARCHED = 2000


def record(access: Access, event: Event, id: str) -> bool:
    """False if the call is known already, as when hook and transcript both report it."""
    tool = event.tool
    id = suffix(f"{event.session} {tool.call}", 16) if tool and tool.call else id
    text = _describe(tool) if tool else shorten(f"{event.kind}: {event.text}".rstrip(": "), MAX_CHARS)
    row = (id, event.time, access.repo, event.host, event.session, event.kind, text, tool and json.dumps(tool))
    return bool(access.database.run("INSERT OR IGNORE INTO episodes VALUES (?,?,?,?,?,?,?,?) RETURNING 1", *row))


def recent_tools(access: Access, session: str, limit: int = 60) -> list[Tool]:
    """A session's last calls, oldest first."""
    sql = "SELECT tool FROM episodes WHERE session = ? AND tool IS NOT NULL ORDER BY time DESC LIMIT ?"
    return [Tool.from_list(json.loads(row[0])) for row in reversed(access.database.run(sql, session, limit))]


def candidates(access: Access, query: Query, everywhere: bool) -> list[Memory]:
    """The latest episodes that hold any of the query's words, dressed as memories so that they can be ranked."""
    # A stem may end in a letter that the word lacks, as `retri` does.
    words = [word[: max(len(word) - 1, 3)] for word in dict.fromkeys(tokens(query.text))][:50]
    matches = " OR ".join(["instr(lower(text), ?)"] * len(words)) or "0"
    rows = access.database.run(
        f"SELECT * FROM episodes WHERE (? OR repo = ?) AND time > ? AND ({matches}) ORDER BY time DESC LIMIT ?",
        *(everywhere, access.repo, _horizon(access), *words, MAX_SEARCHED),
    )
    return [
        Memory(
            id=f"episode-{row['id']}",
            repo=row["repo"],
            type="episode",
            title=one_line(row["text"].partition("\n")[0], 80),
            content=row["text"],
            created=moment(row["time"]),
            path=access.home.local / "state.db",
            source=row["host"],
            session=row["session"],
        )
        for row in rows
    ]


def prune(access: Access) -> None:
    access.database.run("DELETE FROM episodes WHERE time < ?", _horizon(access))


def _horizon(access: Access) -> float:
    return time.time() - access.settings.episode_days * 86400


def _describe(tool: Tool) -> str:
    head = shorten(f"{tool.name}: {tool.command or ', '.join(tool.paths)}", 500)
    if tool.failed:
        head += "\nfailed" + (f" with exit code {tool.exit_code}" if tool.exit_code is not None else "")
    return f"{head}\n{(tail if tool.failed else shorten)(tool.output, MAX_CHARS - len(head) - 1)}".rstrip()
