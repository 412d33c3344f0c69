"""One ranking from keywords, meaning, links and dates, with importance and age as mild signals."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from typing import TypeVar

import numpy as np

from gitmem.index import languages, links
from gitmem.index.cachefile import Damaged
from gitmem.index.hashes import hash_of
from gitmem.index.model import Model
from gitmem.index.postings import Mask
from gitmem.index.repo_index import RepoIndex
from gitmem.index.rows import links_of
from gitmem.index.sections import Document, sections
from gitmem.index.tokens import analyse, tokens, words
from gitmem.index.view import Scores
from gitmem.memory.model import Card, Memory
from gitmem.search import conditions, dates, silence, typos
from gitmem.search.corpus import Corpus
from gitmem.search.keywords import Keywords, inflections, query_terms
from gitmem.search.meaning import Meaning
from gitmem.search.query import Match, Query

# Keywords and meaning are measured in standard deviations of the corpus, so that they can be added.
MEANING = 1.0
SESSION = 0.25  # how far a row is drawn up towards the best score in its session
LINKS, LINK_SEEDS = 0.3, 3  # the share of a top hit's score that passes to what is tied to it
DATE = 1.0  # a row from the days that the query names scores this much again
NEAR_ENOUGH = 0.8  # of the bar for injection: what a hit needs when it shares no word with the query
EXACT_WORDS = 3  # A query this short that holds an identifier is a search for that identifier.
POOL = 50  # runners-up that importance and age may still lift into the results
DAY = 86400
FADE_HALF_LIFE = 180 * DAY
# What a prompt holds that is not about its subject: gitmem's own placeholders, and a request to remember.
_ASIDES = re.compile(r"\[(?:redacted|private|purged)\]|Remember that\b|remember that\b")

Signals = dict[str, Scores]
T = TypeVar("T")


def search(indexes: Sequence[RepoIndex], query: Query, model: Model | None) -> list[Match]:
    """The best section of each of the best memories."""
    if query.strict:
        query = replace(query, text=_ASIDES.sub(" ", query.text))
    if not query.text.strip() and not query.conditions:
        return []
    return over(indexes, lambda corpus: _search(corpus, query, model)) or []


def related(indexes: Sequence[RepoIndex], memory: Memory, model: Model | None, limit: int = 5) -> list[Match]:
    """Memories on the same matter, or tied to this one by a link, a file, a tag or a session."""
    return over(indexes, lambda corpus: _related(corpus, memory, model, limit)) or []


def over(indexes: Sequence[RepoIndex], read: Callable[[Corpus], T]) -> T | None:
    """None if they hold nothing. Another process may merge or delete a segment at any moment, so it tries again."""
    for _ in range(3):
        corpus = Corpus(indexes)
        try:
            return read(corpus) if len(corpus) else None
        except Damaged:
            for index in indexes:
                index.reopen()
    return None


def keywords_of(corpus: Corpus, query: Query, completed: dict[str, set[str]]) -> Keywords:
    text = languages.without_common_words(query.text, corpus.languages) if corpus.languages else query.text
    counts, forms = query_terms(text), dict(inflections(corpus, text))
    for prefix, terms in completed.items():
        forms |= dict.fromkeys(tokens(prefix)[-1:], terms)
    return Keywords(corpus, counts, forms)


def _search(corpus: Corpus, query: Query, model: Model | None) -> list[Match]:
    with ThreadPoolExecutor(1) as other_core:  # The model takes half of a search, so it runs beside the words.
        embedding = other_core.submit(Meaning.of, query.text, corpus, model) if model else None
        completed = conditions.completions(corpus, query)
        keywords = keywords_of(corpus, query, completed)
        if not query.strict:
            keywords = keywords.plus(typos.corrections(corpus, query.text, keywords))
        context = keywords.context()
    meaning = embedding.result() if embedding else Meaning.of(query.text, corpus, None)
    evidence = silence.evidence(corpus, keywords, meaning) if query.strict else np.zeros(len(corpus))
    deserving = evidence >= query.least_evidence
    if query.strict and not deserving.any():
        return []
    signals = _text_signals(keywords, context, meaning.cosines)
    found = signals["keywords"] + signals["neighbours"] > 0
    found |= meaning.trusted >= NEAR_ENOUGH * silence.bars(corpus)[1]
    _add_dates(corpus, query.text, signals, found)
    if query.conditions:
        found |= conditions.asks_for_words(query) or not keywords.terms
    allowed = conditions.allowed(corpus, query, completed)
    scores = _sum(signals)
    signals["session"] = SESSION * (corpus.best_in_session(scores) - scores)
    if not query.strict:
        _add_exact(corpus, query.text, signals, found)
    found &= allowed
    _add_links(corpus, signals, found)
    return _matches(corpus, query, keywords, signals, allowed & (deserving if query.strict else found), evidence)


def _related(corpus: Corpus, memory: Memory, model: Model | None, limit: int) -> list[Match]:
    text = memory.content if memory.title.rstrip("…") in memory.content else f"{memory.title}\n{memory.content}"
    query = Query(text, limit, skip=lambda card: (card.store, card.key) == (memory.store, memory.key))
    keywords = keywords_of(corpus, query, {})
    meaning = Meaning.of(query.text, corpus, model)
    signals = _text_signals(keywords, keywords.context(), meaning.cosines)
    strength, _ = corpus.linked({link for section in sections(Document(memory)) for link in links_of(memory, section)})
    together = corpus["session"] == (hash_of(memory.session) if memory.session else -1)
    best = max(_sum(signals).max(), 1)
    signals |= {"links": LINKS * best * strength, "session": SESSION * together}
    signals["neighbours"] *= SESSION  # The memory's own words would put its neighbours first.
    wanted = silence.deserving(corpus, keywords, meaning) | (strength > 0) | together
    return _matches(corpus, query, keywords, signals, wanted, np.zeros(len(corpus)))


def standing(card: Card, now: float, last_used: float = 0) -> float:
    """A multiplier from 0.7 to 1.1. The less important a memory, the further it fades while nobody uses it."""
    if card.pinned:
        return 1.1
    idle_days = max(now - max(card.created, last_used), 0) // DAY
    faded = 1 - 0.5 ** (idle_days * DAY / FADE_HALF_LIFE)
    return float(0.9 + 0.2 * card.importance - 0.2 * (1 - card.importance) * faded)


def _text_signals(keywords: Keywords, context: Scores, cosines: Scores) -> Signals:
    spread = max((keywords.scores + context).std(), keywords.scores.max() / 100, keywords.scores.mean() / 2, 1e-9)
    signals = {"keywords": keywords.scores / spread, "neighbours": context / spread}
    known = ~np.isnan(cosines)
    if known.any():  # A section that awaits its vector is taken to be as close in meaning as it is in words.
        meaning = (cosines - cosines[known].mean()) / max(cosines[known].std(), 0.05) + 1
        signals["meaning"] = MEANING * np.where(known, meaning.clip(min=0), signals["keywords"].clip(max=4))
    return signals


def _add_dates(corpus: Corpus, text: str, signals: Signals, found: Mask) -> None:
    """Favour the days that the query names and, as things are often told afterwards, the few that follow."""
    times, closeness = corpus["time"], np.zeros(len(corpus))
    for start, end in dates.periods(text[:300], time.time()):
        closeness = np.maximum(closeness, 1 - np.maximum((start - times) / DAY, (times - end) / (5 * DAY)).clip(min=0))
    signals["date"] = DATE * closeness * (_sum(signals) + 1)
    found |= closeness == 1


def _add_exact(corpus: Corpus, text: str, signals: Signals, found: Mask) -> None:
    """Put first a memory that the query names, and then those that hold its identifiers in one piece."""
    exact, typed = np.zeros(len(corpus)), words(text).findall(text[:300])
    wholes = [word.wholes[-1] for word in map(analyse, typed) if word.wholes]
    if wholes and len(typed) <= EXACT_WORDS:
        exact += np.all([corpus.holding_any([whole]) for whole in wholes], axis=0)
    exact[corpus.named(links.spelling(text))] = 2
    signals["exact"] = exact * max(_sum(signals).max(), 1)
    found |= exact > 0


def _add_links(corpus: Corpus, signals: Signals, found: Mask) -> None:
    """Lift what is tied to the best hits, never past them. Only a citation makes a hit of a non-match."""
    scores = _sum(signals)
    gain = np.zeros(len(corpus))
    for row in list(islice(_in_order(corpus, scores, found), LINK_SEEDS)):
        strength, cited = corpus.linked(corpus.links_of(row))
        gain = np.maximum(gain, np.minimum(LINKS * scores[row] * strength, 0.9 * (scores[row] - scores)))
        found[cited] = True
    signals["links"] = gain


def _matches(
    corpus: Corpus, query: Query, keywords: Keywords, signals: Signals, wanted: Mask, evidence: Scores
) -> list[Match]:
    now, scores = time.time(), _sum(signals)
    pool = []
    for row, card in islice(_memories(corpus, query, scores, wanted, now), min(query.limit + POOL, len(corpus))):
        factor = standing(card, now, max(query.last_used.get(card.id, 0), corpus["time"][row]))
        pool.append((max(float(scores[row]), 0.001) * factor, factor, row, card))
    matches = []
    for score, factor, row, card in sorted(pool, key=lambda entry: -entry[0])[: query.limit]:
        reasons = {name: share for name, values in signals.items() if (share := round(float(values[row]), 3))}
        reasons["standing"] = round(factor, 3)
        section, terms = int(corpus["section"][row]), keywords.matched(row)
        matches.append(Match(card, round(score, 6), section, reasons, terms, round(float(evidence[row]), 6)))
    return matches


def _memories(corpus: Corpus, query: Query, scores: Scores, wanted: Mask, now: float) -> Iterator[tuple[int, Card]]:
    """Each memory that passes the filters, with its best row, best first."""
    seen = set()
    for row in _in_order(corpus, scores, wanted & conditions.in_scope(corpus, query)):
        if (name := corpus["name"][row]) not in seen:
            seen.add(name)
            if query.admits(card := corpus.card(row), now) and not (query.skip and query.skip(card)):
                yield row, card


def _in_order(corpus: Corpus, scores: Scores, wanted: Mask) -> Iterator[int]:
    """Rows, best first and then newest. Few callers get past the first hundreds, so the rest are sorted on demand."""
    rows = np.flatnonzero(wanted)
    cut = np.partition(scores[rows], -200)[-200] if len(rows) > 200 else 0
    for some in (rows[scores[rows] >= cut], rows[scores[rows] < cut]):
        times = corpus["time"][some]
        times[times > time.time() + DAY] = 0  # A date in the future is a mistake, and makes nothing the newest.
        keys = (corpus["section"][some], corpus["name"][some], -times, -scores[some])
        yield from some[np.lexsort(keys)].tolist()


def _sum(signals: Signals) -> Scores:
    """Rounded, because the last bits of a sum depend on the order of rows, and so on the index's history."""
    return np.round(sum(signals.values(), np.float64(0)), 8)
