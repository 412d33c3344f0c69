"""Which rows meet a query's phrases, prefixes and exclusions."""

import numpy as np

from gitmem.index.hashes import among
from gitmem.index.postings import Mask
from gitmem.index.tokens import MAX_TERM_CHARS, phrase_terms, stem, without_accents
from gitmem.search.corpus import Corpus
from gitmem.search.query import FIELDS, Query

# The index holds stems, so `configurat*` has to find `configur`. These complete a word that is cut inside its ending.
_ENDINGS = "ing ed es ers ions ations ments ities ability ances ences ively ally izing ized ness".split()
_TAILS = {ending[start:end] for ending in _ENDINGS for start in range(len(ending)) for end in (-1, None)}


def completions(corpus: Corpus, query: Query) -> dict[str, set[str]]:
    """For each prefix in the query, the terms that it stands for."""
    found = {}
    for prefix in (condition.value for condition in query.conditions if condition.kind == "prefix"):
        start = "".join(filter(str.isalnum, without_accents(prefix).casefold()))[:MAX_TERM_CHARS]
        shorter = {term for tail in _TAILS if len(term := stem(start + tail)) <= len(start)}
        found[prefix] = corpus.terms_with(start) | corpus.terms_with(prefix.casefold()) | shorter
    return found


def allowed(corpus: Corpus, query: Query, completed: dict[str, set[str]]) -> Mask:
    """An exclusion leaves out a whole note, but only the one turn of a session record."""
    rows = np.ones(len(corpus), bool)
    for kind, value, negated in query.conditions:
        if kind in FIELDS:
            continue
        holds = corpus.holding_any(completed[value]) if kind == "prefix" else corpus.holding(phrase_terms(value))
        if negated:
            rows &= ~holds & ~among(corpus["name"], corpus["name"][holds & ~corpus["is_turn"]])
        else:
            rows &= holds
    return rows


def in_scope(corpus: Corpus, query: Query) -> Mask:
    """The rows of the right age and sort. Most rows may be of the wrong sort, so `Query.admits` alone would be slow."""
    wants_records = query.sessions and (not query.types or "session" in query.types)
    wants_others = set(query.types) != {"session"}
    rows = np.where(corpus["in_record"], wants_records, wants_others)
    return rows & (corpus["time"] >= query.since) if query.since else rows


def asks_for_words(query: Query) -> bool:
    return any(kind not in FIELDS and not negated for kind, _, negated in query.conditions)
