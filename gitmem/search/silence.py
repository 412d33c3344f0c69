"""Whether a match is good enough to put before an agent that did not ask for it.

A ranking always has a top, so this looks at absolute evidence. The more text a store holds, the better its best
chance match will be, so the bars rise with its size. Session records are counted apart from knowledge: a year of
them must not drown the ten rules that a user wrote.
"""

import numpy as np

from gitmem.index.postings import Mask
from gitmem.index.view import Rows, Scores
from gitmem.search.corpus import Corpus
from gitmem.search.keywords import Keywords
from gitmem.search.meaning import Meaning
from gitmem.search.vocabulary import COMMON, FILLER

COMMON_WEIGHT = 0.5
ENOUGH_WORDS = 5  # beyond this many, only the share of the prompt that matched adds evidence
USUAL_WORDS = 4  # a longer prompt touches subjects in passing, and is somewhat close to everything
LEAST_TERMS, LEAST_COSINE = 50, 0.28  # even a store of one: any two sentences about software may be this close
TURN_COST = 1.15  # a turn of a session mentions much in passing
VAGUE = 0.65  # of the word bar: "run the tests" picks out one rule of ten, but no report of thousands
WORD_CREDIT, MAX_CREDIT = 0.07, 0.16  # the cosine that a word bar's worth stands in for
ROUTINE_COST, USUAL_ROUTINENESS, LEAST_ROUTINENESS = 0.4, 0.3, 0.25
LENGTH_COST = 0.05


def deserving(corpus: Corpus, keywords: Keywords, meaning: Meaning) -> Mask:
    return evidence(corpus, keywords, meaning) >= 1


def evidence(corpus: Corpus, keywords: Keywords, meaning: Meaning) -> Scores:
    """For each row; chance seldom reaches 1. Where there is no cosine to trust, words decide alone."""
    if FILLER.issuperset(keywords.terms):
        return np.zeros(len(corpus))
    weights = _rarity(keywords.holders, len(corpus)) * [_weight(term) for term in keywords.terms]
    length = max(weights.sum() / USUAL_WORDS, 1)
    word_bar, cosine_bar = bars(corpus)
    words = _same_words(keywords, weights) / word_bar
    cosine_bar += ROUTINE_COST * (max(meaning.routineness, LEAST_ROUTINENESS) - USUAL_ROUTINENESS)
    cosine_bar += LENGTH_COST * np.log(length)
    close = meaning.trusted + (WORD_CREDIT * words).clip(max=MAX_CREDIT)
    found = np.where(np.isnan(meaning.trusted), words, close / cosine_bar)
    return np.where(weights.sum() >= VAGUE * word_bar, found, 0)


def bars(corpus: Corpus) -> tuple[Scores, Scores]:
    """For each row, the evidence and the cosine that chance seldom reaches: 0.27 and 0.28 at ten sentences."""
    kind = corpus["is_turn"].astype(np.intp)
    terms = np.bincount(kind, corpus["length"]).clip(min=LEAST_TERMS)
    words, cosine = 0.095 * terms**0.22 * (1, TURN_COST), 0.12 + 0.03 * np.log(terms)
    return words[kind], cosine.clip(min=LEAST_COSINE)[kind]


def _weight(term: str) -> float:
    return 0 if term in FILLER else COMMON_WEIGHT if term in COMMON else 1


def _same_words(keywords: Keywords, weights: Scores) -> Scores:
    """How many rare words' worth each row matches, times the share of the prompt that this is."""
    share = keywords.total(weights * keywords.emphasis) / (weights @ keywords.emphasis)
    worth: Scores = keywords.total(weights).clip(max=ENOUGH_WORDS) * share.clip(max=1)
    return worth


def _rarity(holders: Rows, rows: int) -> Scores:
    """Inverse document frequency, scaled so that a word which one section holds, or none, weighs 1."""
    rows += 10  # In a store of five, a word that two memories hold is still rare.
    rarity: Scores = np.log((rows + 1) / (holders.clip(min=1) + 0.5)) / np.log((rows + 1) / 1.5)
    return rarity
