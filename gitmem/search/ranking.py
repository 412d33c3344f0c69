"""One ranking from keywords and meaning."""

import time
from collections.abc import Sequence

import numpy as np

from gitmem.memory.model import Card, Memory
from gitmem.search.model import Model
from gitmem.search.query import Match, Query
from gitmem.search.shelf import Shelf
from gitmem.search.tokens import tokens


def standing(card: Card, now: float, last_used: float = 0) -> float:
    idle = max(now - max(card.created, last_used), 0) / (180 * 86400)
    return 1.1 if card.pinned else float(0.9 + 0.2 * card.importance - 0.2 * (1 - card.importance) * (1 - 0.5**idle))


def search(shelves: Sequence[Shelf], query: Query, model: Model | None) -> list[Match]:
    terms, now = sorted(set(tokens(query.text[:8000]))), time.time()
    best: dict[tuple[str, str], Match] = {}
    for view in (shelf.view() for shelf in shelves):
        found = view.postings(terms)
        scores = np.bincount(found.row, np.log(1 + len(view) / np.bincount(found.term)[found.term]), len(view))
        for row in np.argsort(-scores)[:200].tolist():
            card = view.card(row)
            matched = frozenset(terms[term] for term in found.term[found.row == row])
            if len(matched) > query.strict and query.admits(card, now) and not (query.skip and query.skip(card)):
                score = float(scores[row])
                match = Match(card, score, int(view.columns["section"][row]), {"keywords": score}, matched)
                best.setdefault((card.store, card.key), match)
    return sorted(best.values(), key=lambda match: -match.score)[: query.limit]


def related(shelves: Sequence[Shelf], memory: Memory, model: Model | None, limit: int = 5) -> list[Match]:
    return search(shelves, Query(memory.content, limit, skip=lambda card: card.key == memory.key), model)


def similar(shelves: Sequence[Shelf], memory: Memory, model: Model | None, limit: int = 5) -> list[Match]:
    own = set(tokens(memory.content))
    return [match._replace(score=len(match.terms) / len(own)) for match in related(shelves, memory, model, limit)]
