"""Whether a match is good enough to put before an agent that did not ask for it.

A ranking always has a top, so this looks at absolute evidence. The more text a store holds, the better its best
chance match will be, so the bars rise with its size. Session records are counted apart from knowledge: a year of
them must not drown the ten rules that a user wrote.
"""

from functools import lru_cache

import numpy as np

from gitmem.search.corpus import Corpus
from gitmem.search.keywords import Keywords
from gitmem.search.model import Model, Vector
from gitmem.search.segment import Mask
from gitmem.search.view import Scores
from gitmem.search.vocabulary import FILLER, ROUTINE, SUBJECTS

FILLER_WEIGHT = 0.25
ENOUGH_WORDS = 5  # beyond this many rare words, only the share of the prompt that matched adds evidence
SUBJECT_TERMS = 24  # a longer prompt touches every subject in passing
SUBJECT_WEIGHT = 0.6
KB, KP = 0.07, 0.26
CB, CS = 0.11, 0.03
ALPHA, CAP, LAMBDA, R0, LONG, VAGUE = 0.25, 4, 0.4, 0.3, 0.03, 0.9


def deserving(corpus: Corpus, keywords: Keywords, cosines: Scores, routine: float) -> Mask:
    """`cosines` is NaN where there is no vector, and keywords then decide alone."""
    if FILLER.issuperset(keywords.terms):
        return np.zeros(len(corpus), bool)
    weights = _rarity(keywords.holders, len(corpus)) * [
        FILLER_WEIGHT if term in FILLER else 1 for term in keywords.terms
    ]
    subject = _same_subject(corpus, keywords)
    words = np.maximum(keywords.total(weights), subject)
    share = np.maximum(keywords.total(weights * keywords.emphasis), subject) / (weights @ keywords.emphasis)
    evidence = words.clip(max=ENOUGH_WORDS) * share.clip(max=1)
    word_bar, cosine_bar = bars(corpus)
    cosine_bar = cosine_bar + LAMBDA * (routine - R0) + LONG * np.log(max(weights.sum() / 4, 1))
    by_both = cosines / cosine_bar + ALPHA * (evidence / word_bar).clip(max=CAP) >= 1
    specific = (
        weights.sum() >= VAGUE * word_bar
    )  # "run the tests" picks out one rule of ten, but no report of thousands
    return specific & np.where(np.isnan(cosines), evidence >= word_bar, by_both)


def bars(corpus: Corpus) -> tuple[Scores, Scores]:
    """For each row, the keyword evidence and the cosine that chance alone seldom reaches."""
    kind = corpus["is_turn"].astype(np.intp)
    size = np.bincount(kind, corpus["length"]).clip(min=30)
    return (KB * size**KP)[kind], (CB + CS * np.log(size))[kind]


def routineness(model: Model, vector: Vector) -> float:
    return float(model.calibrated(np.vecdot(_routine_vectors(model), vector)).max())


@lru_cache(maxsize=1)
def _routine_vectors(model: Model) -> Vector:
    return np.array([model.embed(text) for text in ROUTINE])


def _rarity(holders: Scores, rows: int) -> Scores:
    """Inverse document frequency, scaled so that a word which one section holds, or none, weighs 1."""
    rows += 10  # In a store of five, a word that two memories hold is still rare.
    return np.log((rows + 1) / (holders.clip(min=1) + 0.5)) / np.log((rows + 1) / 1.5)


def _same_subject(corpus: Corpus, keywords: Keywords) -> Scores:
    """For each row, the weight of the subjects that it shares with the prompt."""
    weights = np.zeros(len(corpus))
    for subject in SUBJECTS if len(keywords.terms) <= SUBJECT_TERMS else ():
        if not subject.isdisjoint(keywords.terms):
            rows = np.unique(corpus.postings(sorted(subject)).row)
            weights[rows] += SUBJECT_WEIGHT * _rarity(np.array(len(rows)), len(corpus))
    return weights
