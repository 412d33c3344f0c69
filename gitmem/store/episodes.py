"""Events as episodes, and episodes as something to search."""

import time

from gitmem.events import Event, Tool
from gitmem.index.tokens import tokens
from gitmem.memory.model import Memory, moment
from gitmem.memory.names import suffix
from gitmem.search.query import Query
from gitmem.state.episodes import Episode, Episodes
from gitmem.state.table import DAY
from gitmem.store.access import Access
from gitmem.text import one_line, shorten, tail

MAX_CHARS = 1500
MAX_SEARCHED = 2000


def record(access: Access, event: Event, id: str, turn: str) -> bool:
    """False if the call is known already, as when hook and transcript both report it."""
    tool = event.tool
    id = suffix(f"{event.session} {tool.call}", 16) if tool and tool.call else id
    text = _describe(tool) if tool else shorten(f"{event.kind}: {event.text}".rstrip(": "), MAX_CHARS)
    episode = Episode(id, event.time, access.repo, event.host, event.session, event.kind, text, tool, turn)
    return Episodes(access.database).add(episode)


def candidates(access: Access, query: Query, everywhere: bool) -> list[Memory]:
    """The latest episodes that hold any of the query's words, dressed as memories so that they can be ranked."""
    # A stem may end in a letter that the word lacks, as `retri` does.
    words = [word[: max(len(word) - 1, 3)] for word in dict.fromkeys(tokens(query.text))][:50]
    found = Episodes(access.database).holding(words, None if everywhere else access.repo, _oldest(access), MAX_SEARCHED)
    return [
        Memory(
            id=f"episode-{episode.id}",
            repo=episode.repo,
            type="episode",
            title=one_line(episode.text.partition("\n")[0], 80),
            content=episode.text,
            created=moment(episode.time),
            path=access.home.local / "state.db",
            source=episode.host,
            session=episode.session,
        )
        for episode in found
    ]


def prune(access: Access) -> None:
    Episodes(access.database).delete_before(_oldest(access))


def _oldest(access: Access) -> float:
    return time.time() - access.settings.episode_days * DAY


def _describe(tool: Tool) -> str:
    head = shorten(f"{tool.name}: {tool.command or ', '.join(tool.paths)}", 500)
    if tool.failed:
        head += "\nfailed" + (f" with exit code {tool.exit_code}" if tool.exit_code is not None else "")
    return f"{head}\n{(tail if tool.failed else shorten)(tool.output, MAX_CHARS - len(head) - 1)}".rstrip()
