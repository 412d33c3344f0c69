"""From a question to hits: the recall gates, the index, the files, and a look at the code they concern."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from gitmem.errors import Busy, GitmemError
from gitmem.index import links, model
from gitmem.index.repo_index import RepoIndex
from gitmem.index.sections import Document, sections
from gitmem.index.tokens import tokens
from gitmem.memory.model import PERSONAL, SECRET, Card, Memory
from gitmem.search import ranking, syntax, typos
from gitmem.search.corpus import Corpus
from gitmem.search.excerpt import excerpt, marks
from gitmem.search.query import Match, Query
from gitmem.state.notices import Notices
from gitmem.store import anchors, drafts, gates, hand_edits, lookup
from gitmem.store.access import Access
from gitmem.store.folder import Folder

MAX_QUERY_CHARS = 100_000
KEYWORDS_ONLY = "keywords-only"  # the topic of a notice
_LEAST_LIKENESS = 0.75  # of a suggested word to the typed one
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
    """A strict query is a prompt, in which nothing is an operator."""

    def skip(card: Card) -> bool:
        return is_hidden(card) or bool(query.skip and query.skip(card))

    # A few more than asked for, since some may turn out doubtful or held back.
    wider = replace(
        query if query.strict else syntax.parsed(query),
        limit=query.limit + 3,
        skip=skip,
        last_used=access.runtime.last_used,
    )
    loaded = None
    if query.by_meaning and folders[0].store_dir.name != SECRET and not (loaded := access.model()):
        note_missing_runtime(access)
    if loaded and access.runtime.is_alone:  # Nothing else would embed new memories.
        with suppress(OSError, Busy):
            access.embed(folders, 0.05)
    indexes = [folder.index for folder in folders]
    matches = ranking.search(indexes, wider, loaded)
    if not access.caller.is_hook and any(index.lost for index in indexes):  # The search met with damage.
        for folder in folders:
            folder.refresh()
        matches = ranking.search(indexes, wider, loaded)
    hits: list[Hit] = []
    for match in matches:
        if sum(hit.score >= match.score for hit in hits) < query.limit:
            hits += hits_of(access, [match])
    return sorted(hits, key=lambda hit: -hit.score)[: query.limit]


def in_memories(memories: Iterable[Memory], query: Query) -> list[Hit]:
    """Search what has no index of its own, by keywords."""
    documents = {memory.key: Document(memory) for memory in memories}
    index = RepoIndex(None, documents.get)
    index.update((key, (0,), document) for key, document in documents.items())
    matches = ranking.search([index], syntax.parsed(query), None)
    return [_hit(documents[match.card.key].memory, match, None) for match in matches]


def holders(folders: Sequence[Folder], word: str) -> int:
    """How many sections hold this identifier as a whole."""
    whole = tokens(word)[-1:]
    return ranking.over([folder.index for folder in folders], lambda corpus: len(corpus.postings(whole).row)) or 0


def did_you_mean(access: Access, text: str, *, everywhere: bool = False) -> str:
    """The query with its misspelled words as the memories in view write them; empty if there are none."""
    indexes, query = [folder.index for folder in access.folders(everywhere=everywhere)], syntax.parsed(Query(text))
    loaded = access.model()  # A real word that no memory holds, such as `refused`, is no slip for `reused`.
    prefixes = {condition.value for condition in query.conditions if condition.kind == "prefix"}

    def respelled(corpus: Corpus) -> dict[str, tuple[str, list[Match]]]:
        unknown = typos.unknown_words(query.text, ranking.keywords_of(corpus, query, {}))
        doubtful = [word for word in unknown if word not in prefixes and not (loaded and loaded.knows(word))]
        terms = {word: typos.respelled(corpus, word) for word in doubtful}
        return {word: (term, _some_holders(corpus, term)) for word, term in terms.items() if term}

    corrected = text
    for word, (term, matches) in (ranking.over(indexes, respelled) or {}).items():
        texts = [f"{hit.memory.title}\n{hit.passage}" for hit in hits_of(access, matches)]
        written = [each[start:end].lower() for each in texts for start, end in marks(each, {term})]
        for closest in get_close_matches(word.lower(), written, 1, _LEAST_LIKENESS):
            corrected = re.sub(rf"(?<![\w:]){word}\b", closest, corrected)
    return corrected if corrected != text else ""


def named(access: Access, link: str) -> Card | None:
    """The memory that `[[link]]` names: by file name before title or alias, and in this project before others."""
    folders = access.folders()
    name, places = links.target(link), [(folder.store_dir.name, folder.repo) for folder in folders]

    def cards(corpus: Corpus) -> list[Card]:
        return [corpus.card(row) for row in sorted(corpus.named(name).tolist())]

    def rank(card: Card) -> tuple[bool, int, float, str]:
        file_names = links.spelling(card.id), links.target(str(card.marks.get("origin", "")))
        return name not in file_names, places.index((card.store, card.repo)), card.created, card.id

    found = [card for card in ranking.over([folder.index for folder in folders], cards) or () if not is_hidden(card)]
    return min(found, key=rank, default=None)


def note_missing_runtime(access: Access) -> None:
    if access.settings.semantic and not model.has_runtime():
        text = "gitmem searches by keywords only, since ONNX Runtime is not installed; `gitmem doctor` says more."
        Notices(access.database).add(KEYWORDS_ONLY, text)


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
    return anchors.freshness(memory, root) if here else None


def _some_holders(corpus: Corpus, term: str) -> list[Match]:
    rows = corpus.postings([term]).row[-3:].tolist()
    matches = [Match(corpus.card(row), 1, int(corpus["section"][row]), {}, frozenset([term])) for row in rows]
    return [match for match in matches if not is_hidden(match.card)]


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
