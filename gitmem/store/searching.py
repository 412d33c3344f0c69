"""From a question to hits: the recall gates, the index, the files, and a look at the code they concern."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from gitmem.errors import Busy, GitmemError
from gitmem.index.repo_index import RepoIndex
from gitmem.index.sections import Document, sections
from gitmem.index.tokens import tokens
from gitmem.memory.model import PERSONAL, SECRET, Card, Memory
from gitmem.search import ranking
from gitmem.search.corpus import Corpus
from gitmem.search.excerpt import excerpt
from gitmem.search.query import Match, Query
from gitmem.store import drafts, gates, hand_edits, lookup
from gitmem.store.access import Access
from gitmem.store.folder import Folder

MAX_QUERY_CHARS = 100_000
_DOUBT = {"changed": 0.7, "gone": 0.5}


@dataclass(frozen=True, slots=True)
class Hit:
    memory: Memory
    score: float
    passage: str  # the section that matched
    terms: frozenset[str] = frozenset()
    reasons: dict[str, float] = field(default_factory=dict)
    freshness: str | None = None  # fresh, changed or gone; None if it is tied to no file
    turn: str = ""  # of a session record
    evidence: float = 0  # of a strict search: 1 is enough to inject it

    def excerpt(self, width: int = 160) -> str:
        return " ".join(excerpt(self.passage, self.terms, width).split())

    def as_json(self) -> dict[str, Any]:
        found = {"score": round(self.score, 4), "excerpt": self.excerpt(), "freshness": self.freshness}
        return self.memory.as_json() | found | {"reasons": {why: round(n, 4) for why, n in self.reasons.items()}}


def gated(access: Access, query: Query, find: Callable[[Query], list[Hit]]) -> list[Hit]:
    """Every recall passes here, between `preRecall` and `postRecall`."""
    if len(query.text) > MAX_QUERY_CHARS:
        raise GitmemError(f"A query holds at most {MAX_QUERY_CHARS:,} characters; shorten it.")
    if not gates.active(access, "preRecall") and not gates.active(access, "postRecall"):
        return find(query)
    given = {
        "query": drafts.scrub(query.text),
        "limit": query.limit,
        "type": ",".join(query.types) or None,
        "tags": list(query.tags),
    }
    data = gates.check(access, "preRecall", access.repo, given)
    hits = find(query if data == given else _as_gate_left_it(query, data))
    gates.announce(access, "postRecall", [(access.repo, drafts.scrub(data) | {"resultCount": len(hits)})])
    return hits


def in_folders(access: Access, folders: Sequence[Folder], query: Query) -> list[Hit]:
    def skip(card: Card) -> bool:
        return is_hidden(card) or bool(query.skip and query.skip(card))

    # A few more than asked for, since some may turn out doubtful or held back.
    wider = replace(query, limit=query.limit + 3, skip=skip, last_used=access.runtime.last_used)
    model = access.model() if query.by_meaning and folders[0].store_dir.name != SECRET else None
    if model and access.runtime.is_alone:  # Nothing else would embed new memories.
        with suppress(OSError, Busy):
            access.embed(folders, 0.05)
    hits: list[Hit] = []
    for match in ranking.search([folder.index for folder in folders], wider, model):
        if sum(hit.score >= match.score for hit in hits) < query.limit:
            hits += hits_of(access, [match])
    return sorted(hits, key=lambda hit: -hit.score)[: query.limit]


def in_memories(memories: Iterable[Memory], query: Query) -> list[Hit]:
    """Search what has no index of its own, by keywords."""
    documents = {memory.key: Document(memory) for memory in memories}
    shelf = RepoIndex(None, documents.get)
    shelf.update(dict.fromkeys(documents, (0,)), ())
    return [_hit(documents[match.card.key].memory, match, None) for match in ranking.search([shelf], query, None)]


def holders(folders: Sequence[Folder], word: str) -> int:
    """How many sections hold this identifier as a whole."""
    corpus = Corpus([folder.index for folder in folders])
    return len(corpus.postings(tokens(word)[-1:]).row) if len(corpus) else 0


def hits_of(access: Access, matches: Iterable[Match]) -> list[Hit]:
    hits = []
    for match in matches:
        if (memory := lookup.load(access, match.card)) and may_show(access, memory):
            hits.append(_hit(memory, match, freshness(access, memory)))
    return hits


def within(query: Query, hits: Sequence[Hit]) -> list[Hit]:
    """Apply the filters that a gate may have set."""
    typed = (hit for hit in hits if not query.types or hit.memory.type in query.types)
    return [hit for hit in typed if set(query.tags) <= set(hit.memory.tags)][: query.limit]


def may_show(access: Access, memory: Memory) -> bool:
    return not (access.caller.agent or access.caller.deadline) or hand_edits.is_cleared(access, memory)


def is_hidden(card: Card) -> bool:
    """A team store may hold no session record; one that is there anyway is never shown."""
    return card.type == "session" and card.store != PERSONAL


def freshness(access: Access, memory: Memory) -> str | None:
    """Only a memory of the project we stand in can be checked against its files."""
    root = access.project.root
    if not memory.files or memory.type == "session" or not root or access.caller.repo:
        return None
    here = memory.repo == access.repo or (access.store_dir(memory.store), memory.repo) in access.team_places()
    return access.runtime.freshness.check(memory, root) if here else None


def _hit(memory: Memory, match: Match, fresh: str | None) -> Hit:
    parts = sections(Document(memory))
    part = parts[match.section] if match.section < len(parts) else None
    passage = memory.content[part.start : part.end] if part else memory.content
    turn = part.turn if part else ""
    if turn and passage.startswith("<!--"):
        passage = passage.partition("\n")[2].lstrip().removeprefix("## ")
    doubt = _DOUBT.get(fresh or "", 1)
    reasons = match.reasons | ({f"code {fresh}": doubt} if doubt < 1 else {})
    return Hit(memory, match.score * doubt, passage, match.terms, reasons, fresh, turn, match.evidence)


def _as_gate_left_it(query: Query, data: dict[str, Any]) -> Query:
    try:
        types = tuple(filter(None, str(data["type"] or "").split(",")))
        tags = tuple(map(str, data["tags"] or ()))
        return replace(query, text=str(data["query"]), limit=max(int(data["limit"]), 0), types=types, tags=tags)
    except (TypeError, ValueError):
        raise GitmemError("A preRecall hook printed a `limit` or `tags` of the wrong kind; correct it.") from None
